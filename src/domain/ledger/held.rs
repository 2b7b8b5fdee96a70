//! Alarms that keep firing: deciding them again, and holding scale-ins meanwhile.

use super::{Ledger, Recorded, UnknownPolicy, targets::as_heard};
use crate::domain::{
    Time,
    activity::Actor,
    adjustment::Method,
    decide::{Asker, Refusal, decide, pick},
    decision::{Decision, Outcome, Reason},
    digest,
    id::PolicyId,
    known_alarm::Hold,
    limits::Direction,
    name::Name,
    notification::{Fingerprint, Reading},
    policy::{Pending, Policy},
};

/// Stands for a policy and a fingerprint in a URL.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct HeldAlarmId(pub String);

/// A held alarm, as operators see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HeldAlarm {
    pub id: HeldAlarmId,
    pub policy: Name,
    pub fingerprint: Fingerprint,
    pub hold: Hold,
    pub expires_at: Time,
    pub changes_left: u32,
    /// What deciding it now would give, which says what it is waiting for.
    pub outlook: Decision,
}

struct Held<'a> {
    policy: &'a Policy,
    fingerprint: &'a Fingerprint,
    hold: Hold,
    until: Time,
}

impl Held<'_> {
    fn id(&self) -> HeldAlarmId {
        let digest = digest::of([&self.policy.id.to_string(), self.fingerprint.as_str()]);
        HeldAlarmId(format!("{:.20}", hex::encode(digest)))
    }
}

impl Ledger {
    pub fn held_alarms(&self) -> Vec<HeldAlarm> {
        let mut alarms = Vec::new();
        for policy in self.policies() {
            let scale_out_firing = self.scale_out_firing(policy.id).map(|(other, _)| &other.name);
            let floor = self.floor_for(policy);
            let floor = floor.as_ref().map(|(size, why)| (*size, why));
            for held in self.held_by(policy) {
                let incomplete = as_heard(policy, held.hold.reading).incomplete;
                let reading = Reading { incomplete, ..held.hold.reading };
                let asker = Asker::Policy { policy, reading, scale_out_firing, floor };
                let ruling = decide(&self.group, asker, self.now);
                alarms.push(HeldAlarm {
                    id: held.id(),
                    policy: policy.name.clone(),
                    fingerprint: held.fingerprint.clone(),
                    hold: held.hold,
                    expires_at: held.until,
                    changes_left: self.changes_left(&held),
                    outlook: ruling.explain(&self.group, asker, self.now),
                });
            }
        }
        alarms
    }

    /// Lets go of a held alarm, and says whether there was one.
    pub fn release(&mut self, id: &HeldAlarmId, actor: Actor) -> bool {
        let found = self.policies().flat_map(|it| self.held_by(it)).find(|held| held.id() == *id);
        let Some(held) = found else { return false };
        let (policy, fingerprint) = (held.policy.id, held.fingerprint.clone());
        self.revise(policy, &fingerprint, |alarm, _| alarm.hold = None);
        let message = format!("an operator dropped the held alarm {fingerprint}");
        self.record(self.unchanged(Some(policy), Reason::Resolved, message), actor);
        true
    }

    /// Acts on the held alarms and pending readings that nothing holds back any more.
    pub(super) fn wake(&mut self) -> Result<Vec<Recorded>, UnknownPolicy> {
        let mut order: Vec<_> = (self.policies())
            .filter_map(|it| Some((self.precedence(it, Some(self.waiting(it)?)), it.id)))
            .collect();
        order.sort_unstable();

        let mut answers = Vec::new();
        for (_, id) in order {
            // An earlier policy's change drops what was pending.
            let policy = self.policies.get(&id).ok_or(UnknownPolicy)?;
            let Some(reading) = self.waiting(policy) else { continue };
            let (actor, why) = match self.pending(policy).filter(|it| it.reading() == reading) {
                Some(pending) => {
                    let alarm = pending.alarm.as_ref().map(|firer| Actor::alarm(&firer.name));
                    (alarm.unwrap_or_else(Actor::tracking), ", now that the cooldown is over")
                }
                None => (Actor::held_alarm(), ", as its alarm is still firing"),
            };
            let mut decision = self.act(id, reading)?;
            // A refusal was recorded when the alarm arrived, and waking is not news.
            if decision.outcome() == Outcome::Applied {
                let now = self.now;
                for fingerprint in self.held_fingerprints(id) {
                    self.revise(id, &fingerprint, |alarm, _| alarm.changed_at = Some(now));
                }
                decision.message += why;
                answers.push(self.record(decision, actor));
            }
        }
        Ok(answers)
    }

    /// Brings the aims of the target policies that are waiting up to date.
    pub(super) fn renew_aims(&mut self) {
        let waiting = self.policies().filter(|policy| self.waiting(policy).is_some());
        for id in waiting.map(|policy| policy.id).collect::<Vec<_>>() {
            self.take_aim(id);
        }
    }

    /// Lets go of the holds that ran out unused, and says so: no alarm is dropped without a word.
    pub(super) fn expire_holds(&mut self) {
        let unused = self.alarms.iter().filter_map(|((id, fingerprint), alarm)| {
            let spec = &self.policies.get(id)?.spec;
            let ran_out = alarm.held(spec, self.now).is_none() && alarm.hold?.changes == 0;
            ran_out.then_some((*id, fingerprint.clone(), spec.sustain?.length))
        });
        for (id, fingerprint, length) in unused.collect::<Vec<_>>() {
            self.revise(id, &fingerprint, |alarm, _| alarm.hold = None);
            let message = format!(
                "the held alarm {fingerprint} could not be acted on, and is dropped after {length} \
                 without news; have its sender repeat it sooner, or lengthen sustain"
            );
            self.record(self.unchanged(Some(id), Reason::Expired, message), Actor::held_alarm());
        }
    }

    /// The earliest time at which [`Self::wake`] could make a change, if only time passes.
    pub(super) fn next_due(&self) -> Option<Time> {
        let due = |policy: &Policy| {
            let (reading, floor) = (self.waiting(policy)?, self.floor_for(policy));
            let ruling = decide(&self.group, self.asker(policy, reading, floor.as_ref()), self.now);
            let unblocked = match ruling.verdict {
                Ok(_) => Some(self.now),
                Err(Refusal::ScaleOutFiring { .. }) => {
                    self.scale_out_firing(policy.id).map(|(_, until)| until)
                }
                Err(_) => ruling.retry_at(),
            };
            // When the worst alarm expires, a milder one may have something else to ask.
            let expiries = self.held_by(policy).map(|held| held.until);
            unblocked.into_iter().chain(expiries).chain(self.next_lapse()).min()
        };
        self.policies().filter_map(due).chain(self.next_refired()).min()
    }

    /// A policy that rules out a scale-in by `asking`, and until when.
    pub(super) fn scale_out_firing(&self, asking: PolicyId) -> Option<(&Policy, Time)> {
        let others = self.policies().filter(|policy| self.can_block(policy, asking));
        let blocks = others.filter_map(|policy| Some((policy, self.needs_members_until(policy)?)));
        blocks.max_by_key(|(_, until)| *until)
    }

    /// Until when a policy rules out another's scale-ins, if no news comes.
    pub fn blocks_scale_in_until(&self, policy: &Policy) -> Option<Time> {
        self.policies().find(|other| other.spec.enabled && self.can_block(policy, other.id))?;
        self.needs_members_until(policy)
    }

    /// Among themselves, target policies agree on a size instead.
    fn can_block(&self, policy: &Policy, asking: PolicyId) -> bool {
        policy.id != asking && !(policy.spec.rule.target().is_some() && self.tracks(asking))
    }

    /// It has an alarm, held or built in, that wants more members, or a target that needs all
    /// there are.
    fn needs_members_until(&self, policy: &Policy) -> Option<Time> {
        if policy.spec.rule.target().is_some() {
            let (size, until) = self.need(policy)?;
            return (size >= self.group.state.desired).then_some(until);
        }
        if policy.spec.sustain.is_none() && policy.memory.firing.is_empty() {
            return None;
        }
        let held = self.held_by(policy).map(|held| (held.hold.reading, held.until));
        let out = |reading| self.direction(policy, reading) == Some(Direction::Out);
        let alarms = held.chain(self.firing(policy)).filter(|(reading, _)| out(*reading));
        alarms.map(|(_, until)| until).max()
    }

    /// Counts a change of the policy against each alarm that it holds, so that many alarms
    /// together make no more changes than one.
    pub(super) fn spend_holds(&mut self, id: PolicyId) {
        for fingerprint in self.held_fingerprints(id) {
            self.revise(id, &fingerprint, |alarm, _| {
                if let Some(hold) = &mut alarm.hold {
                    hold.changes = hold.changes.saturating_add(1);
                }
            });
        }
    }

    fn held_fingerprints(&self, id: PolicyId) -> Vec<Fingerprint> {
        let held = self.policies.get(&id).into_iter().flat_map(|policy| self.held_by(policy));
        held.map(|held| held.fingerprint.clone()).collect()
    }

    /// The reading to decide a policy on, if one is pending or it holds an alarm with changes left.
    fn waiting(&self, policy: &Policy) -> Option<Reading> {
        if policy.spec.sustain.is_none() && policy.memory.pending.is_none() {
            return None;
        }
        let unspent = self.held_by(policy).filter(|held| self.changes_left(held) > 0);
        let pending = self.pending(policy).map(Pending::reading);
        let worst = policy.spec.rule.worst(unspent.map(|held| held.hold.reading).chain(pending))?;
        Some(as_heard(policy, worst))
    }

    fn changes_left(&self, held: &Held<'_>) -> u32 {
        let direction = self.direction(held.policy, held.hold.reading).unwrap_or(Direction::In);
        let cap = held.policy.spec.sustain.map_or(0, |sustain| sustain.cap(direction));
        cap.saturating_sub(held.hold.changes)
    }

    /// The way that an alarm pushes, limits aside.
    fn direction(&self, policy: &Policy, reading: Reading) -> Option<Direction> {
        let adjustment = pick(policy, reading).ok()?;
        let state = &self.group.state;
        // An exact size that the policy scaled out to is still its wish: letting another policy
        // undo it would make the two take turns.
        let reached = adjustment.method() == Method::Exact
            && state.run.is_some_and(|run| run.policy == policy.id);
        Direction::of(state.desired, adjustment.wanted(state.desired))
            .or(reached.then_some(Direction::Out))
    }

    fn held_by<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = Held<'a>> {
        let alarms =
            policy.spec.sustain.map(|_| self.alarms.range((policy.id, Fingerprint::new(""))..));
        let own = alarms.into_iter().flatten().take_while(|((id, _), _)| *id == policy.id);
        own.filter_map(|((_, fingerprint), alarm)| {
            let hold = alarm.held(&policy.spec, self.now)?;
            Some(Held { policy, fingerprint, hold, until: alarm.held_until(&policy.spec)? })
        })
    }
}
