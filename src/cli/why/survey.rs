//! What the history says of all groups, and of none.

use std::collections::BTreeMap;

use super::{
    Findings, Topic,
    past::{is_of_incident, is_of_rollout, is_routine_for_a_member, total},
};
use crate::{
    cli::output::time,
    domain::{
        scaling::decision::{Outcome, Reason},
        value::words,
    },
    wire::Activity,
};

/// A line for each group where something went wrong, and for each that did not get what was asked
/// for, with the reasons.
pub fn by_group(findings: &mut Findings, entries: &[Activity]) {
    let routine = [Reason::NoChange, Reason::Resolved, Reason::Duplicate, Reason::MemberFinished];
    let updates = entries.iter().filter(|Activity { decision, .. }| {
        decision.outcome != Outcome::Applied && !routine.iter().any(|it| decision.reason == *it)
    });
    let updates = updates.filter(|entry| !is_routine_for_a_member(entry));
    let (incidents, mut refusals): (Vec<_>, Vec<_>) =
        updates.partition(|entry| is_of_incident(entry));
    // A rollout's steps leave the size alone, but nothing was refused.
    refusals.retain(|entry| !is_of_rollout(entry));
    count_reasons(findings, Topic::Failure, incidents);
    count_reasons(findings, Topic::Unchanged, refusals);
}

fn count_reasons(findings: &mut Findings, topic: Topic, entries: Vec<&Activity>) {
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for entry @ Activity { decision, .. } in entries {
        if let Some(group) = &decision.group {
            groups.entry(group).or_default().entry(&decision.reason).or_default().push(entry);
        }
    }
    for (group, reasons) in groups {
        let reasons = reasons.iter().map(|(reason, alike)| format!("{reason} ({})", total(alike)));
        findings.add(topic, format!("{group}: {}", reasons.collect::<Vec<_>>().join(", ")));
    }
}

/// An alert with a mistyped label is in no group's history, and may have been meant for this one.
pub fn unrouted(findings: &mut Findings, entries: &[Activity], is_cut: bool) {
    let unrouted: Vec<_> = entries.iter().filter(|entry| entry.decision.group.is_none()).collect();
    if let Some(Activity { last_at, decision, .. }) = unrouted.last() {
        let (times, at) = (words::count(total(&unrouted), "time"), time(*last_at));
        findings.add(Topic::Unrouted, format!("{times}, last at {at}: {}", decision.message));
    }
    if is_cut {
        findings.add(Topic::Unrouted, "Only the newest entries were searched; narrow the period.");
    }
}
