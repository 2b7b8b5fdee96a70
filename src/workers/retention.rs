//! Deletes old history and audit rows, and the records of deliveries that can no longer be retried.

use std::time::Duration;

use super::Round;
use crate::app::{self, App, Retention};

/// How often to look.
pub fn interval(retention: Retention) -> Duration {
    retention.history.min(retention.audit).min(Duration::from_mins(1))
}

pub async fn run_once(app: &App, retention: Retention) -> app::Result<Round> {
    Ok(if app.prune(retention).await? { Round::MoreToDo } else { Round::Finished })
}
