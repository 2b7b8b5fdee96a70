//! What built-in alarms did in a period. One that never fired leaves nothing in the history.

use reqwest::Method;

use super::{Findings, Topic, counted};
use crate::{
    cli::{client::Client, output::time},
    domain::{Time, alarm::AlarmState, name::Name, page::MAX_LIMIT},
    wire::{Alarm, List, Transition},
};

/// A line for each alarm that acts on the group today.
pub async fn during(
    client: &Client,
    findings: &mut Findings,
    group: &Name,
    (since, until): (Time, Time),
) -> anyhow::Result<()> {
    let alarms: Vec<Alarm> = client.items(&["alarms"]).await?;
    for alarm in alarms.iter().filter(|it| it.actions.iter().any(|action| action.group == *group)) {
        let request = client.request(Method::GET, &["alarms", alarm.name.as_str(), "transitions"]);
        let changes: List<Transition> = client.send(request.query(&[("limit", MAX_LIMIT)])).await?;
        let story = story(alarm, &changes.items, since, until);
        let is_cut = changes.next.is_some() && changes.items.iter().all(|it| it.at >= since);
        let cut = if is_cut { ", of which only the newest changes were read," } else { "" };
        findings.add(Topic::Alarm, format!("Alarm {}{cut} {story}", alarm.name));
    }
    Ok(())
}

/// `changes` run from new to old.
fn story(alarm: &Alarm, changes: &[Transition], since: Time, until: Time) -> String {
    let within = changes.iter().filter(|it| (since..until).contains(&it.at)).count();
    let earlier = changes.iter().find(|it| it.at < until).map(|it| (it.to, it.at, &it.reason));
    let present = (alarm.state, alarm.state_since, &alarm.state_reason);
    match (earlier.or(Some(present).filter(|(_, at, _)| *at < until)), changes.last()) {
        (Some((state, at, reason)), _) => {
            let (times, at) = (counted(within, "time"), time(at));
            format!("changed state {times} in that period, and was in {state} from {at}: {reason}")
        }
        (None, Some(Transition { from, at, .. })) => {
            format!("has no change of state on record until it left {from} at {}.", time(*at))
        }
        (None, None) => "has no state on record for that period.".to_owned(),
    }
}

/// The alarms that have had no data since before `until`, and so scale nothing.
pub async fn starved(client: &Client, findings: &mut Findings, until: Time) -> anyhow::Result<()> {
    for alarm in client.items::<Alarm>(&["alarms"]).await? {
        let is_starved = alarm.state == AlarmState::InsufficientData && alarm.state_since < until;
        if let Some(action) = alarm.actions.first().filter(|_| is_starved) {
            let (name, group, since) = (&alarm.name, &action.group, time(alarm.state_since));
            let text =
                format!("Alarm {name}, which scales {group}, has had no data since {since}.");
            findings.add(Topic::NoValue, text);
        }
    }
    Ok(())
}
