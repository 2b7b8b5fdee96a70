//! What built-in alarms did in a period. One that never fired leaves nothing in the history.

use std::ops::Range;

use reqwest::Method;

use super::{Findings, Topic, counted};
use crate::{
    cli::{client::Client, output::time},
    domain::{Time, alarm::AlarmState, name::Name, page::MAX_LIMIT},
    wire::{Alarm, List, Transition},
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
        let request = client.request(Method::GET, &["alarms", alarm.name.as_str(), "transitions"]);
        let changes: List<Transition> = client.send(request.query(&[("limit", MAX_LIMIT)])).await?;
        for line in story(alarm, &changes.items, &period) {
            findings.add(Topic::Alarm, format!("Alarm {} {line}", alarm.name));
        }
    }
    Ok(())
}

/// `changes` run from new to old.
fn story(alarm: &Alarm, changes: &[Transition], period: &Range<Time>) -> Vec<String> {
    let present = (alarm.state, alarm.state_since, &alarm.state_reason);
    let mut states = changes.iter().map(|it| (it.to, it.at, &it.reason)).chain([present]);
    let mut lines = vec![match states.find(|(_, at, _)| *at < period.start) {
        Some((state, at, reason)) => format!("was in state {state} from {}: {reason}", time(at)),
        None => "has no known state at the period's start; it may not have existed yet.".to_owned(),
    }];
    let within: Vec<_> = changes.iter().rev().filter(|it| period.contains(&it.at)).collect();
    let hidden = within.len().saturating_sub(MOST_CHANGES);
    if hidden > 0 {
        lines.push(format!("made at least {} before these.", counted(hidden, "change")));
    }
    lines.extend(within.into_iter().skip(hidden).map(
        |Transition { from, to, at, reason, .. }| {
            format!("went from {from} to {to} at {}: {reason}", time(*at))
        },
    ));
    lines
}

/// The alarms that would scale a group, but have lacked data from before `until` to this moment.
pub async fn starved(client: &Client, findings: &mut Findings, until: Time) -> anyhow::Result<()> {
    for alarm in client.items::<Alarm>(&["alarms"]).await? {
        let Alarm { name, state, state_since, state_reason, .. } = &alarm;
        let is_starved = *state == AlarmState::InsufficientData && *state_since < until;
        let is_live = alarm.actions_enabled && alarm.evaluated_at.is_some();
        if let Some(action) = alarm.actions.first().filter(|_| is_starved && is_live) {
            let (group, since) = (&action.group, time(*state_since));
            let text =
                format!("Alarm {name} of {group} is in {state} since {since}: {state_reason}");
            findings.add(Topic::NoValue, text);
        }
    }
    Ok(())
}
