//! What the history says of all groups, and of none.

use std::collections::BTreeMap;

use super::{Findings, Topic, counted, past::total};
use crate::{
    cli::output::time,
    domain::decision::{Outcome, Reason},
    wire::Activity,
};

/// A line for each group that did not get what was asked for, with the reasons.
pub fn by_group(findings: &mut Findings, entries: &[Activity]) {
    let routine = [Reason::NoChange, Reason::Resolved, Reason::Duplicate];
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for entry @ Activity { decision, .. } in entries {
        let is_news = decision.outcome != Outcome::Applied
            && !routine.iter().any(|reason| decision.reason == *reason);
        if let Some(group) = decision.group.as_ref().filter(|_| is_news) {
            groups.entry(group).or_default().entry(&decision.reason).or_default().push(entry);
        }
    }
    for (group, reasons) in groups {
        let reasons = reasons.iter().map(|(reason, alike)| format!("{reason} ({})", total(alike)));
        let reasons = reasons.collect::<Vec<_>>().join(", ");
        findings.add(Topic::Unchanged, format!("{group}: {reasons}"));
    }
}

/// An alert with a mistyped label is in no group's history, and may have been meant for this one.
pub fn strays(findings: &mut Findings, entries: &[Activity], is_cut: bool) {
    let strays: Vec<_> = entries.iter().filter(|entry| entry.decision.group.is_none()).collect();
    if let Some(Activity { last_at, decision, .. }) = strays.last() {
        let (times, at) = (counted(total(&strays), "time"), time(*last_at));
        findings.add(Topic::Unrouted, format!("{times}, last at {at}: {}", decision.message));
    }
    if is_cut {
        findings.add(Topic::Unrouted, "Only the newest entries were searched; narrow the period.");
    }
}
