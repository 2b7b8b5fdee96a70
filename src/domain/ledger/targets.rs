//! Target policies among the rest of a group's: out if any says so, in only if all agree.
//!
//! A value becomes a wish once, when it is heard. Deciding again later, as a held alarm is, asks
//! for the same size, and never multiplies an old value by new members.

use super::Ledger;
use crate::domain::{
    Time,
    alarm::Firing,
    group::Phase,
    id::{AlarmId, PolicyId},
    metric::Measured,
    notification::Reading,
    policy::{Memory, Policy},
    size::Size,
    target::{Floor, Heard, Members, Reserve, TargetRule, Tracking, Wish},
};

impl Ledger {
    /// Lets a target policy take in a value of this moment.
    pub(super) fn hear(&mut self, id: PolicyId, reading: Reading) {
        let heard = self
            .read(id, |_, rule, members, now| Some(Heard::new(rule, reading.value?, members, now)));
        if let Some(heard) = heard {
            self.take_in(id, heard);
        }
    }

    /// The new value of a target policy's metric, if there is one.
    pub(super) fn measure(&mut self, id: PolicyId, measured: &Measured) -> Option<Heard> {
        if !self.is_active() {
            self.retarget(id);
        }
        self.read(id, |tracking, rule, members, now| tracking.measure(rule, measured, members, now))
    }

    /// The new value that an alarm has for a target policy, if there is one.
    pub(super) fn read_alarm(&mut self, id: PolicyId, from: (AlarmId, Firing)) -> Option<Heard> {
        self.read(id, |tracking, rule, members, now| tracking.read_alarm(rule, from, members, now))
    }

    fn read(
        &mut self,
        id: PolicyId,
        read: impl FnOnce(&mut Tracking, &TargetRule, Members, Time) -> Option<Heard>,
    ) -> Option<Heard> {
        if !(self.is_active() && self.tracks(id)) {
            return None;
        }
        let (members, now) = (self.members(), self.now);
        let (memory, rule) = self.target_memory(id)?;
        read(&mut memory.tracking, rule, members, now)
    }

    /// What a target policy remembers, which will be written back.
    fn target_memory(&mut self, id: PolicyId) -> Option<(&mut Memory, &TargetRule)> {
        let Policy { spec, memory, .. } = self.policies.get_mut(&id)?;
        let rule = spec.rule.target()?;
        self.journal.memories.insert(id);
        Some((memory, rule))
    }

    /// Makes a value the one that a target policy acts on.
    pub(super) fn take_in(&mut self, id: PolicyId, heard: Heard) {
        let desired = self.group.state.desired;
        if let Some((memory, rule)) = self.target_memory(id) {
            memory.tracking.take_in(rule, heard, desired);
            memory.pending = None;
        }
    }

    /// Whoever asked for more members, no target takes them away before its `scale_in_after`.
    pub(super) fn note_scale_out(&mut self, size: Size) {
        for policy in self.policies.values_mut().filter(|policy| policy.spec.enabled) {
            if let Some(rule) = policy.spec.rule.target() {
                policy.memory.tracking.note(rule, Wish { size, at: self.now });
                self.journal.memories.insert(policy.id);
            }
        }
    }

    /// Until when a target policy's last value counts, if that calls for more members.
    pub(super) fn wants_more_until(&self, id: PolicyId) -> Option<Time> {
        let policy = self.policies.get(&id)?;
        let tracking = &policy.memory.tracking;
        let (rule, desired) = (policy.spec.rule.target()?, self.group.state.desired);
        tracking.latest.filter(|latest| latest.size_from(rule, desired) > desired)?;
        tracking.informed_until(rule)
    }

    /// The next time at which a target policy may agree to fewer members without a new value.
    pub(super) fn next_lapse(&self) -> Option<Time> {
        let patience = self.group.spec.provisioning.settle_timeout;
        let stall = self.group.state.growth.map(|growth| growth.since + patience);
        let lapses = self.policies().filter_map(|policy| {
            Some(policy.memory.tracking.lapses(policy.spec.rule.target()?, self.now).chain(stall))
        });
        lapses.flatten().filter(|at| self.now < *at).min()
    }

    /// Settles the size that a target policy asks for, and says why if that is more than its last
    /// value calls for.
    pub(super) fn take_aim(&mut self, id: PolicyId) -> Option<Reserve> {
        let policy = self.policies.get(&id)?;
        let (rule, tracking) = (policy.spec.rule.target()?, &policy.memory.tracking);
        let latest = tracking.latest?;
        let Members { desired, starting, .. } = self.members();
        let wanted = latest.size_from(rule, desired);

        let own = if rule.disable_scale_in {
            Some((desired, Floor::ScaleInDisabled))
        } else if starting || latest.unsettled {
            Some((desired, Floor::Unsettled))
        } else {
            tracking.peak(rule, self.now).map(|wish| {
                (wish.size, Floor::Wished { wish, after: rule.scale_in_after, now: self.now })
            })
        };
        let others = self.policies().filter(|other| other.id != id);
        let floors = self.step_floors().chain(others.filter_map(|it| self.floor(it))).chain(own);
        let floors = floors.map(|(size, floor)| (size.min(desired), floor));
        let held = floors.filter(|(size, _)| *size > wanted).max_by_key(|(size, _)| *size);
        // A scale-in on incomplete data is asked for in full, and refused for that reason.
        let held = held.filter(|_| latest.incomplete.is_none() || rule.disable_scale_in);

        let aim = Some(held.as_ref().map_or(wanted, |(size, _)| *size));
        if aim != tracking.aim {
            self.target_memory(id)?.0.tracking.aim = aim;
        }
        held.map(|(_, floor)| Reserve { wanted, floor })
    }

    /// The fewest members that the target policies let a simple or step policy leave, and why.
    pub(super) fn floor_for(&self, asking: &Policy) -> Option<(Size, Floor)> {
        if asking.spec.rule.target().is_some() {
            return None;
        }
        let needs = self.policies().filter_map(|policy| self.needed_by(policy));
        self.step_floors().chain(needs).max_by_key(|(size, _)| *size)
    }

    /// How far each `max_scale_in` lets one change go.
    fn step_floors(&self) -> impl Iterator<Item = (Size, Floor)> {
        self.policies().filter(|policy| policy.spec.enabled).filter_map(|policy| {
            let (size, most) = policy.spec.rule.target()?.step_floor(self.group.state.desired)?;
            Some((size, Floor::Step { of: policy.name.clone(), most }))
        })
    }

    /// A clause for a decision's message, if a per-member value was not simply multiplied by the
    /// group's size.
    pub(super) fn explain_carriers(&self, policy: &Policy) -> Option<String> {
        policy.spec.rule.target().filter(|rule| rule.per_member)?;
        if let Some(carriers) = policy.memory.tracking.latest?.repeated_from {
            return Some(format!(
                "; the value has not changed since {carriers} were ready, and counts for those only"
            ));
        }
        let Members { ready, desired, .. } = self.members();
        (ready < desired).then(|| format!("; {ready} of {desired} were ready"))
    }

    /// The fewest members that a target policy agrees to, and why.
    fn floor(&self, policy: &Policy) -> Option<(Size, Floor)> {
        let silent = |_| (self.group.state.desired, Floor::NoData { of: policy.name.clone() });
        self.needed_by(policy).or_else(|| policy.due_at().map(silent))
    }

    fn needed_by(&self, policy: &Policy) -> Option<(Size, Floor)> {
        let (size, _) = self.need(policy)?;
        Some((size, Floor::Needed { by: policy.name.clone(), size }))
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
        let members = self.members();
        Some(policy.spec.rule.target()?.wanted(reading.value?, members.ready, members))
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
    pub(super) fn is_active(&self) -> bool {
        self.group.status.phase == Phase::Active
    }

    fn members(&self) -> Members {
        let (total, ready) =
            self.group.capacity().map(|it| (it.total, it.ready)).unwrap_or_default();
        let (state, stalled) = (&self.group.state, self.group.stalled(self.now));
        let starting = ready < state.desired && state.growth.is_some() && stalled.is_none();
        let leaving = Size::saturating(total.get().saturating_sub(ready.max(state.desired).get()));
        Members { ready, desired: state.desired, leaving, starting }
    }
}

/// A reading that is decided again, with the value that the policy will in fact act on: for a
/// target, the last that it took in.
pub(super) fn as_heard(policy: &Policy, reading: Reading) -> Reading {
    if policy.spec.rule.target().is_none() {
        return reading;
    }
    let latest = reading.value.and(policy.memory.tracking.latest);
    let incomplete = latest.and_then(|latest| latest.incomplete);
    Reading { value: latest.map(|latest| latest.value), incomplete, ..reading }
}
