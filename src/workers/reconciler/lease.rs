//! Keeping a lease while a round runs.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout_at},
};

use crate::app::{App, Lease};

/// A crashed replica's groups are free again after this long.
pub const LENGTH: Duration = Duration::from_secs(8);
pub const RENEW_EVERY: Duration = Duration::from_secs(1);
/// We stop a second before the database would give the lease to another.
const TRUSTED: Duration = LENGTH.saturating_sub(Duration::from_secs(1));

pub struct Tenure {
    until: watch::Sender<Instant>,
    nudged: AtomicBool,
}

impl Tenure {
    /// For a lease that was asked for at `asked_at`.
    pub fn new(asked_at: Instant) -> Self {
        Self { until: watch::Sender::new(asked_at + TRUSTED), nudged: AtomicBool::new(false) }
    }

    /// Whether the lease is surely still ours. Ask before every call: the clock runs on while a
    /// process is frozen, so one that thaws learns here that it is too late.
    pub fn holds(&self) -> bool {
        Instant::now() < *self.until.borrow()
    }

    /// Whether the group has changed since the round was planned.
    pub fn is_outdated(&self) -> bool {
        self.nudged.load(Ordering::Relaxed)
    }

    /// Renews the lease, and returns when it is lost or can no longer be trusted.
    pub async fn keep(&self, app: &App, lease: Lease) {
        while self.holds() {
            let renewal = async {
                sleep(RENEW_EVERY).await;
                (Instant::now(), app.renew_lease(lease, LENGTH).await)
            };
            let until = *self.until.borrow();
            match timeout_at(until, renewal).await {
                Ok((asked_at, Ok(Some(nudged)))) => {
                    self.until.send_replace(asked_at + TRUSTED);
                    self.nudged.store(nudged, Ordering::Relaxed);
                }
                Ok((_, Err(_))) => {}
                Ok((_, Ok(None))) | Err(_) => return,
            }
        }
    }
}
