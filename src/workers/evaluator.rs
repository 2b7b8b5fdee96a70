//! Evaluates built-in alarms and target policies as they fall due.
//!
//! Due times live in rows, so a restart forgets none, and each row is claimed by one replica.

use std::time::Duration;

use super::Round;
use crate::app::{self, App, Due};

pub const INTERVAL: Duration = Duration::from_millis(200);

/// Takes a batch of each in turn, so that a backlog of one cannot starve the other.
pub async fn run_once(app: &App) -> app::Result<Round> {
    let (alarms, targets) = (app.evaluate(Due::Alarms).await, app.evaluate(Due::Targets).await);
    Ok(if alarms? | targets? { Round::MoreToDo } else { Round::Finished })
}
