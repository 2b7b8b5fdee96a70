//! What the history says of a group.

use std::collections::BTreeMap;

use super::{Findings, Topic};
use crate::{
    cli::output::time,
    domain::{
        Time,
        scaling::decision::{Outcome, Reason},
        value::words,
    },
    wire::{Activity, AuditEntry, Decision, Group},
};

/// How many changes, how many edits and how many failures get a line of their own.
pub const MOST_LINES: usize = 20;

pub fn size_at(findings: &mut Findings, group: &Group, at: Time, change: Option<&Activity>) {
    let (name, at) = (&group.name, time(at));
    let then = match change.and_then(|change| change.decision.to) {
        Some(size) => format!("At {at}, {name} was set to {}.", words::count(size, "member")),
        None => format!("The history has no change of {name} before {at}."),
    };
    findings.add(Topic::Size, format!("{then} It is now set to {}.", group.desired_capacity));
    if let Some(change) = change {
        last_change(findings, change);
    }
}

pub fn last_change(findings: &mut Findings, change: &Activity) {
    let Activity { actor, decision, last_at, .. } = change;
    let text =
        format!("It got that size at {}, from {actor}: {}.", time(*last_at), decision.message);
    findings.add(Topic::LastChange, text);
}

/// How many decisions the entries stand for.
pub fn total(entries: &[&Activity]) -> i64 {
    entries.iter().fold(0, |sum, it| sum.saturating_add(it.count))
}

/// The history split by subject, each part from old to new.
#[derive(Default)]
struct Parts<'a> {
    changes: Vec<&'a Activity>,
    /// What went wrong with members and drivers, and how that ended.
    incidents: Vec<&'a Activity>,
    rollouts: Vec<&'a Activity>,
    others: Vec<&'a Activity>,
}

impl<'a> Parts<'a> {
    fn of(entries: &'a [Activity]) -> Self {
        let mut parts = Self::default();
        for entry in entries.iter().filter(|it| !is_routine_for_a_member(it)) {
            let part = match entry.decision.outcome {
                Outcome::Applied => &mut parts.changes,
                _ if is_of_incident(entry) => &mut parts.incidents,
                _ if is_of_rollout(entry) => &mut parts.rollouts,
                _ => &mut parts.others,
            };
            part.push(entry);
        }
        parts
    }
}

pub fn is_of_incident(Activity { decision, .. }: &Activity) -> bool {
    let endings = [Reason::MemberRecovered, Reason::TrialReady, Reason::MassFailureEnded];
    decision.outcome == Outcome::Failed || endings.iter().any(|it| decision.reason == *it)
}

/// The audit trail tells what operators did to members, and a hook that works needs no telling.
pub fn is_routine_for_a_member(entry: &Activity) -> bool {
    let edits = [Reason::MemberRemoved, Reason::MemberQuarantined, Reason::MemberReturned];
    let hooks = [Reason::MemberWaiting, Reason::HookCompleted];
    edits.iter().chain(&hooks).any(|it| entry.decision.reason == *it)
}

pub fn is_of_rollout(entry: &Activity) -> bool {
    Reason::OF_ROLLOUTS.iter().any(|it| entry.decision.reason == *it)
}

pub fn count(findings: &mut Findings, period: &str, entries: &[Activity], is_cut: bool) {
    let Parts { changes, mut incidents, others, .. } = Parts::of(entries);
    let summary = if entries.is_empty() {
        "the history has no decision. It has nothing of a sender with a wrong secret or \
         address, and nothing older than the server's --history-retention"
            .to_owned()
    } else {
        let (made, unmade) =
            (words::count(changes.len(), "change"), words::count(total(&others), "decision"));
        incidents.retain(|entry| entry.decision.outcome == Outcome::Failed);
        let failed = match total(&incidents) {
            0 => String::new(),
            failures => format!(" {},", words::count(failures, "failure")),
        };
        format!("the history has {made},{failed} and {unmade} that changed nothing")
    };
    let cut = if is_cut { " That counts only the newest entries; narrow the period." } else { "" };
    findings.add(Topic::Period, format!("{period}, {summary}.{cut}"));
}

/// `entries` and `edits` run from old to new.
pub fn sum_up(findings: &mut Findings, entries: &[Activity], edits: &[AuditEntry]) {
    let Parts { changes, incidents, rollouts, others } = Parts::of(entries);
    // An edit has the time of the change that it causes, and stays before it.
    let mut lines = edit_lines(findings, edits);
    lines.extend(entry_lines(findings, Topic::Change, "earlier change", &changes));
    lines.extend(entry_lines(findings, Topic::Change, "earlier rollout step", &rollouts));
    lines.sort_by_key(|(at, ..)| *at);
    add_lines(findings, lines);
    let failures = entry_lines(findings, Topic::Failure, "earlier row", &incidents);
    add_lines(findings, failures);

    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for entry in others {
        let Decision { reason, policy, from, .. } = &entry.decision;
        // Idling at the minimum must not hide having been at the maximum.
        let limit = from.filter(|_| *reason == Reason::AtLimit);
        alike.entry((reason, policy, limit)).or_default().push(entry);
    }
    let mut stories: Vec<_> =
        alike.values().filter_map(|it| Some((*it.last()?, total(it)))).collect();
    stories.sort_by_key(|(latest, _)| latest.last_at);
    for (Activity { last_at, decision, .. }, count) in stories {
        let (reason, times) = (&decision.reason, words::count(count, "time"));
        // A steady group has these all day, and "refused" would read as a fault.
        let outcome = if *reason == Reason::NoChange || *reason == Reason::NoValue {
            "kept the size".to_owned()
        } else {
            decision.outcome.to_string()
        };
        let text = format!(
            "{outcome} {times} ({reason}), last at {}: {}",
            time(*last_at),
            decision.message
        );
        findings.add(Topic::Unchanged, text);
    }
}

type Line = (Time, Topic, String);

fn add_lines(findings: &mut Findings, lines: Vec<Line>) {
    for (at, topic, text) in lines {
        findings.add(topic, format!("{}: {text}", time(at)));
    }
}

/// Lines for the newest entries. A finding tells of the rest.
fn entry_lines(
    findings: &mut Findings,
    topic: Topic,
    noun: &str,
    entries: &[&Activity],
) -> Vec<Line> {
    let hidden = entries.len().saturating_sub(MOST_LINES);
    if hidden > 0 {
        findings
            .add(topic, format!("{}, which `tidegate history` lists", words::count(hidden, noun)));
    }
    let line = |Activity { last_at, decision, actor, count, .. }: &Activity| {
        let repeats = if *count > 1 { format!(", {count} times") } else { String::new() };
        (*last_at, topic, format!("{} [{actor}{repeats}]", decision.message))
    };
    entries.iter().copied().skip(hidden).map(line).collect()
}

/// The same for edits.
fn edit_lines(findings: &mut Findings, edits: &[AuditEntry]) -> Vec<Line> {
    let hidden = edits.len().saturating_sub(MOST_LINES);
    if hidden > 0 {
        findings.add(Topic::Edit, "earlier edits, which `tidegate audit` lists");
    }
    let line = |edit: &AuditEntry| {
        (edit.at, Topic::Edit, format!("{} [{} via {}]", edit.sentence(), edit.actor, edit.via))
    };
    edits.iter().skip(hidden).map(line).collect()
}
