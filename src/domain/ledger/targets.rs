//! Target policies among the rest of a group's: out if any says so, in only if all agree.
//!
//! A value becomes a wish once, when it is heard. Deciding again later, as a held alarm is, asks
//! for the same size, and never multiplies an old value by new members.

use super::Ledger;
use crate::domain::{
    Time,
    group::Phase,
    id::PolicyId,
    metric::Measured,
    notification::Reading,
    number::Number,
    policy::Policy,
    seconds::Seconds,
    size::Size,
    target::{Tracking, Wish},
};

impl Ledger {
    /// Lets a target policy take in a value of this moment.
    pub(super) fn hear(&mut self, id: PolicyId, reading: Reading) {
        let (sizes, now, active) = (self.sizes(), self.now, self.is_active());
        let Some(value) = reading.value.filter(|_| active && self.tracks(id)) else { return };
        self.remember(id, |memory, policy| {
            if let Some(rule) = policy.spec.rule.target() {
                memory.tracking.hear(rule, value, sizes, now);
            }
        });
    }

    /// Lets a target policy take in its metric, and gives the value if there is a new one.
    pub(super) fn measure(&mut self, id: PolicyId, measured: &Measured) -> Option<Number> {
        if !self.is_active() {
            self.retarget(id);
            return None;
        }
        let (sizes, now, mut value) = (self.sizes(), self.now, None);
        self.remember(id, |memory, policy| {
            let rule = policy.spec.rule.target();
            value = rule.and_then(|rule| memory.tracking.measure(rule, measured, sizes, now));
        });
        value
    }

    /// Settles the size that a target policy asks for. If that is more than its last value calls
    /// for, it gives a clause that says why.
    pub(super) fn take_aim(&mut self, id: PolicyId) -> Option<String> {
        let policy = self.policies.get(&id)?;
        let (rule, tracking) = (policy.spec.rule.target()?, &policy.memory.tracking);
        let (wanted, desired) = (tracking.latest?.size, self.group.state.desired);

        let own = if rule.disable_scale_in {
            Some((desired, "its disable_scale_in is set".to_owned()))
        } else if tracking.unsettled {
            Some((desired, "members were still starting or stopping".to_owned()))
        } else {
            tracking.peak(rule, self.now).map(|Wish { size, at }| {
                let (ago, after) = (Seconds::since(at, self.now), rule.scale_in_after);
                (
                    size,
                    format!("{size} were wanted {ago} ago, within its scale_in_after of {after}"),
                )
            })
        };
        let others = self.policies().filter(|other| other.id != id);
        let floors = others.filter_map(|other| self.floor(other)).chain(own);
        let floors = floors.map(|(size, why)| (size.min(desired), why));
        let held = floors.filter(|(size, _)| *size > wanted).max_by_key(|(size, _)| *size);

        let aim = held.as_ref().map_or(wanted, |(size, _)| *size);
        self.remember(id, |memory, _| memory.tracking.aim = Some(aim));
        held.map(|(_, why)| format!("; the value calls for {wanted}, but {why}"))
    }

    /// The fewest members that a target policy agrees to, and why.
    fn floor(&self, policy: &Policy) -> Option<(Size, String)> {
        let name = &policy.name;
        if let Some((size, _)) = self.need(policy) {
            return Some((size, format!("policy {name} wants {size}")));
        }
        policy.due_at().map(|_| (self.group.state.desired, format!("policy {name} has no data")))
    }

    /// What a target policy with a recent value wants, and until when that value counts.
    pub(super) fn need(&self, policy: &Policy) -> Option<(Size, Time)> {
        let rule = policy.spec.rule.target().filter(|_| policy.spec.enabled)?;
        let tracking = &policy.memory.tracking;
        let until = tracking.informed_until(rule).filter(|until| self.now < *until)?;
        Some((tracking.peak(rule, self.now)?.size, until))
    }

    /// The size that a target policy would want at a value, before anything holds it back.
    pub(super) fn would_want(&self, policy: &Policy, reading: Reading) -> Option<Size> {
        let (ready, desired) = self.sizes();
        Some(policy.spec.rule.target()?.wanted(reading.value?, ready, desired))
    }

    /// Makes a tracked metric due at the end of the period that has begun.
    pub(super) fn retarget(&mut self, id: PolicyId) {
        let now = self.now;
        self.remember(id, |memory, policy| {
            if policy.spec.rule.target().is_some() {
                memory.tracking.evaluated_through = Some(now);
            } else {
                memory.tracking = Tracking::default();
            }
        });
    }

    pub(super) fn tracks(&self, id: PolicyId) -> bool {
        self.policies.get(&id).is_some_and(|it| it.spec.enabled && it.spec.rule.target().is_some())
    }

    /// Until a group has taken over its service, its size says nothing about the load.
    fn is_active(&self) -> bool {
        self.group.status.phase == Phase::Active
    }

    /// How many members are ready, and how many are desired.
    fn sizes(&self) -> (Size, Size) {
        let ready = self.group.capacity().map(|capacity| capacity.ready).unwrap_or_default();
        (ready, self.group.state.desired)
    }
}
