//! What built-in alarms did in a period. One that never fired leaves nothing in the history.

use std::{collections::BTreeSet, ops::Range};

use super::{Findings, Topic};
use crate::{
    cli::{client::Client, output::time},
    domain::{
        Time,
        alerting::alarm::AlarmState,
        value::{name::Name, page::MAX_LIMIT, words},
    },
    wire::{Alarm, Transition},
};

const MOST_CHANGES: usize = 10;

/// The states of each alarm that acts on the group today.
pub async fn during(
    client: &Client,
    findings: &mut Findings,
    group: &Name,
    period: Range<Time>,
) -> anyhow::Result<()> {
    let alarms: Vec<Alarm> = client.items(&["alarms"]).await?;
    for alarm in alarms.iter().filter(|it| it.actions.iter().any(|action| action.group == *group)) {
        let path = ["alarms", alarm.name.as_str(), "transitions"];
        let far_enough = |found: &[Transition]| found.last().is_some_and(|it| it.at < period.start);
        let changes = client.items_until(&path, [("limit", MAX_LIMIT)], far_enough).await?;
        for line in state_lines(alarm, &changes, &period) {
            findings.add(Topic::Alarm, format!("Alarm {} {line}", alarm.name));
        }
    }
    Ok(())
}

/// `changes` run from new to old.
fn state_lines(alarm: &Alarm, changes: &[Transition], period: &Range<Time>) -> Vec<String> {
    let mut lines = vec![opening(alarm, changes, period.start)];
    let within: Vec<_> = changes.iter().rev().filter(|it| period.contains(&it.at)).collect();
    let hidden = within.len().saturating_sub(MOST_CHANGES);
    if hidden > 0 {
        lines.push(format!("made {} before these.", words::count(hidden, "change")));
    }
    lines.extend(within.into_iter().skip(hidden).map(
        |Transition { from, to, at, reason, .. }| {
            format!("went from {from} to {to} at {}: {reason}", time(*at))
        },
    ));
    lines
}

/// What is known of its state at `start`.
fn opening(alarm: &Alarm, changes: &[Transition], start: Time) -> String {
    if let Some(Transition { to, at, reason, .. }) = changes.iter().find(|it| it.at < start) {
        return format!("was in state {to} from {}: {reason}", time(*at));
    }
    // It may not have existed at `start`, or its earlier changes may have expired.
    if let Some(Transition { from, at, .. }) = changes.last() {
        return format!("has no change on record before {}, when it left state {from}.", time(*at));
    }
    let Alarm { state, state_since, state_reason, .. } = alarm;
    format!("has been in state {state} since {}. Now: {state_reason}", time(*state_since))
}

/// The alarms that would scale a group, but have lacked data from before `until` to this moment.
pub async fn lacking_data(
    client: &Client,
    findings: &mut Findings,
    until: Time,
) -> anyhow::Result<()> {
    for alarm in client.items::<Alarm>(&["alarms"]).await? {
        let Alarm { name, state, state_since, state_reason, actions, .. } = &alarm;
        let is_starved = *state == AlarmState::InsufficientData && *state_since < until;
        let is_live = alarm.actions_enabled && !actions.is_empty() && alarm.evaluated_at.is_some();
        if is_starved && is_live {
            let groups: BTreeSet<_> = actions.iter().map(|it| it.group.as_str()).collect();
            let (groups, since) = (Vec::from_iter(groups).join(", "), time(*state_since));
            let text =
                format!("Alarm {name} of {groups} is in {state} since {since}: {state_reason}");
            findings.add(Topic::NoValue, text);
        }
    }
    Ok(())
}
