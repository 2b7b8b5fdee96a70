//! One group, its policies and what they remember, while requests are decided in order.
//!
//! The store opens a ledger under the group's lock and writes back its [`Journal`]. Everything in
//! between is here, so a batch of requests behaves exactly as the same requests one at a time.

mod alerts;
mod edits;
mod evaluation;
mod held;
mod journal;
mod pending;
mod refired;
mod rewind;
mod schedule_move;
mod schedules;
mod settling;
mod targets;

use std::collections::BTreeMap;

use self::schedules::Timetable;
pub use self::{
    alerts::unrouted,
    held::{HeldAlarm, HeldAlarmId},
    journal::{Journal, Recorded},
};
use super::{
    Time,
    activity::Actor,
    cooldown::{LastChange, Stamp},
    decide::{Asker, decide},
    decision::{Decision, Reason, Subject, Wording},
    group::{Group, Growth, Run},
    id::PolicyId,
    known_alarm::KnownAlarm,
    limits::Direction,
    name::Name,
    notification::{DeliveryKey, Fingerprint, Reading},
    policy::Policy,
    request::{Ask, Request},
    seconds::Seconds,
    size::Size,
    target::Floor,
};

/// A key holds for one policy, or with `None` for the group's manual adjustments.
pub type ScopedKey = (Option<PolicyId>, DeliveryKey);

/// What the first delivery with a key did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt {
    pub at: Time,
    pub summary: String,
}

#[derive(Debug, Clone)]
pub struct Ledger {
    group: Group,
    policies: BTreeMap<PolicyId, Policy>,
    /// Every held alarm, and those that the requests at hand mention.
    alarms: BTreeMap<(PolicyId, Fingerprint), KnownAlarm>,
    /// The receipts for the keys of the requests at hand.
    receipts: BTreeMap<ScopedKey, Receipt>,
    timetable: Timetable,
    journal: Journal,
    wording: Wording,
    now: Time,
}

/// The policy that a request names does not exist, or no longer does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UnknownPolicy;

impl Ledger {
    pub fn open(group: Group, policies: impl IntoIterator<Item = Policy>, now: Time) -> Self {
        let mut ledger = Self {
            group,
            policies: policies.into_iter().map(|policy| (policy.id, policy)).collect(),
            alarms: BTreeMap::new(),
            receipts: BTreeMap::new(),
            timetable: Timetable::default(),
            journal: Journal::default(),
            wording: Wording::All,
            now,
        };
        ledger.advance_to(now);
        ledger
    }

    pub fn with_wording(self, wording: Wording) -> Self {
        Self { wording, ..self }
    }

    pub fn wording(&self) -> Wording {
        self.wording
    }

    pub fn recall_alarm(&mut self, policy: PolicyId, fingerprint: Fingerprint, alarm: KnownAlarm) {
        self.alarms.insert((policy, fingerprint), alarm);
    }

    pub fn recall_receipt(&mut self, key: ScopedKey, receipt: Receipt) {
        self.receipts.insert(key, receipt);
    }

    /// Sets the time, and with it the limits in force. A clock that steps back must not reorder
    /// the group's changes.
    pub fn advance_to(&mut self, now: Time) {
        let last_change = self.group.state.last_change.as_ref();
        self.now = last_change.map_or(now, |change| change.stamp.at.max(now));
        self.follow_schedules();
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn group(&self) -> &Group {
        &self.group
    }

    pub fn policies(&self) -> impl ExactSizeIterator<Item = &Policy> {
        self.policies.values()
    }

    pub fn policy(&self, name: &str) -> Option<&Policy> {
        self.policies().find(|policy| policy.name.as_str() == name)
    }

    /// Decides a request, with one decision for each policy that it reaches.
    pub fn handle(&mut self, request: &Request) -> Result<Vec<Recorded>, UnknownPolicy> {
        if !request.dry_run {
            return self.carry_out(request);
        }
        let rehearsed = self.clone().carry_out(request)?.into_iter();
        Ok(rehearsed.map(|recorded| Recorded { entry: None, ..recorded }).collect())
    }

    fn carry_out(&mut self, request: &Request) -> Result<Vec<Recorded>, UnknownPolicy> {
        match request.ask {
            Ask::Adjust { adjustment, honor_cooldown } => {
                let decision = self.repeat(None, request).unwrap_or_else(|| {
                    let asker = Asker::Operator { adjustment, honor_cooldown };
                    let ruling = decide(&self.group, asker, self.now);
                    let decision = ruling.explain(&self.group, asker, self.now);
                    self.enact(&decision, None);
                    decision
                });
                Ok(vec![self.answer(None, request, decision)])
            }
            Ask::Execute { ref policy, reading, honor_cooldown } => {
                let policy = self.policy(policy.as_str()).ok_or(UnknownPolicy)?.id;
                let decision = match self.repeat(Some(policy), request) {
                    Some(duplicate) => duplicate,
                    None if honor_cooldown => self.fire(policy, reading)?,
                    None => self.force(policy, reading)?,
                };
                Ok(vec![self.answer(Some(policy), request, decision)])
            }
            Ask::Notify { policy, ref alerts } => {
                Ok(vec![self.notify(policy, &alerts.iter().collect::<Vec<_>>(), request)?])
            }
            Ask::Route { ref alerts } => self.route(alerts, request),
            Ask::Wake => Ok([self.decide_refired()?, self.wake()?].concat()),
        }
    }

    /// Decides a policy at a reading, and makes the change if there is one.
    fn fire(&mut self, id: PolicyId, reading: Reading) -> Result<Decision, UnknownPolicy> {
        self.hear(id, reading);
        let decision = self.act(id, reading)?;
        // With `sustain`, it is the held alarm that is decided again, and a resolve calls that off.
        if self.policies.get(&id).is_some_and(|policy| policy.spec.sustain.is_none()) {
            self.defer(id, &decision, reading, None, self.wants_more_until(id));
        }
        Ok(decision)
    }

    /// As [`Self::fire`], for a reading that the policy has already heard.
    fn act(&mut self, id: PolicyId, reading: Reading) -> Result<Decision, UnknownPolicy> {
        let reserve = reading.value.and_then(|_| self.take_aim(id));
        let policy = self.policies.get(&id).ok_or(UnknownPolicy)?;
        let floor = self.floor_for(policy);
        let asker = self.asker(policy, reading, floor.as_ref());
        let ruling = decide(&self.group, asker, self.now);
        if ruling.verdict.is_err() && self.wording == Wording::Changes {
            return Ok(ruling.outline(&self.group, asker, self.now));
        }
        let mut decision = ruling.explain(&self.group, asker, self.now);
        if ruling.adjustment.is_some() {
            decision.message.extend(self.explain_carriers(policy));
            decision.message.extend(reserve.map(|reserve| reserve.to_string()));
        }
        if let Ok(change) = ruling.verdict {
            let run = change.tops_up.unwrap_or(Run { policy: id, from: self.group.state.desired });
            self.enact(&decision, Some(run));
            if let Some(policy) = self.policies.get_mut(&id) {
                policy.last_change.clone_from(&self.group.state.last_change);
            }
            self.journal.policies.insert(id);
            self.spend_holds(id);
        }
        Ok(decision)
    }

    /// Fires a policy as if no cooldown held it. Its change still starts them.
    fn force(&mut self, id: PolicyId, reading: Reading) -> Result<Decision, UnknownPolicy> {
        let spec = &mut self.policies.get_mut(&id).ok_or(UnknownPolicy)?.spec;
        let paced = spec.clone();
        (spec.cooldown, spec.honor_group_cooldown) = (Seconds::ZERO, false);
        let decision = self.fire(id, reading);
        self.policies.entry(id).and_modify(|policy| policy.spec = paced);
        decision
    }

    fn asker<'a>(
        &'a self,
        policy: &'a Policy,
        reading: Reading,
        floor: Option<&'a (Size, Floor)>,
    ) -> Asker<'a> {
        let scale_out_firing = self.scale_out_firing(policy.id).map(|(other, _)| &other.name);
        let floor = floor.map(|(size, why)| (*size, why));
        Asker::Policy { policy, reading, scale_out_firing, floor }
    }

    /// The only place where the desired capacity changes. Any other decision stamps nothing.
    fn enact(&mut self, decision: &Decision, run: Option<Run>) {
        let Some(Subject { from, to, .. }) = decision.subject else { return };
        let Some(direction) = Direction::of(from, to) else { return };
        // A newer change settles the one that it supersedes.
        self.settle();
        let driven = self.group.is_driven();
        let ready = self.group.status.observed.map(|observed| observed.ready);
        let stamp = Stamp { at: self.now, direction, settled_at: (!driven).then_some(self.now) };
        let state = &mut self.group.state;
        state.desired = to;
        state.changes += 1;
        state.last_change =
            Some(LastChange { stamp, cause: decision.cause.clone().unwrap_or_default() });
        state.run = run.filter(|_| direction == Direction::Out);
        if direction == Direction::Out {
            state.last_scale_out = Some(stamp);
            state.growth =
                state.growth.or(driven.then_some(Growth::new(from, to, ready, self.now)));
            self.note_scale_out(to);
        }
        self.outdate_readings();
        self.journal.nudge = true;
        self.journal.group = true;
    }

    /// The answer to a request whose key has been seen before.
    fn repeat(&self, policy: Option<PolicyId>, request: &Request) -> Option<Decision> {
        let first = request.keys.iter().find_map(|key| self.receipts.get(&(policy, *key)))?;
        let ago = Seconds::since(first.at, self.now);
        let message = format!("this repeats a delivery of {ago} ago, which was {}", first.summary);
        Some(self.unchanged(policy, Reason::Duplicate, message))
    }

    /// Records a decision, and keeps its receipt under each of the request's new keys.
    fn answer(
        &mut self,
        policy: Option<PolicyId>,
        request: &Request,
        decision: Decision,
    ) -> Recorded {
        for key in &request.keys {
            self.receipts.entry((policy, *key)).or_insert_with(|| {
                self.journal.receipts.insert((policy, *key));
                let summary = format!("{}: {}", decision.outcome(), decision.message);
                Receipt { at: self.now, summary }
            });
        }
        self.record(decision, request.actor.clone())
    }

    fn record(&mut self, decision: Decision, actor: Actor) -> Recorded {
        self.journal.record(decision, actor, self.group.state.changes)
    }

    /// A decision that leaves the size as it is.
    fn unchanged(&self, policy: Option<PolicyId>, reason: Reason, message: String) -> Decision {
        let subject = self.subject(self.group.state.desired);
        Decision {
            policy: self.name_of(policy),
            ..Decision::new(reason, message, subject.into(), self.now)
        }
    }

    fn subject(&self, to: Size) -> Subject {
        Subject { group: self.group.name.clone(), from: self.group.state.desired, to }
    }

    fn name_of(&self, policy: Option<PolicyId>) -> Option<Name> {
        Some(self.policies.get(&policy?)?.name.clone())
    }
}
