//! Logging and counting what has been committed.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use crate::domain::{
    scaling::{
        activity::NewActivity,
        decision::{Outcome, Reason},
    },
    value::keyword::Keyword,
};

pub(in crate::app) fn announce<'a>(entries: impl IntoIterator<Item = &'a NewActivity>) {
    static CHANGES: LogQuota = LogQuota::new();
    static TROUBLES: LogQuota = LogQuota::new();
    for NewActivity { decision, count, actor, .. } in entries {
        let (outcome, reason) = (decision.outcome().as_str(), decision.reason.as_str());
        metrics::counter!("tidegate_decisions_total", "outcome" => outcome, "reason" => reason)
            .increment(count.unsigned_abs());

        let group = decision.subject.as_ref().map(|subject| subject.group.as_str());
        // An unrouted alert gets a 200, so its sender reports no error.
        let is_trouble =
            decision.outcome() == Outcome::Failed || decision.reason == Reason::Unrouted;
        if is_trouble && TROUBLES.admits() {
            tracing::warn!(group, reason, %actor, "{}", decision.message);
        } else if decision.outcome() == Outcome::Applied && CHANGES.admits() {
            tracing::info!(group, reason, %actor, "{}", decision.message);
        }
    }
}

/// Limits how often one kind of line is logged, so that a storm of alarms cannot fill the disk. The
/// history still records all of it.
#[derive(Debug, Default)]
pub struct LogQuota {
    second: AtomicI64,
    lines: AtomicU64,
}

impl LogQuota {
    const EACH_SECOND: u64 = 100;

    pub const fn new() -> Self {
        Self { second: AtomicI64::new(0), lines: AtomicU64::new(0) }
    }

    /// Counts a line, and says whether there is room for it.
    pub fn admits(&self) -> bool {
        let now = chrono::Utc::now().timestamp();
        if self.second.swap(now, Relaxed) != now {
            self.lines.store(0, Relaxed);
        }
        self.lines.fetch_add(1, Relaxed) < Self::EACH_SECOND
    }
}
