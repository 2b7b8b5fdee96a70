//! Removing members that have failed or finished. Failed ones are removed no faster than new ones
//! become ready.

use std::time::Duration;

use super::{MOST_ACTIONS, Planner};
use crate::domain::{
    Time,
    group::{Trouble, TroubleCode, limits::Direction},
    reconcile::{
        driver::ObservedState,
        member::{Leaving, Member, Symptom},
        plan::pace::back_off,
    },
    scaling::decision::Reason,
    value::seconds::Seconds,
};

/// The count of failed replacements starts again after this long without a replacement, plus
/// `settle_timeout`.
const FORGET_AFTER: Seconds = Seconds::new(15 * 60);
const LONGEST_REPLACEMENT_DELAY: Duration = Duration::from_mins(5);

/// Why a failed member is not being replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kept {
    HandsOff,
    Disabled,
    Suspended,
    MassFailure,
    Budget,
}

impl Planner<'_> {
    /// Replaces failed and finished members, even protected ones: protection is from scale-in only.
    pub(super) fn repair(&mut self) {
        if !self.is_hands_off() {
            self.take_back_broken();
            self.retire_finished();
        }
        self.count_replacements();
        let mut rows = 0;
        for number in self.failed() {
            let Some(member) = self.state.members.get(&number).cloned() else { continue };
            let kept = self.why_kept(&member);
            if !member.failure_recorded {
                if rows == MOST_ACTIONS {
                    continue;
                }
                rows += 1;
                self.record_failure(&member, kept);
            }
            if kept.is_none() {
                self.state.replacing += u32::from(member.is_down());
                self.change(number, |member| member.retire(Leaving::Broken));
                self.note_replacement(member.created_at);
            }
        }
        self.count_replacements();
    }

    /// Caps `replacing` at the number of members still missing, which falls when one becomes ready
    /// or the group scales in.
    fn count_replacements(&mut self) {
        let taken = self.count(|member| member.serves() || member.is_down());
        let vacant = u32::try_from(self.desired.saturating_sub(taken)).unwrap_or(u32::MAX);
        self.state.replacing = self.state.replacing.min(vacant);
    }

    fn failed(&self) -> Vec<u32> {
        self.numbers(|it| it.is_staying() && self.is_confirmed(it, Symptom::Failed))
    }

    /// Why a failed member is kept, if it is. Removing one that was never ready loses nothing, so
    /// neither a mass failure nor `max_at_once` keeps it. Only the back-off slows its replacement.
    fn why_kept(&self, member: &Member) -> Option<Kept> {
        if self.is_hands_off() {
            Some(Kept::HandsOff)
        } else if !self.group.spec.provisioning.repair.enabled {
            Some(Kept::Disabled)
        } else if !member.is_down() {
            None
        } else if self.group.is_suspended(Direction::In) {
            Some(Kept::Suspended)
        } else if self.is_braking() {
            Some(Kept::MassFailure)
        } else {
            (self.state.replacing >= self.repair_budget()).then_some(Kept::Budget)
        }
    }

    pub(super) fn repair_budget(&self) -> u32 {
        self.group.spec.provisioning.repair.max_at_once.of(self.group.state.desired)
    }

    fn record_failure(&mut self, member: &Member, kept: Option<Kept>) {
        let name = self.group.member_name(member.number);
        let timeout = self.group.spec.provisioning.settle_timeout;
        let what = match member.state {
            Some(ObservedState::Failed) => "has failed".to_owned(),
            _ => format!("was not ready within the settle_timeout of {timeout}"),
        };
        let what = member.with_detail(&what);
        let fate = match kept {
            None if self.desired == 0 => "is being deleted".to_owned(),
            None => "is being replaced".to_owned(),
            Some(kept) => format!("is kept, as {}", self.describe(kept)),
        };
        let role = if member.is_trial { "the trial member " } else { "" };
        let message = format!("{role}{name} {what}, and {fate}");
        self.loaded.note_member(name, Reason::MemberFailed, message);
        self.change(member.number, |member| member.failure_recorded = true);
    }

    fn describe(&self, kept: Kept) -> String {
        match kept {
            Kept::HandsOff => "hands_off is set".to_owned(),
            Kept::Disabled => "repair is not enabled".to_owned(),
            Kept::Suspended => "Terminate is suspended".to_owned(),
            Kept::MassFailure => "most members are down".to_owned(),
            Kept::Budget => {
                format!(
                    "repair's max_at_once lets only {} be replaced at a time",
                    self.repair_budget()
                )
            }
        }
    }

    /// A member that is still draining stays after all if it has recovered and is needed, or if
    /// its failure turns out to have been the first of many.
    fn take_back_broken(&mut self) {
        let has_served = |member: &Member| member.ready_since.is_some() && !member.is_trial;
        let is_short = self.count(Member::serves) < self.desired;
        // Once successors have served in every place, it would only push another member out.
        let is_braking = self.is_braking()
            && self.count(|member| member.is_staying() && has_served(member)) < self.desired;
        let wanted = self.numbers(|member| {
            let has_failed = member.symptom() == Some(Symptom::Failed);
            member.leaving == Some(Leaving::Broken)
                && member.can_stay()
                && ((is_short && member.is_ready())
                    || (is_braking && has_served(member) && has_failed))
        });
        for number in wanted {
            self.change(number, |member| (member.leaving, member.is_trial) = (None, false));
        }
    }

    /// Finishing is not a failure, so neither `max_at_once` nor the back-off counts it.
    fn retire_finished(&mut self) {
        for number in self.numbers(|it| it.is_staying() && self.is_confirmed(it, Symptom::Finished))
        {
            self.change(number, |member| member.retire(Leaving::Broken));
            let message = format!("{} has finished", self.group.member_name(number));
            self.loaded.note(Reason::MemberFinished, message);
        }
    }

    /// Counts a replacement toward the back-off, unless the failed member is older than the last
    /// replacement: its failure does not show that replacing did not help.
    pub(super) fn note_replacement(&mut self, created_at: Time) {
        let (state, timeout) = (&mut *self.state, self.group.spec.provisioning.settle_timeout);
        state.failed_replacements =
            match state.replaced_at.filter(|at| self.now < *at + timeout + FORGET_AFTER) {
                None => 1,
                Some(at) if created_at >= at => state.failed_replacements.saturating_add(1),
                Some(_) => return,
            };
        state.replaced_at = Some(self.now);
    }

    /// The first replacement is prompt. If members keep failing, each waits longer.
    pub(super) fn is_backing_off(&self) -> bool {
        let retries = self.state.failed_replacements.saturating_sub(1);
        let delay = back_off(retries, LONGEST_REPLACEMENT_DELAY);
        retries > 0 && self.state.replaced_at.is_some_and(|at| self.now < at + delay)
    }

    pub(super) fn repair_trouble(&self) -> Option<Trouble> {
        let failed = self.failed();
        let first = failed.first().and_then(|number| self.state.members.get(number));
        let tries = self.state.failed_replacements;
        let message = if let Some(kept) = first.and_then(|member| self.why_kept(member)) {
            let (count, size) = (failed.len(), self.desired);
            format!("it keeps failed members, {count} of {size}, as {}", self.describe(kept))
        } else if tries > 1 && self.count(Member::serves) < self.desired {
            format!("new members have failed {tries} times in a row, so each try waits longer")
        } else {
            return None;
        };
        Some(Trouble { code: TroubleCode::MembersFailed, message })
    }
}
