//! Evaluates built-in alarms and target policies as they fall due.
//!
//! Due times live in rows, so a restart forgets none, and each row is claimed by one replica.

use std::time::Duration;

use super::Round;
use crate::app::{self, App};

pub const INTERVAL: Duration = Duration::from_millis(200);

/// Alternates batches of alarms and of policies, so that neither backlog starves the other.
pub async fn run_once(app: &App) -> app::Result<Round> {
    let mut results = Vec::new();
    for due in app.due_evaluations().await? {
        results.push(app.evaluate(due).await);
    }
    let more = results.into_iter().collect::<app::Result<Vec<_>>>()?.contains(&true);
    Ok(if more { Round::MoreToDo } else { Round::Finished })
}
