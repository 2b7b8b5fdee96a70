//! Reads the history against what the clients were told. It shares no rule with the server.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use chrono::TimeDelta;
use tidegate::{
    domain::scaling::decision::{Outcome, Reason},
    wire::Decision,
};

use super::evidence::{Edit, Evidence, Rules, Story, Time};

/// A frozen replica keeps a lock for 3 s, or 8 s if its edits are queued for it. The rest is
/// room for a busy machine.
pub const LONGEST_WAIT: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    /// An answer is not in the history as it was given.
    Lost,
    /// One alarm made two changes.
    Twice,
    /// A change that nobody asked for, or whose alarm was told otherwise.
    Unasked,
    BrokenChain,
    InCooldown,
    OutOfLimits,
    /// A group vanished, or outlived its deletion.
    WrongEnd,
    Blocked,
}

/// The first example of each kind of breach.
pub type Findings = BTreeMap<Breach, String>;

pub fn check(evidence: &Evidence) -> Findings {
    let mut findings = Findings::new();
    for (name, story) in &evidence.groups {
        let decisions = story.history.iter().map(|activity| &activity.decision);
        let changes = decisions.filter(|it| it.outcome == Outcome::Applied).collect();
        let mut case = Case { name, story, changes, findings: &mut findings };
        case.answers();
        case.alarms();
        case.chain();
        case.rules();
        case.end();
    }
    if let Some(wait) = evidence.waits.iter().find(|wait| **wait > LONGEST_WAIT) {
        findings.insert(Breach::Blocked, format!("a group waited {wait:?}"));
    }
    findings
}

struct Case<'a> {
    name: &'a str,
    story: &'a Story,
    changes: Vec<&'a Decision>,
    findings: &'a mut Findings,
}

impl Case<'_> {
    fn require(&mut self, holds: bool, breach: Breach, example: impl std::fmt::Debug) {
        if !holds {
            self.findings.entry(breach).or_insert_with(|| format!("{}: {example:?}", self.name));
        }
    }

    /// Every answer is in the history: a change as it was told, the rest in a row's count.
    fn answers(&mut self) {
        let rows: HashMap<_, _> = self.story.history.iter().map(|row| (row.id, row)).collect();
        let mut counts = HashMap::new();
        for told in self.story.alarms.values().flatten() {
            let count = counts.entry(told.activity_id).and_modify(|it| *it += 1).or_insert(1);
            let change = |it: &Decision| (it.from, it.to, it.value, it.at);
            let kept = rows.get(&told.activity_id.unwrap()).is_some_and(|row| {
                row.decision.reason == told.reason
                    && row.count >= *count
                    && (told.outcome != Outcome::Applied || change(&row.decision) == change(told))
            });
            self.require(kept, Breach::Lost, told);
        }
        for &sighting in &self.story.sightings {
            let kept = self.changes.iter().any(|change| (to(change), change.at) == sighting);
            self.require(kept, Breach::Lost, sighting);
        }
    }

    /// However often an alarm was sent, it made one change or none, and was told which.
    fn alarms(&mut self) {
        let mut applied = HashMap::new();
        for change in self.changes.clone().into_iter().filter(|change| change.policy.is_some()) {
            let value: u32 = change.value.unwrap().get().to_string().parse().unwrap();
            self.require(applied.insert(value, change).is_none(), Breach::Twice, change);
            let told = self.story.alarms.get(&value);
            let asked = told.is_some_and(|told| told.as_ref().is_none_or(says_applied));
            self.require(asked, Breach::Unasked, (change, told));
        }
        for (value, told) in &self.story.alarms {
            let promised = told.as_ref().is_some_and(says_applied);
            self.require(!promised || applied.contains_key(value), Breach::Lost, told);
        }
    }

    fn chain(&mut self) {
        let mut size = 0;
        for change in self.changes.clone() {
            self.require(change.from.unwrap().get() == size, Breach::BrokenChain, (size, change));
            size = to(change);
        }
        let end = self.story.end;
        self.require(end.is_none_or(|(_, end)| end == size), Breach::BrokenChain, (size, end));
    }

    /// Limits hold for every change, and both cooldowns for those that a policy made.
    fn rules(&mut self) {
        let (mut last, mut last_by_policy) = (None, HashMap::new());
        for change in self.changes.clone() {
            let within = |rules: &Rules| (rules.min_size..=rules.max_size).contains(&to(change));
            let possible: Vec<_> = in_force(self.story, change.at).filter(within).collect();
            self.require(!possible.is_empty(), Breach::OutOfLimits, change);

            if let Some(policy) = &change.policy {
                let passed = |since: Option<Time>, seconds: u32| {
                    since
                        .is_none_or(|since| change.at - since >= TimeDelta::seconds(seconds.into()))
                };
                let own = self.story.policy_cooldowns[policy.as_str()];
                let cool = passed(last_by_policy.insert(policy, change.at), own)
                    && in_force(self.story, change.at).any(|rules| passed(last, rules.cooldown));
                self.require(cool, Breach::InCooldown, (last, change));
            }
            last = Some(change.at);
        }
    }

    fn end(&mut self) {
        let Story { edits, deletion, end, history, .. } = self.story;
        let deleted = deletion.and_then(|call| call.answered);
        if let Some((rules, _)) = end {
            self.require(deleted.is_none(), Breach::WrongEnd, deletion);
            let kept = in_force(self.story, Time::MAX_UTC).any(|possible| possible == *rules);
            self.require(kept, Breach::Lost, (rules, edits.last()));
        } else {
            let explained = deletion.is_some() || edits[0].call.answered.is_none();
            self.require(explained, Breach::WrongEnd, "it is gone");
        }
        let late = history.iter().find(|row| deleted.is_some_and(|deleted| row.last_at > deleted));
        self.require(late.is_none(), Breach::WrongEnd, late);
    }
}

/// The rules that can have held at a time: those sent by then, and not surely replaced by then.
fn in_force(story: &Story, time: Time) -> impl Iterator<Item = Rules> {
    let calls = story.edits.iter().map(|edit| edit.call);
    let latest = calls.filter(|call| call.answered_before(time)).map(|call| call.sent).max();
    let possible = move |edit: &&Edit| {
        edit.call.sent <= time && latest.is_none_or(|sent| !edit.call.answered_before(sent))
    };
    story.edits.iter().filter(possible).map(|edit| edit.rules)
}

pub fn says_applied(told: &Decision) -> bool {
    told.outcome == Outcome::Applied
        || told.reason == Reason::Duplicate && told.message.contains("which was applied")
}

fn to(change: &Decision) -> u32 {
    change.to.unwrap().get()
}
