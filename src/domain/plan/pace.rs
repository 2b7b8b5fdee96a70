//! How the calls of a round went, and when to look and to try again.
//!
//! Only the calls that failed back off. The rest of the group is still watched and served.

use std::time::Duration;

use super::{Action, Fleet, Reload, members};
use crate::domain::{Time, ledger::Ledger};

const LONGEST_BACK_OFF: Duration = Duration::from_mins(1);

/// A group that is on its way is looked at after `FIRST_LOOK`, and then a little later each time.
const FIRST_LOOK: Duration = Duration::from_millis(200);
const LATER_BY: Duration = Duration::from_millis(50);

/// What came of a [`Plan`](super::Plan). Calls that were never started are left out.
#[derive(Debug, Clone, Default)]
pub struct Done {
    pub actions: Vec<(Action, Result<(), String>)>,
    /// It has succeeded only if every load balancer took it.
    pub reload: Option<(Reload, Result<(), String>)>,
    pub blocked: Option<String>,
    pub withheld: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The longest time between looks at a driver that answers.
    pub poll_interval: Duration,
    /// Random from 0 to 1, so that groups which failed together do not retry together.
    pub jitter: f64,
}

/// Takes in how the calls went, and says how long to wait before the next round.
pub fn conclude(ledger: &mut Ledger, fleet: &mut Fleet, done: Done, pace: Pace) -> Duration {
    let now = ledger.now();
    let (mut error, mut acted) = (done.blocked, false);
    for (action, result) in done.actions {
        if let Action::Create { number, .. } | Action::Delete { number, .. } = action
            && let Some(member) = fleet.members.get_mut(&number)
        {
            if result.is_ok() {
                (member.acknowledged_at, member.failures, acted) = (Some(now), 0, true);
            } else {
                member.failures = member.failures.saturating_add(1);
            }
        }
        error = error.or(result.err());
    }
    match done.reload {
        Some((reload, Ok(()))) => {
            members::publish(fleet, reload, now);
            acted = true;
        }
        Some((reload, Err(refusal))) => {
            fleet.failed_reload = Some(reload.digest);
            error.get_or_insert(refusal);
        }
        None => {}
    }
    match error {
        Some(error) => drop(fail(ledger, fleet, error, pace)),
        None if done.withheld => {}
        None => recover(ledger, fleet),
    }

    if acted {
        fleet.idle_rounds = 0;
        return Duration::ZERO;
    }
    let look = FIRST_LOOK.saturating_add(LATER_BY.saturating_mul(fleet.idle_rounds));
    fleet.idle_rounds = fleet.idle_rounds.saturating_add(1);
    look.min(pace.poll_interval).min(fleet.retry_in(now).unwrap_or(Duration::MAX))
}

/// Shows a failure, and says how long until what failed may be tried again.
pub fn fail(ledger: &mut Ledger, fleet: &mut Fleet, error: String, pace: Pace) -> Duration {
    let now = ledger.now();
    ledger.report(Some(error));
    fleet.retry_in(now).unwrap_or_else(|| {
        fleet.failures = fleet.failures.saturating_add(1);
        let share = f64::midpoint(1.0, pace.jitter.clamp(0.0, 1.0));
        let wait = back_off(fleet.failures, LONGEST_BACK_OFF).mul_f64(share);
        fleet.retry_at = Some(now + wait);
        wait
    })
}

pub(super) fn recover(ledger: &mut Ledger, fleet: &mut Fleet) {
    (fleet.failures, fleet.retry_at) = (0, None);
    ledger.report(None);
}

/// 1 s after the first attempt, and twice as long after each that follows.
pub(super) fn back_off(attempts: u32, most: Duration) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(attempts.saturating_sub(1))).min(most)
}

impl Fleet {
    /// What is left of the back-off, if one is running.
    pub(super) fn retry_in(&self, now: Time) -> Option<Duration> {
        (self.retry_at? - now).to_std().ok().filter(|left| !left.is_zero())
    }
}
