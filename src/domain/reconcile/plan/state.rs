//! What the reconciler stores of a group between rounds.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use chrono::TimeDelta;

use super::{Digest, MassFailure, Vanished, pace};
use crate::domain::{
    Time,
    reconcile::member::{HookState, ListedBusy, Member},
    value::{name::Name, size::Size},
};

/// How late a round may be before the delay counts as unwatched time.
const LATENESS: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReconcileState {
    pub members: BTreeMap<u32, Member>,
    pub vanished: BTreeMap<u32, Vanished>,
    /// When a round last planned from a listing.
    pub observed_at: Option<Time>,
    /// The count that a service was last seen to have, unless another has been asked for since.
    pub known_count: Option<Size>,
    /// Attempts in a row in which a call failed, and when the next is due.
    pub failures: u32,
    pub retry_at: Option<Time>,
    /// Rounds in a row that only waited.
    pub idle_rounds: u32,
    /// How many failed members have been removed with no replacement ready yet.
    pub replacing: u32,
    /// How many times in a row replacements have had to be replaced, and when that last was.
    pub failed_replacements: u32,
    pub replaced_at: Option<Time>,
    pub mass_failure: Option<MassFailure>,
    /// The list that every load balancer is known to hold.
    pub published: Option<Digest>,
    /// A later list that one of them failed to accept.
    pub failed_reload: Option<Digest>,
    /// The load balancers that may hold members.
    pub attached: BTreeSet<Name>,
    /// One of them may hold a list that is not empty.
    pub has_traffic: bool,
}

impl ReconcileState {
    /// What is left of the back-off, if one is running.
    pub(super) fn retry_in(&self, now: Time) -> Option<Duration> {
        let left = (self.retry_at? - now).to_std().ok()?;
        // More than `LONGEST_BACK_OFF` is left only if the clock has been put back.
        (!left.is_zero() && left <= pace::LONGEST_BACK_OFF).then_some(left)
    }

    /// Takes unwatched time, when rounds did not run, out of the waits that end in a deletion. So a
    /// jump of the clock, or an outage of tidegate or the driver, cuts a drain or a member's start
    /// short by no more than [`LATENESS`], and a clock that is put back lengthens none. Gives that
    /// time.
    pub(super) fn advance_to(&mut self, now: Time) -> TimeDelta {
        let elapsed = self.observed_at.replace(now).map_or(TimeDelta::zero(), |last| now - last);
        let expected = pace::next_look(self.idle_rounds).saturating_add(LATENESS);
        let expected = TimeDelta::from_std(expected).unwrap_or(TimeDelta::MAX);
        let unwatched = elapsed - elapsed.clamp(TimeDelta::zero(), expected);
        if unwatched.is_zero() {
            return unwatched;
        }
        let shift = |time: &mut Time| {
            *time = time.checked_add_signed(unwatched).map_or(now, |moved| moved.min(now));
        };
        // A hook's handler sets these between rounds. If it did so after the clock was put back, the
        // time is right as it is.
        let shift_reported = |time: &mut Time| {
            if unwatched > TimeDelta::zero() || *time > now {
                shift(time);
            }
        };
        for member in self.members.values_mut() {
            let waits = [&mut member.unpublished_at, &mut member.leaving_since];
            waits.into_iter().flatten().for_each(shift);
            match (&mut member.unready_since, member.before_ready) {
                (Some(since), Some(_)) => shift_reported(since),
                (Some(since), None) => shift(since),
                (None, _) => {}
            }
            member.suspicion.iter_mut().for_each(|suspicion| shift(&mut suspicion.since));
            member.ready_since.iter_mut().filter(|_| member.is_trial).for_each(shift);
            member.acknowledged_at = member.acknowledged_at.map(|at| at.min(now));
            member.ready_since = member.ready_since.map(|at| at.min(now));
            member.created_at = member.created_at.min(now);
            member.streak.iter_mut().for_each(|streak| streak.at = streak.at.min(now));
            if let ListedBusy::IdleSince(since) = &mut member.busy.listed {
                shift(since);
            }
            for hook in [&mut member.before_ready, &mut member.before_delete] {
                let Some(HookState::Waiting(wait)) = hook else { continue };
                shift(&mut wait.since);
                shift_reported(&mut wait.renewed_at);
            }
        }
        self.mass_failure.iter_mut().flat_map(MassFailure::times).for_each(shift);
        self.replaced_at = self.replaced_at.map(|at| at.min(now));
        unwatched
    }
}
