//! Deletes old history, and the records of deliveries that can no longer be retried.

use std::time::Duration;

use super::Round;
use crate::app::{self, App};

/// How often to look, for a history that is kept for `retention`.
pub fn interval(retention: Duration) -> Duration {
    retention.min(Duration::from_mins(1))
}

pub async fn run_once(app: &App, retention: Duration) -> app::Result<Round> {
    Ok(if app.prune(retention).await? { Round::MoreToDo } else { Round::Finished })
}
