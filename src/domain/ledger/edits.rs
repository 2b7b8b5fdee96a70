//! What an edit of a group or a policy does to the rest of the ledger.

use super::Ledger;
use crate::domain::{
    activity::Actor,
    adjustment::Adjustment,
    decision::{Decision, Reason},
    group::{GroupSpec, Phase},
    id::PolicyId,
    limits::Direction,
    policy::Policy,
    size::Size,
};

impl Ledger {
    /// Gives a new group its first size. That is a scale-out from 0, cooldown and all.
    pub fn start(&mut self, desired: Option<Size>, actor: Actor) {
        let size = desired.unwrap_or(self.group.spec.limits.min());
        self.impose(size, Reason::Adjusted, "it was created", actor);
    }

    /// Changes the definition, and then the size if one is asked for or the limits demand it.
    pub fn redefine(&mut self, spec: GroupSpec, desired: Option<Size>, actor: Actor) {
        let before = self.group.spec.limits;
        if spec != self.group.spec {
            self.group.spec = spec;
            self.group.revision += 1;
            self.journal.nudge = true;
        }
        if let Some(size) = desired {
            if self.group.status.phase == Phase::Adopting {
                (self.group.status.phase, self.journal.nudge) = (Phase::Attaching, true);
            }
            self.impose(size, Reason::Adjusted, "an operator set desired_capacity", actor);
        } else if let Some((limits, size)) = self.pulled_by_edit(before) {
            self.impose(size, Reason::Clamped, &format!("its limits became {limits}"), actor);
        }
        self.follow_schedules();
    }

    /// Adds a policy, or replaces the one with its id.
    pub fn put_policy(&mut self, policy: Policy) {
        let old = self.policies.get(&policy.id);
        for (key, alarm) in self.alarms.iter_mut().filter(|((id, _), _)| *id == policy.id) {
            // A longer `sustain` keeps live holds longer, and must not revive expired ones.
            let held = old.and_then(|old| alarm.held(&old.spec, self.now));
            alarm.hold = held.filter(|_| policy.spec.sustain.is_some());
            self.journal.alarms.insert(key.clone());
        }
        let (id, new) = (policy.id, &policy.spec);
        let old = old.map(|old| &old.spec).filter(|old| old.enabled == new.enabled);
        let same_rule = old.is_some_and(|old| old.rule == new.rule);
        let same_metric = old.is_some_and(|old| old.rule.metric() == new.rule.metric());
        self.policies.insert(id, policy);
        self.remember(id, |memory, _| {
            memory.pending.take_if(|_| !same_rule);
            if !same_metric {
                memory.tracking.restart();
            }
        });
        self.retarget(id);
    }

    pub fn remove_policy(&mut self, id: PolicyId) {
        self.policies.remove(&id);
    }

    /// Brings the size into line with the schedules, after the last edit of them.
    pub fn follow_edits(&mut self) {
        self.follow_schedules();
    }

    /// Sets a size that no cooldown or pause can hold back.
    pub(super) fn impose(&mut self, to: Size, reason: Reason, why: &str, actor: Actor) {
        let (name, from) = (&self.group.name, self.group.state.desired);
        let Some(direction) = Direction::of(from, to) else { return };
        let message = format!("{name} scaled {} from {from} to {to}: {why}", direction.word());
        let decision = Decision::new(reason, message, Some(self.subject(to)), self.now);
        let decision = Decision { cause: Some(Adjustment::exact(to).cause()), ..decision };
        self.enact(&decision, None);
        self.record(decision, actor);
    }
}
