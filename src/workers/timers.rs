//! Decides what has fallen due, such as a held alarm whose cooldown has ended.
//!
//! Due times live in rows, so a restart forgets none. Replicas may wake the same group: the second
//! to get its lock finds nothing left to do.

use std::time::Duration;

use super::Round;
use crate::app::{self, App};

pub const INTERVAL: Duration = Duration::from_millis(200);
const MOST: u32 = 256;

pub async fn run_once(app: &App) -> app::Result<Round> {
    let woken = app.wake_due(MOST, INTERVAL).await?;
    Ok(if woken >= MOST as usize / 2 { Round::MoreToDo } else { Round::Finished })
}
