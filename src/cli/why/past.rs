//! What the history says of a group.

use std::collections::BTreeMap;

use super::{Findings, Topic, counted};
use crate::{
    cli::output::time,
    domain::{
        Time,
        decision::{Outcome, Reason},
    },
    wire::{Activity, Decision, Group},
};

const MOST_CHANGES: usize = 20;

pub fn size_at(findings: &mut Findings, group: &Group, at: Time, change: Option<&Activity>) {
    let (name, at) = (&group.name, time(at));
    let then = match change.and_then(|change| change.decision.to) {
        Some(size) => format!("At {at}, {name} was set to {}.", counted(size, "member")),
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

fn changes_and_others(entries: &[Activity]) -> (Vec<&Activity>, Vec<&Activity>) {
    entries.iter().partition(|entry| entry.decision.outcome == Outcome::Applied)
}

pub fn count(findings: &mut Findings, period: &str, entries: &[Activity], is_cut: bool) {
    let (changes, others) = changes_and_others(entries);
    let story = if entries.is_empty() {
        "the history has no decision. It has nothing of a sender with a wrong secret or \
         address, and nothing older than the server's --history-retention"
            .to_owned()
    } else {
        let (made, unmade) =
            (counted(changes.len(), "change"), counted(total(&others), "decision"));
        format!("the history has {made}, and {unmade} that changed nothing")
    };
    let cut = if is_cut { " That counts only the newest entries; narrow the period." } else { "" };
    findings.add(Topic::Period, format!("{period}, {story}.{cut}"));
}

/// `entries` run from old to new.
pub fn sum_up(findings: &mut Findings, entries: &[Activity]) {
    let (changes, others) = changes_and_others(entries);
    let hidden = changes.len().saturating_sub(MOST_CHANGES);
    if hidden > 0 {
        let earlier = counted(hidden, "earlier change");
        findings.add(Topic::Change, format!("{earlier}, which `tidegate history` lists"));
    }
    for Activity { last_at, decision, actor, .. } in changes.into_iter().skip(hidden) {
        findings.add(Topic::Change, format!("{}: {} [{actor}]", time(*last_at), decision.message));
    }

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
        let (outcome, reason, times) = (decision.outcome, &decision.reason, counted(count, "time"));
        let text = format!(
            "{outcome} {times} ({reason}), last at {}: {}",
            time(*last_at),
            decision.message
        );
        findings.add(Topic::Unchanged, text);
    }
}
