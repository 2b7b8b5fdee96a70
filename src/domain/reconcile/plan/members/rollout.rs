//! Moving a rollout through its stages, and failing it.
//!
//! A stage only says what is allowed. `replacement` works out the rest from the members, so a
//! round can be cut short anywhere.

use super::Planner;
use crate::domain::{
    Time,
    group::Phase,
    input::fault::excerpt,
    reconcile::{
        driver::ObservedState,
        member::{Leaving, Member, Symptom},
    },
    rollout::{AlarmReading, Gate, Rollout, Stage},
    scaling::{activity::Actor, decision::Reason},
};

/// So that one refusal, followed by an outage of tidegate, fails no rollout.
const FEWEST_REFUSALS: u32 = 3;

/// Each idle round makes the next one later. During a bake they stop at this many, which is 2 s.
const MOST_IDLE_ROUNDS: u32 = 36;

impl Planner<'_> {
    /// Fails the rollout if a new member or an alarm gives cause. It must see a failed member
    /// before repair removes it.
    pub(super) fn judge_rollout(&mut self, alarms: &[AlarmReading], last_round: Option<Time>) {
        let is_acting = !self.is_hands_off() && self.desired > 0;
        let rollout = self.versions.rollout.as_deref_mut();
        let Some(rollout) = rollout.filter(|it| it.can_fail() && is_acting) else { return };
        self.gate =
            Gate::of(&self.settings.alarms, alarms, &mut rollout.waived, last_round, self.now);
        let (stage, version) = (rollout.stage, rollout.version);

        let is_new = |member: &&Member| member.is_staying() && member.version == Some(version);
        let of_member = self.members().filter(is_new).find_map(|member| {
            let name = self.group.member_name(member.number);
            self.fault_of(member, stage).map(|fault| format!("{name} {fault}"))
        });
        let of_alarm = match &self.gate {
            Gate::Firing(name) if stage != Stage::Waiting => {
                Some(format!("the alarm {name} fired"))
            }
            _ => None,
        };
        if let Some((why, rollout)) = of_member.or(of_alarm).zip(self.versions.rollout.as_mut()) {
            let message = rollout.fail(why, self.settings.on_failure);
            self.gate = Gate::Open;
            self.loaded.note_rollout(Reason::RolloutFailed, &message, Actor::reconciler());
        }
    }

    /// What a new member has done that fails a rollout. One that was ready and then finished has
    /// done its work. One that then vanished may have too, but a canary has to stay.
    fn fault_of(&self, member: &Member, stage: Stage) -> Option<String> {
        // An operator has resumed or retried in spite of it.
        if member.failure_recorded {
            return None;
        }
        let provisioning = &self.group.spec.provisioning;
        let (timeout, after) = (provisioning.settle_timeout, provisioning.repair.after);
        let (was_ready, is_canary) = (member.ready_since.is_some(), stage == Stage::Canary);
        let is_refused = member.state.is_none() && member.failures >= FEWEST_REFUSALS;
        let is_down = member.is_down()
            && member.state == Some(ObservedState::Starting)
            && member.unready_since.is_some_and(|at| at < self.now && at + after <= self.now);
        let fault = match member.symptom().filter(|it| self.is_confirmed(member, *it)) {
            Some(Symptom::Failed) if member.state == Some(ObservedState::Failed) => {
                "failed".to_owned()
            }
            Some(Symptom::Failed) => {
                format!("was not ready within the settle_timeout of {timeout}")
            }
            Some(Symptom::Finished) if !was_ready => "exited before it was ready".to_owned(),
            Some(Symptom::Missing) if is_canary || !was_ready => "vanished".to_owned(),
            _ if is_canary && is_down => "stopped being ready".to_owned(),
            _ if is_refused && member.created_at + timeout <= self.now => {
                format!("could not be created within the settle_timeout of {timeout}")
            }
            _ => return None,
        };
        let detail = member.detail.as_deref().or(self
            .group
            .status
            .driver_error
            .as_deref()
            .filter(|_| is_refused));
        Some(fault + &detail.map(|it| format!(" ({})", excerpt(it, 200))).unwrap_or_default())
    }

    /// Passes every stage whose work is done.
    pub(super) fn advance_rollout(&mut self) {
        while let Some((stage, is_baking)) = self.rollout().map(|it| (it.stage, self.is_baking(it)))
        {
            let now = self.now;
            self.change_rollout(|it| it.bake.run_if(is_baking, now));
            if stage == Stage::Canary && !is_baking && self.is_canary_taken_away() {
                self.change_rollout(|it| it.enter(stage));
            }
            if is_baking {
                self.state.idle_rounds = self.state.idle_rounds.min(MOST_IDLE_ROUNDS);
            }
            let Some(next) = self.rollout().and_then(|it| self.next_stage(it)) else { return };
            let has_baked = stage == Stage::Canary && is_baking;
            self.change_rollout(|it| {
                it.enter(next);
                it.ended_at = matches!(next, Stage::Done | Stage::RolledBack).then_some(now);
            });
            let reason = match next {
                Stage::Replacing if has_baked => Reason::CanaryPassed,
                Stage::Done => Reason::RolloutDone,
                Stage::RolledBack => Reason::RolledBack,
                _ => continue,
            };
            let message = self.describe_rollout();
            self.loaded.note_rollout(reason, &message, Actor::reconciler());
        }
    }

    /// The next canary must not inherit the bake of one that an operator has found suspect.
    fn is_canary_taken_away(&self) -> bool {
        self.members().any(|it| {
            let is_removed = matches!(it.leaving, Some(Leaving::Removed | Leaving::Forced));
            it.version == Some(self.versions.written()) && (it.quarantined || is_removed)
        })
    }

    fn change_rollout(&mut self, change: impl FnMut(&mut Rollout)) {
        self.versions.rollout.as_deref_mut().into_iter().for_each(change);
    }

    fn is_held(&self, rollout: &Rollout) -> bool {
        rollout.is_paused
            || self.is_hands_off()
            || self.group.holds_replacements()
            || self.is_braking()
            || self.gate != Gate::Open
    }

    /// Whether this round counts toward the bake: the new members are ready and get traffic.
    fn is_baking(&self, rollout: &Rollout) -> bool {
        let is_new = |member: &Member| member.version == Some(rollout.version);
        let serving = self.count(|it| is_new(it) && self.is_proven(it) && it.published);
        let is_well = self.state.failed_reload.is_none()
            && !self.members().any(|it| is_new(it) && it.is_down());
        let is_enough = match rollout.stage {
            Stage::Canary => serving >= self.canaries(),
            Stage::Watching => true,
            _ => false,
        };
        is_enough && serving > 0 && is_well && !self.is_held(rollout)
    }

    fn next_stage(&self, rollout: &Rollout) -> Option<Stage> {
        if self.is_held(rollout) || self.group.status.phase != Phase::Active {
            return None;
        }
        let has_old = self.members().any(|it| it.is_staying() && self.is_old(it));
        let is_replaced = !has_old
            && !self.members().any(|it| it.leaving.is_some() && self.is_old(it))
            && self.count(Member::serves) >= self.desired;
        let is_baked = rollout.bake.ends_at(self.settings.bake).is_some_and(|at| at <= self.now);
        match rollout.stage {
            Stage::Waiting => Some(Stage::Canary),
            Stage::Canary if is_baked || self.canaries() == 0 || !has_old => Some(Stage::Replacing),
            Stage::Replacing if is_replaced => Some(Stage::Watching),
            Stage::Watching if has_old => Some(Stage::Replacing),
            Stage::Watching if is_baked || self.desired == 0 => Some(Stage::Done),
            Stage::Reverting if is_replaced => Some(Stage::Done),
            Stage::RollingBack if !self.members().any(|it| self.is_left_over(it)) => {
                Some(Stage::RolledBack)
            }
            _ => None,
        }
    }

    /// Whether rounds must go on though the listing stays the same.
    pub(super) fn needs_more_rounds(&self) -> bool {
        let is_watched = self.rollout().is_some_and(Rollout::can_fail);
        !self.is_hands_off() && self.desired > 0 && (is_watched || self.has_more_to_replace())
    }
}
