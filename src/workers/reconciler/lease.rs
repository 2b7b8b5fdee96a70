//! A lease while its rounds run. The dispatcher renews it.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};

use crate::app::Renewal;

/// A crashed replica's groups are free again after this long.
pub const LENGTH: Duration = Duration::from_secs(8);
pub const RENEW_EVERY: Duration = Duration::from_secs(1);
/// We stop a second before the database would give the lease to another.
const TRUSTED: Duration = LENGTH.saturating_sub(Duration::from_secs(1));

/// A lease as the replica that holds it sees it.
pub struct HeldLease {
    until: watch::Sender<Instant>,
    changes: watch::Sender<Changes>,
}

/// How often renewals have found the group changed.
#[derive(Debug, Clone, Copy, Default)]
struct Changes {
    seen: u64,
    /// The value of `seen` when the latest round began.
    planned: u64,
}

impl HeldLease {
    /// For a lease that was asked for at `asked_at`.
    pub fn new(asked_at: Instant) -> Self {
        Self { until: watch::Sender::new(asked_at + TRUSTED), changes: watch::Sender::default() }
    }

    /// Whether the lease is surely still ours. Check before every call: the clock keeps running
    /// while a process is frozen, so this is how it learns that its lease has expired.
    pub fn holds(&self) -> bool {
        Instant::now() < *self.until.borrow()
    }

    /// A counter that goes up when the group changes.
    pub fn changes(&self) -> u64 {
        self.changes.borrow().seen
    }

    /// Notes that a round has begun, which will know of every change so far.
    pub fn mark_planned(&self) {
        self.changes.send_modify(|changes| changes.planned = changes.seen);
    }

    /// Returns once the group has changed since the latest round began.
    pub async fn group_changed(&self) {
        // The sender is ours, so it cannot have gone.
        let _ = self.changes.subscribe().wait_for(|changes| changes.seen != changes.planned).await;
    }

    pub fn is_due_for_renewal(&self, now: Instant) -> bool {
        self.holds() && *self.until.borrow() + RENEW_EVERY <= now + TRUSTED
    }

    /// Takes the answer to a renewal that was asked for at `asked_at`.
    pub fn note_renewal(&self, renewal: Renewal, asked_at: Instant) {
        match renewal {
            Renewal::Extended { nudged } if self.holds() => {
                self.until.send_replace(asked_at + TRUSTED);
                self.changes.send_modify(|changes| changes.seen += u64::from(nudged));
            }
            Renewal::Extended { .. } | Renewal::Skipped => {}
            Renewal::Lost => {
                self.until.send_replace(asked_at);
            }
        }
    }

    /// Returns when the lease is lost, or can no longer be trusted.
    pub async fn lost(&self) {
        let mut until = self.until.subscribe();
        while self.holds() {
            let deadline = *until.borrow_and_update();
            let _ = timeout_at(deadline, until.changed()).await;
        }
    }
}
