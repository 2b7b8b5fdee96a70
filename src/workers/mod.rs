//! Work that nobody asks for.
//!
//! Every replica runs every worker. A round takes no input and may be repeated or overlap with
//! another replica's; one that fails is simply left to the next.

pub mod clock;
pub mod evaluator;
pub mod reconciler;
pub mod retention;
pub mod sampler;
pub mod timers;

use std::time::Duration;

use crate::app;

/// Whether a round left work that need not wait for the next tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Finished,
    MoreToDo,
}

/// A round that takes this long is waiting on a database that has gone silent.
const ROUND_TIMEOUT: Duration = Duration::from_secs(30);

/// Runs rounds until it is dropped.
pub async fn repeat<F>(worker: &'static str, interval: Duration, run_once: impl Fn() -> F)
where
    F: Future<Output = app::Result<Round>>,
{
    loop {
        let round = tokio::time::timeout(ROUND_TIMEOUT, run_once()).await;
        match round.unwrap_or(Err(app::Error::Unavailable)) {
            Ok(Round::MoreToDo) => {}
            Ok(Round::Finished) => tokio::time::sleep(interval).await,
            // The cause is already in the log.
            Err(_) => {
                metrics::counter!("tidegate_worker_errors_total", "worker" => worker).increment(1);
                tokio::time::sleep(interval.max(Duration::from_secs(1))).await;
            }
        }
    }
}
