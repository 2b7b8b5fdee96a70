//! Those who deal with single members: workers with jobs, a handler of hooks, and an operator who
//! removes and quarantines. They know only what the API would show them, and what they did
//! themselves. The invariants about them are here too.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};
use tidegate::domain::{
    group::{Hook, HookResult},
    reconcile::{
        driver::ObservedMember,
        member::{Member, MemberState, Refusal},
    },
    scaling::decision::Reason,
};

use super::{
    Millis,
    faults::Fault,
    provider::{Health, Provider},
    scenario::Rng,
    world::World,
};

const HOOK_TIMEOUT: Millis = 40_000;

#[derive(Debug, Clone, Copy)]
pub struct Rules {
    busy_timeout: Millis,
    /// With its `on_timeout`.
    before_ready: Option<HookResult>,
    before_delete: bool,
}

impl Rules {
    pub fn pick(rng: &mut Rng, by_count: bool) -> Self {
        let on_timeout = *[HookResult::Continue, HookResult::Abandon].choose(rng).unwrap();
        Self {
            busy_timeout: *[25_000, 120_000].choose(rng).unwrap(),
            before_ready: (rng.random_ratio(1, 4) && !by_count).then_some(on_timeout),
            before_delete: rng.random_ratio(1, 4) && !by_count,
        }
    }

    pub fn add_to(self, group: &mut Value) {
        let timeout = HOOK_TIMEOUT / 1000;
        group["busy_timeout"] = json!(self.busy_timeout / 1000);
        group["hooks"] = json!({
            "before_ready": self.before_ready.map(|it| json!({"timeout": timeout, "on_timeout": it})),
            "before_delete": self.before_delete.then(|| json!({ "timeout": timeout })),
        });
    }
}

#[derive(Default)]
pub struct Care {
    /// By the machine's id.
    records: BTreeMap<u32, Record>,
    /// The numbers of the members in quarantine, and the most that there have been.
    quarantined: BTreeSet<u32>,
    pub most_quarantined: usize,
    /// Until when the handler of hooks is not itself, and how.
    handler: Option<(Handler, Millis)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Handler {
    Silent,
    OnlyHeartbeats,
    Abandons,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are facts that combine freely")]
struct Record {
    /// When its job ends, if it has said that it has one.
    declared_until: Option<Millis>,
    /// When the job ends that a listing has shown.
    listed_until: Millis,
    /// When it was last seen not to be leaving.
    staying_at: Millis,
    /// When each hook was last seen not to have begun, or last had a heartbeat.
    renewed_at: BTreeMap<Hook, Millis>,
    completed: BTreeSet<Hook>,
    was_unexpected: bool,
    has_had_traffic: bool,
    is_removed: bool,
    is_forced: bool,
    is_told_to_stop: bool,
}

impl Care {
    pub fn listed(&mut self, listing: &[ObservedMember], provider: &Provider) {
        for machine in provider.machines.values().filter(|it| it.busy_until > 0) {
            let address = Some(machine.id.to_string());
            if listing.iter().any(|member| member.busy && member.address == address) {
                self.records.entry(machine.id).or_default().listed_until = machine.busy_until;
            }
        }
    }
}

impl World {
    pub fn strike_member(&mut self, fault: Fault, victim: Option<u32>, until: Millis) {
        let long = until + self.rng.random_range(0..60_000);
        if fault == Fault::HandlerMisbehaves {
            let kinds = [Handler::Silent, Handler::OnlyHeartbeats, Handler::Abandons];
            self.care.handler = Some((*kinds.choose(&mut self.rng).unwrap(), long));
        }
        let Some(number) = victim else { return };
        let id = self.provider.machines[&number].id;
        let is_hands_off = self.group.spec.provisioning.hands_off;
        match fault {
            Fault::ListedJob => {
                let machine = self.provider.machines.get_mut(&number).unwrap();
                machine.busy_until = machine.busy_until.max(long);
            }
            Fault::DeclaredJob => {
                // As the manual says, a worker takes a job only while it is ready.
                let is_ready =
                    |it: &Member| it.view(&self.group, self.clock()).state == MemberState::Ready;
                if self.state.members.get(&number).is_some_and(is_ready)
                    && self.act(number, |member| member.set_busy(true))
                {
                    self.record(id).declared_until = Some(long);
                }
            }
            Fault::Remove if !is_hands_off => self.remove(number, id),
            Fault::Quarantine if self.care.quarantined.contains(&number) => self.give_back(number),
            Fault::Quarantine if !is_hands_off => self.quarantine(number),
            _ => {}
        }
    }

    fn remove(&mut self, number: u32, id: u32) {
        let (force, size) = (self.rng.random_ratio(1, 4), self.group.state.desired.get());
        let counts = self.state.members.get(&number).is_some_and(Member::is_staying);
        if !self.act(number, |member| member.remove(force)) {
            return;
        }
        self.care.quarantined.remove(&number);
        let record = self.record(id);
        (record.is_removed, record.is_forced) = (true, record.is_forced || force);
        if counts && size > self.group.limits().min().get() && self.rng.random() {
            self.patch(&json!({ "desired_capacity": size - 1 }));
        }
    }

    fn quarantine(&mut self, number: u32) {
        let has_room = self.care.quarantined.len() < self.scenario.max_size as usize;
        if has_room && self.act(number, |member| member.set_quarantined(true)) {
            let care = &mut self.care;
            care.quarantined.insert(number);
            care.most_quarantined = care.most_quarantined.max(care.quarantined.len());
            self.provider.machines.get_mut(&number).unwrap().is_set_aside = true;
        }
    }

    fn give_back(&mut self, number: u32) {
        if !self.act(number, |member| member.set_quarantined(false)) {
            assert!(self.act(number, |member| member.remove(false)), "it was forgotten");
        }
        self.care.quarantined.remove(&number);
        self.provider.machines.entry(number).and_modify(|it| it.is_set_aside = false);
        // There is now one member too many.
        self.checker.resized(1, 0);
    }

    /// Says whether there were any.
    pub fn empty_quarantine(&mut self) -> bool {
        let all = self.care.quarantined.clone();
        for number in &all {
            self.give_back(*number);
        }
        !all.is_empty()
    }

    /// Workers finish their jobs, and the handler does its work.
    pub fn tend(&mut self) {
        let machines = self.provider.machines.iter().map(|(number, it)| (*number, it.id));
        for (number, id) in machines.collect::<Vec<_>>() {
            let (now, Some(member)) = (self.now, self.state.members.get(&number)) else { continue };
            let is_staying = member.leaving.is_none();
            let waits = [Hook::BeforeReady, Hook::BeforeDelete].map(|it| (it, member.hook(it)));
            let record = self.care.records.entry(id).or_default();
            record.was_unexpected |= member.is_unexpected();
            record.staying_at = if is_staying { now } else { record.staying_at };
            record
                .renewed_at
                .extend(waits.iter().filter(|it| it.1.is_none()).map(|it| (it.0, now)));
            let has_finished = record.declared_until.take_if(|until| *until <= now).is_some();
            let hook = if is_staying { Hook::BeforeReady } else { Hook::BeforeDelete };
            if member.wait(hook).is_some() {
                self.handle(hook, number, id);
            }
            if has_finished {
                self.act(number, |member| member.set_busy(false));
            }
        }
    }

    fn handle(&mut self, hook: Hook, number: u32, id: u32) {
        let (now, clock) = (self.now, self.clock());
        let result = match self.care.handler.filter(|(_, until)| now < *until) {
            Some((Handler::Silent, _)) => return,
            Some((Handler::OnlyHeartbeats, _)) => {
                self.state.members.get_mut(&number).unwrap().heartbeat(hook, clock).unwrap();
                self.record(id).renewed_at.insert(hook, now);
                return;
            }
            Some((Handler::Abandons, _)) => HookResult::Abandon,
            None => HookResult::Continue,
        };
        assert!(self.act(number, |member| member.complete_hook(hook, result, clock)));
        if result == HookResult::Continue || hook == Hook::BeforeDelete {
            self.record(id).completed.insert(hook);
        }
    }

    /// Whether a machine has been let into service, as far as its hook goes.
    pub fn is_admitted(&self, id: u32) -> bool {
        match self.scenario.rules.before_ready {
            None => true,
            Some(on_timeout) => self.care.records.get(&id).is_some_and(|record| {
                record.completed.contains(&Hook::BeforeReady)
                    || ((on_timeout == HookResult::Continue || record.was_unexpected)
                        && self.has_timed_out(record, Hook::BeforeReady))
            }),
        }
    }

    /// No member gets traffic before its hook, or in quarantine.
    pub fn check_planned_list(&mut self, list: &[ObservedMember]) {
        for member in list {
            let number = self.group.member_number(&member.name).unwrap();
            assert!(!self.care.quarantined.contains(&number), "a quarantined member got traffic");
            let id = member.address.as_ref().unwrap().parse().unwrap();
            if self.provider.machines.get(&number).is_some_and(|machine| machine.id == id) {
                assert!(self.is_admitted(id), "a member got traffic before its hook");
                self.record(id).has_had_traffic = true;
            }
        }
    }

    /// No member is deleted in quarantine, in a job or before its hook, unless its time is up. And
    /// the history tells of a job that is cut short.
    pub fn check_planned_delete(&mut self, number: u32) {
        assert!(!self.care.quarantined.contains(&number), "a quarantined member was deleted");
        let Some(id) = self.provider.machines.get(&number).map(|it| it.id) else { return };
        let was_told = std::mem::replace(&mut self.record(id).is_told_to_stop, true);
        let (record, rules) = (&self.care.records[&id], self.scenario.rules);
        if record.is_removed
            || (rules.before_ready.is_some() && !record.completed.contains(&Hook::BeforeReady))
        {
            self.checker.excuse(id);
        }
        if was_told || record.is_forced {
            return;
        }
        if rules.before_delete && record.has_had_traffic {
            let is_over = record.completed.contains(&Hook::BeforeDelete)
                || self.has_timed_out(record, Hook::BeforeDelete);
            assert!(is_over, "a member was deleted before its hook");
        }
        let job_ends = record.declared_until.unwrap_or_default().max(record.listed_until);
        if self.now < job_ends && !self.checker.is_accused(id) {
            let is_late = record.staying_at + rules.busy_timeout <= self.now + self.checker.slack();
            assert!(is_late, "a member was deleted in the middle of a job");
            // A member that has finished has no job to lose, whatever it said last.
            let is_told = self.reasons.contains(&Reason::MemberForced)
                || self.provider.machines[&number].health == Health::Finished;
            assert!(is_told, "the history hides a lost job");
        }
    }

    fn has_timed_out(&self, record: &Record, hook: Hook) -> bool {
        let since = record.renewed_at.get(&hook).copied().unwrap_or_default();
        since + HOOK_TIMEOUT <= self.now + self.checker.slack()
    }

    /// Edits a member as the API would, and says whether that was allowed.
    fn act(
        &mut self,
        number: u32,
        action: impl FnOnce(&mut Member) -> Result<(), Refusal>,
    ) -> bool {
        let result = self.state.members.get_mut(&number).map(action);
        self.log.add(self.now, format_args!("edit of {number}: {result:?}"));
        (self.settled_on, self.round_due, self.state.idle_rounds) = (None, self.now, 0);
        result == Some(Ok(()))
    }

    fn record(&mut self, id: u32) -> &mut Record {
        self.care.records.entry(id).or_default()
    }
}
