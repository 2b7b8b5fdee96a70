//! Suspending repair when most members are down at once.
//!
//! That points to a shared cause, such as their database, which would break new members too. So the
//! members are kept, and one extra is started as a *trial*. They are replaced only if the trial
//! becomes ready while they stay down.

use serde::{Deserialize, Serialize};

use super::Planner;
use crate::domain::{
    Time,
    group::{Trouble, TroubleCode, limits::Direction},
    reconcile::member::{Leaving, Member, Symptom},
    scaling::decision::Reason,
    value::{seconds::Seconds, words},
};

/// The longest that the old members are given to recover, once the cause seems to be over.
const LONGEST_GRACE: Seconds = Seconds::new(60);

/// Members that fail within this long of a replacement make the next trial last longer.
const SHORT_LIFE: Seconds = Seconds::new(5 * 60);

/// This is also its stored form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct MassFailure {
    pub(super) since: Time,
    /// When a member that was down last became ready again.
    pub(super) recovered_at: Option<Time>,
    /// How long the trial must stay ready at the least.
    trial_time: Seconds,
    stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// One listing may be wrong, so repair is suspended but nothing is reported yet.
    Suspected,
    Waiting,
    /// The trial has shown that new members work.
    Replacing,
}

impl MassFailure {
    pub(in crate::domain::reconcile::plan) fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        [Some(&mut self.since), self.recovered_at.as_mut()].into_iter().flatten()
    }

    /// Until when members may take to recover, if the cause seemed to be over at `sign`.
    ///
    /// Health checks notice a recovery at different times, so members get half the outage's length:
    /// 30 s after an outage of a minute, but only `after` if a trial is ready straight away.
    fn grace_ends(self, sign: Time, after: Seconds) -> Time {
        let half = Seconds::new(Seconds::since(self.since, sign).get() / 2);
        sign + half.min(LONGEST_GRACE).max(after)
    }

    fn is_recovering(self, after: Seconds, now: Time) -> bool {
        self.recovered_at.is_some_and(|at| now < self.grace_ends(at, after))
    }
}

impl Planner<'_> {
    pub(super) fn watch_for_mass_failure(&mut self) {
        let after = self.group.spec.provisioning.repair.after;
        let Some(mut it) = self.state.mass_failure.or_else(|| self.new_mass_failure()) else {
            return;
        };
        let before = it.stage;
        let exists = |member: &Member| {
            !matches!(member.symptom(), Some(Symptom::Missing | Symptom::Finished))
        };
        let is_any_down = self.count(Member::is_down) > 0;
        // A trial that passes counts toward the size, which would push out a member that is down.
        let is_suspended = self.group.is_suspended(Direction::In);
        if before == Stage::Replacing {
            if is_any_down && (is_suspended || self.is_trial_lost()) {
                it.stage = Stage::Waiting;
            }
        } else if is_any_down && !is_suspended && self.has_trial_passed(it) {
            it.stage = Stage::Replacing;
        } else if it.since < self.now
            && it.since + after <= self.now
            && self.members().any(|member| member.is_down() && exists(member))
        {
            it.stage = Stage::Waiting;
        }
        self.state.mass_failure = Some(it);

        let is_receding = !self.are_most_down() && !it.is_recovering(after, self.now);
        let is_over = is_receding || self.count(Member::is_down) == 0 || self.desired == 0;
        if is_over && before == Stage::Suspected {
            return self.end_mass_failure(before);
        }
        self.record_stage(before, it.stage);
        if is_over {
            self.end_mass_failure(it.stage);
        }
    }

    fn new_mass_failure(&self) -> Option<MassFailure> {
        // One member alone counts only where it is all that a load balancer has.
        let fewest = if self.group.spec.provisioning.load_balancers.is_empty() { 2 } else { 1 };
        (self.count(Member::is_down) >= fewest && self.are_most_down()).then(|| MassFailure {
            since: self.now,
            recovered_at: None,
            trial_time: self.trial_time(),
            stage: Stage::Suspected,
        })
    }

    /// If replacements were ready for a while and then failed too, the trial has to last twice as
    /// long as they did.
    fn trial_time(&self) -> Seconds {
        if self.state.replaced_at.is_none_or(|at| at + SHORT_LIFE <= self.now) {
            return Seconds::ZERO;
        }
        let life = |member: &Member| {
            let born_at = Some(member.created_at).filter(|at| self.now < *at + SHORT_LIFE)?;
            Some(Seconds::since(member.ready_since.unwrap_or(born_at), self.now))
        };
        let longest = self.members().filter(|it| it.is_down()).filter_map(life).max();
        Seconds::new(2 * longest.unwrap_or_default().get()).min(SHORT_LIFE)
    }

    /// Whether more members are down than ready. Those that have never been ready are not counted.
    pub(super) fn are_most_down(&self) -> bool {
        let ready = self.count(|member| member.serves() && !self.is_extra(member));
        self.count(Member::is_down) > ready
    }

    fn has_trial_passed(&self, it: MassFailure) -> bool {
        let after = self.group.spec.provisioning.repair.after;
        let trial = self.members().find(|member| member.is_trial && member.serves());
        trial.and_then(|trial| trial.ready_since).is_some_and(|ready_at| {
            let passed_at = it.grace_ends(ready_at, after).max(ready_at + it.trial_time);
            // A member that keeps failing and recovering must not hold up the rest for ever.
            let deadline = passed_at + LONGEST_GRACE;
            passed_at <= self.now && (!it.is_recovering(after, self.now) || deadline <= self.now)
        })
    }

    /// One wrong listing must not undo a trial that has passed.
    fn is_trial_lost(&self) -> bool {
        let after = self.group.spec.provisioning.repair.after;
        self.trial().is_none_or(|trial| {
            let since = trial.unready_since.or(trial.suspicion.map(|it| it.since));
            since.is_some_and(|since| since < self.now && since + after <= self.now)
        })
    }

    fn end_mass_failure(&mut self, stage: Stage) {
        self.state.mass_failure = None;
        if stage == Stage::Waiting {
            // The trials failed for a cause that is over, so reset the back-off.
            self.state.failed_replacements = 0;
        }
        // The trial stays only to replace a member that is confirmed to have failed.
        let has_failed =
            |it: &Member| it.failure_recorded || self.is_confirmed(it, Symptom::Failed);
        let is_needed = self.members().any(|it| it.is_down() && has_failed(it));
        let goes = !is_needed && self.count(Member::is_staying) > self.desired;
        for trial in self.state.members.values_mut().filter(|member| member.is_trial) {
            trial.is_trial = false;
            if goes && trial.leaving.is_none() && !trial.protected {
                trial.retire(Leaving::Surplus);
            }
        }
        if stage != Stage::Suspected {
            let (name, down) = (&self.group.name, self.count(Member::is_down));
            let rest = if down > 0 {
                format!("; ordinary repair has the {down} still down")
            } else {
                String::new()
            };
            let message = format!("the mass failure of {name} is over{rest}");
            self.loaded.note(Reason::MassFailureEnded, message);
        }
    }

    fn record_stage(&mut self, before: Stage, stage: Stage) {
        let reason = match stage {
            _ if stage == before => return,
            Stage::Suspected => return,
            Stage::Waiting => Reason::MassFailure,
            Stage::Replacing => Reason::TrialReady,
        };
        if let Some(Trouble { message, .. }) = self.mass_failure_trouble() {
            self.loaded.note(reason, format!("{}: {message}", self.group.name));
        }
    }

    /// Whether members that are down must be kept.
    pub(super) fn is_braking(&self) -> bool {
        self.state.mass_failure.is_some_and(|it| it.stage != Stage::Replacing)
    }

    /// Whether the brake is on for what may be one wrong listing.
    pub(super) fn is_mass_failure_suspected(&self) -> bool {
        self.state.mass_failure.is_some_and(|it| it.stage == Stage::Suspected)
    }

    /// Whether it is the trial, and does not count toward the size yet.
    pub(super) fn is_extra(&self, member: &Member) -> bool {
        member.is_trial && self.is_braking()
    }

    pub(super) fn wants_trial(&self) -> bool {
        self.is_braking()
            && !self.is_mass_failure_suspected()
            && self.group.spec.provisioning.repair.enabled
            && !self.group.is_suspended(Direction::In)
            && self.members().any(|it| it.is_down() && self.is_confirmed(it, Symptom::Failed))
            && self.trial().is_none()
    }

    fn trial(&self) -> Option<&Member> {
        self.members().find(|member| member.is_trial && member.leaving.is_none())
    }

    pub(super) fn mass_failure_trouble(&self) -> Option<Trouble> {
        let provisioning = &self.group.spec.provisioning;
        let (down, size) = (self.count(Member::is_down), self.desired);
        let trial = self.trial().map(|trial| self.group.member_name(trial.number));
        let (some_are, they_are) =
            (words::some_are(down, size, "member"), words::agree(down, "it is", "they are"));
        let is_suspended = self.group.is_suspended(Direction::In);
        let message = match self.state.mass_failure?.stage {
            Stage::Suspected => return None,
            Stage::Replacing => format!(
                "the trial member {} is ready and {some_are} still down, so {they_are} \
                 replaced, {} at a time",
                trial.unwrap_or_default(),
                self.repair_budget()
            ),
            Stage::Waiting => {
                let listed = self.are_most_down() && !provisioning.load_balancers.is_empty();
                let kept = if listed { "kept, in the load balancers too" } else { "kept" };
                let they_do = words::agree(down, "it does", "they do");
                let until = match trial {
                    _ if provisioning.hands_off => "as hands_off is set".to_owned(),
                    _ if !provisioning.repair.enabled => "as repair is not enabled".to_owned(),
                    _ if is_suspended => "as Terminate is suspended".to_owned(),
                    Some(name) => {
                        format!("unless the trial member {name} works while {they_do} not")
                    }
                    None => format!("unless a trial member works while {they_do} not"),
                };
                let cause = if down > 1 { ", which points to a shared cause" } else { "" };
                format!("{some_are} down{cause}; {they_are} {kept}, {until}")
            }
        };
        Some(Trouble { code: TroubleCode::MassFailure, message })
    }
}
