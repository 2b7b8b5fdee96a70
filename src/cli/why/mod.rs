//! `tidegate why`: why a group has its size, and what is holding it.

mod alarms;
mod held;
mod holds;
mod members;
mod past;
mod present;
mod survey;

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use self::present::Present;
use super::{
    audit,
    client::Client,
    history::{Filter, Period},
    output::{self, Format},
};
use crate::{
    domain::{
        Time,
        scaling::decision::Outcome,
        value::{name::Name, page::MAX_LIMIT},
    },
    wire,
};

/// How many entries of the history are summed up at most.
const MOST_ENTRIES: usize = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// The group's name. Without it, a line for each group that was refused a change
    group: Option<Name>,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    format: Format,
}

/// What a finding is about. Scripts depend on these names.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Topic {
    Size,
    LastChange,
    Limits,
    Schedule,
    Period,
    State,
    DriverError,
    Trouble,
    WebhookError,
    NoValue,
    Warning,
    Members,
    Rollout,
    AtLimit,
    Paused,
    HandsOff,
    MembersFailing,
    Cooldown,
    NotConverged,
    ScaleOutFiring,
    ScaleInHeld,
    Disabled,
    SustainMaxChanges,
    Free,
    Alarm,
    HeldAlarm,
    Target,
    /// Scripts see one topic, though people are not told that this is trouble.
    #[serde(rename = "no_value")]
    NoValueYet,
    Forecast,
    Change,
    Edit,
    Failure,
    Unchanged,
    Unrouted,
}

impl Topic {
    fn heading(self) -> Option<&'static str> {
        Some(match self {
            Self::Size | Self::LastChange | Self::Limits | Self::Schedule | Self::Period => {
                return None;
            }
            Self::State
            | Self::DriverError
            | Self::Trouble
            | Self::WebhookError
            | Self::NoValue
            | Self::Warning => "Trouble:",
            Self::Members | Self::Rollout => "Its members:",
            Self::AtLimit
            | Self::Paused
            | Self::HandsOff
            | Self::MembersFailing
            | Self::Cooldown
            | Self::NotConverged
            | Self::ScaleOutFiring
            | Self::ScaleInHeld
            | Self::Disabled
            | Self::SustainMaxChanges
            | Self::Free => "What is holding it:",
            Self::Alarm | Self::HeldAlarm | Self::Target | Self::NoValueYet | Self::Forecast => {
                "What is watching it:"
            }
            Self::Change | Self::Edit => "What changed it:",
            Self::Failure => "What went wrong:",
            Self::Unchanged => "What changed nothing:",
            Self::Unrouted => "What reached no group:",
        })
    }
}

#[derive(Serialize)]
struct Finding {
    topic: Topic,
    text: String,
}

#[derive(Default, Serialize)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, topic: Topic, text: impl Into<String>) {
        self.0.push(Finding { topic, text: text.into() });
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for part in self.0.chunk_by(|a, b| a.topic.heading() == b.topic.heading()) {
            let heading = part.first().and_then(|finding| finding.topic.heading());
            if !lines.is_empty() {
                lines.push(String::new());
            }
            lines.extend(heading.map(str::to_owned));
            let indent = if heading.is_some() { "  - " } else { "" };
            lines.extend(part.iter().map(|finding| format!("{indent}{}", finding.text)));
        }
        lines
    }
}

pub async fn run(Args { group, period, format }: Args, client: &Client) -> anyhow::Result<()> {
    period.check()?;
    let until = period.until();
    let end = until.unwrap_or_else(Utc::now);
    let since = period.since.or(end.checked_sub_signed(TimeDelta::hours(1))).unwrap_or(end);
    let recent = Filter { period: Period::new(Some(since), until), ..Filter::default() };
    let to = until.map_or_else(|| "now".to_owned(), output::time);
    let span = format!("From {} to {to}", output::time(since));

    let mut findings = Findings::default();
    let entries = Filter { group: group.clone(), ..recent.clone() };
    let entries = entries.newest(client, MOST_ENTRIES).await?;
    past::count(&mut findings, &span, &entries, entries.len() == MOST_ENTRIES);
    let group = if let Some(name) = group {
        let group: wire::Group = client.get(&["groups", name.as_str()]).await?;
        findings.0.splice(..0, open(client, &group, until, &entries).await?.0);
        let edits = audit::Filter { group: Some(name.clone()), actor: None, period: recent.period };
        let edits = edits.newest(client, past::MOST_LINES + 1).await?;
        past::sum_up(&mut findings, &entries, &edits);
        if until.is_some() {
            alarms::during(client, &mut findings, &name, since..end).await?;
        }
        Some(group)
    } else {
        survey::by_group(&mut findings, &entries);
        alarms::lacking_data(client, &mut findings, end).await?;
        None
    };
    let ignored = Filter { outcome: Some(Outcome::Ignored), ..recent };
    let ignored = ignored.newest(client, MOST_ENTRIES).await?;
    survey::unrouted(&mut findings, &ignored, ignored.len() == MOST_ENTRIES);
    format.print(&json!({ "group": group, "findings": findings }), findings.lines())
}

/// How a group stands now, or stood at `until`.
async fn open(
    client: &Client,
    group: &wire::Group,
    until: Option<Time>,
    recent: &[wire::Activity],
) -> anyhow::Result<Findings> {
    let changes = Filter {
        group: Some(group.name.clone()),
        outcome: Some(Outcome::Applied),
        period: Period::new(None, until),
        ..Filter::default()
    };
    let last_change = changes.newest(client, 1).await?.pop();
    let mut findings = Findings::default();
    if let Some(until) = until {
        // The present limits and pauses may not have applied at `until`.
        past::size_at(&mut findings, group, until, last_change.as_ref());
        return Ok(findings);
    }
    let under = |list| ["groups", group.name.as_str(), list];
    let first_page =
        |list| client.request(Method::GET, &under(list)).query(&[("limit", MAX_LIMIT)]);
    let policies: Vec<wire::Policy> = client.items(&under("policies")).await?;
    let present = Present {
        webhooks: webhooks(client, &group.name, &policies).await?,
        policies,
        schedules: client.items(&under("schedules")).await?,
        held: client.items(&under("held-alarms")).await?,
        alarms: client.items(&["alarms"]).await?,
        members: client.send::<wire::List<_>>(first_page("members")).await?.items,
        group,
        last_change,
        recent,
    };
    present.explain(&mut findings);
    Ok(findings)
}

/// Each with its policy's name.
async fn webhooks(
    client: &Client,
    group: &Name,
    policies: &[wire::Policy],
) -> anyhow::Result<Vec<(Name, wire::Webhook)>> {
    let mut all = Vec::new();
    for wire::Policy { name, .. } in policies {
        let path = ["groups", group.as_str(), "policies", name.as_str(), "webhooks"];
        all.extend(client.items(&path).await?.into_iter().map(|webhook| (name.clone(), webhook)));
    }
    Ok(all)
}
