//! How an edit of a group or a policy affects the group's size, held alarms and policy state.

use super::LoadedGroup;
use crate::domain::{
    group::{GroupSpec, Phase, limits::Direction},
    policy::Policy,
    scaling::{activity::Actor, decision::Reason},
    value::{id::PolicyId, size::Size},
};

impl LoadedGroup {
    /// Gives a new group its first size. That counts as a scale-out from 0, and starts a cooldown.
    pub fn start(&mut self, desired: Option<Size>, actor: Actor) {
        let size = desired.unwrap_or(self.group.spec.limits.min());
        self.set_size(size, Reason::Adjusted, "it was created", actor);
    }

    /// Changes the definition, and then the size if one is asked for or the limits demand it.
    pub fn redefine(&mut self, spec: GroupSpec, desired: Option<Size>, actor: Actor) {
        let before = self.group.spec.limits;
        if spec != self.group.spec {
            // A suspension ends with its pause, and must not come back with a later one.
            self.group.status.versions.suspended.retain(|it| spec.paused.contains(it));
            self.group.spec = spec;
            self.group.revision += 1;
        }
        if let Some(size) = desired {
            if self.group.status.phase == Phase::Adopting {
                self.group.status.phase = Phase::Attaching;
            }
            self.set_size(size, Reason::Adjusted, "an operator set desired_capacity", actor);
        } else if let Some((limits, size)) = self.pulled_by_edit(before) {
            self.set_size(size, Reason::Clamped, &format!("its limits became {limits}"), actor);
        }
        self.follow_schedules();
    }

    /// Lowers the size by one, for a member that an operator removes. An error says why it cannot.
    pub fn shrink_for(&mut self, member: &str, actor: Actor) -> Result<(), String> {
        let (group, limits) = (&self.group, self.group.limits());
        let (name, size) = (&group.name, group.state.desired);
        if group.status.phase == Phase::Deleting {
            return Err(format!("{name} is being deleted; leave out shrink"));
        }
        if size <= limits.min() {
            let limit = group.describe_limit(Direction::In);
            return Err(format!(
                "{name} cannot shrink below {limit}; leave out shrink, or lower that"
            ));
        }
        let why = format!("an operator removed {member}");
        self.set_size(
            Size::saturating(size.get().saturating_sub(1)),
            Reason::Adjusted,
            &why,
            actor,
        );
        Ok(())
    }

    /// Adds a policy, or replaces the one with its id.
    pub fn put_policy(&mut self, mut policy: Policy) {
        let old = self.policies.get(&policy.id).map(|old| &old.spec);
        for (_, alarm) in self.alarms.iter_mut().filter(|((id, _), _)| *id == policy.id) {
            // A longer `sustain` keeps live holds longer, and must not revive expired ones.
            let held = old.and_then(|old| alarm.held(old, self.now));
            alarm.hold = held.filter(|_| policy.spec.sustain.is_some());
        }
        policy.state.redefine(old, &policy.spec, self.now);
        let (id, is_watching) = (policy.id, policy.watching().is_some());
        self.policies.insert(id, policy);
        if !is_watching {
            self.end_missing_metric(id, "is no longer read");
        }
    }

    pub fn remove_policy(&mut self, id: PolicyId) {
        self.end_missing_metric(id, "is no longer read");
        self.policies.remove(&id);
    }

    /// Brings the size into line with the schedules, after the last edit of them.
    pub fn follow_edits(&mut self) {
        self.follow_schedules();
    }
}
