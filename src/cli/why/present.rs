//! What a group's present state says of it.

use chrono::{TimeDelta, Utc};

use super::{Findings, Topic, members, past};
use crate::{
    cli::{output::time, rollout},
    domain::{
        metric::Series,
        scaling::decision::Reason,
        value::{name::Name, size::Size, words},
    },
    wire::{self, GroupState, PolicyRule},
};

/// How long a new metric may lack data: members have to start, be found and be scraped twice.
const FIRST_DATA_WITHIN: TimeDelta = TimeDelta::minutes(2);

pub struct Present<'a> {
    pub group: &'a wire::Group,
    pub last_change: Option<wire::Activity>,
    pub policies: Vec<wire::Policy>,
    /// Each with its policy's name.
    pub webhooks: Vec<(Name, wire::Webhook)>,
    pub schedules: Vec<wire::Schedule>,
    pub held: Vec<wire::HeldAlarm>,
    /// Those of other groups too.
    pub alarms: Vec<wire::Alarm>,
    pub members: Vec<wire::Member>,
    /// From old to new.
    pub recent: &'a [wire::Activity],
}

impl Present<'_> {
    pub fn explain(&self, findings: &mut Findings) {
        let is_staying = self.group.state != GroupState::Deleting;
        if is_staying {
            self.size(findings);
            self.limits(findings);
        }
        self.trouble(findings);
        self.members(findings);
        members::explain(findings, &self.members);
        if self.group.rollout_status.is_some() || self.group.out_of_date_members > 0 {
            findings.add(Topic::Rollout, self.rollout());
        }
        if is_staying {
            self.holds(findings);
            self.watchers(findings);
        }
    }

    fn size(&self, findings: &mut Findings) {
        let wire::Group { name, desired_capacity, .. } = self.group;
        let ready = self.group.driver.as_ref().and(self.group.ready_capacity);
        let ready = ready.map(|ready| format!(", and has {ready} ready")).unwrap_or_default();
        let size = words::count(desired_capacity, "member");
        findings.add(Topic::Size, format!("{name} is set to {size}{ready}."));
        match (&self.last_change, &self.group.last_adjustment) {
            (Some(change), _) => past::last_change(findings, change),
            (None, Some(last)) => {
                let text = format!("It got that size at {} ({}).", time(last.at), last.cause);
                findings.add(Topic::LastChange, text);
            }
            (None, None) => findings.add(Topic::LastChange, "That is the size it started with."),
        }
    }

    fn limits(&self, findings: &mut Findings) {
        let wire::Group { min_size, max_size, effective_limits, .. } = self.group;
        let wire::EffectiveLimits { min_size: min, max_size: max } = effective_limits;
        let own = if (min, max) == (min_size, max_size) {
            String::new()
        } else {
            format!(", in place of its own {min_size} to {max_size}")
        };
        findings.add(Topic::Limits, format!("Its limits are {min} to {max}{own}."));
        for schedule in self.schedules.iter().filter(|schedule| schedule.in_force) {
            let sets = [("min_size", schedule.min_size), ("max_size", schedule.max_size)];
            let sets =
                sets.iter().filter_map(|(field, size)| Some(format!("{field} {}", (*size)?)));
            let sets = sets.collect::<Vec<_>>().join(" and ");
            let end =
                schedule.in_force_until.map_or_else(|| "another replaces it".to_owned(), time);
            findings.add(
                Topic::Schedule,
                format!("Schedule {} sets {sets} until {end}.", schedule.name),
            );
        }
        let runs = self.schedules.iter().filter_map(|it| Some((*it.next_runs.first()?, &it.name)));
        if let Some((at, name)) = runs.min() {
            findings.add(
                Topic::Schedule,
                format!("The next schedule to run is {name}, at {}.", time(at)),
            );
        }
    }

    fn trouble(&self, findings: &mut Findings) {
        let group = self.group;
        match group.state {
            GroupState::Active => {}
            GroupState::Adopting => {
                findings.add(Topic::State, "It does not scale until it has seen its service.");
            }
            GroupState::Deleting => findings.add(Topic::State, "It is being deleted."),
        }
        if let Some(error) = &group.driver_error {
            findings.add(Topic::DriverError, format!("Its driver or load balancer fails: {error}"));
        }
        if let Some(wire::Trouble { code, message }) = &group.trouble {
            findings.add(Topic::Trouble, format!("It is in trouble ({code}): {message}."));
        }
        for (policy, wire::Webhook { id, last_error, last_received_at, .. }) in &self.webhooks {
            let Some(error) = last_error else { continue };
            let when = last_received_at.map(|at| format!(", at about {}", time(at)));
            let when = when.unwrap_or_default();
            let text =
                format!("Webhook {id} of policy {policy} rejected its last body{when}: {error}");
            findings.add(Topic::WebhookError, text);
        }
        for (policy, latest) in self.targets() {
            if let Some(metric) = missing_metric(policy, latest)
                && !self.awaits_first_data(policy)
            {
                let name = &policy.name;
                let text = format!("Policy {name} keeps the size, as it has no data for {metric}.");
                findings.add(Topic::NoValue, text);
            }
        }
        let warned = std::iter::once(("Group", &group.name, &group.warnings))
            .chain(self.policies.iter().map(|it| ("Policy", &it.name, &it.warnings)))
            .chain(self.schedules.iter().map(|it| ("Schedule", &it.name, &it.warnings)))
            .chain(self.own_alarms().map(|it| ("Alarm", &it.name, &it.warnings)));
        // An alarm repeats the warnings of its policies.
        let mut told = std::collections::BTreeSet::new();
        for (kind, name, warnings) in warned {
            for warning in warnings {
                if told.insert(&warning.message) || kind != "Alarm" {
                    findings.add(Topic::Warning, format!("{kind} {name}: {}", warning.message));
                }
            }
        }
    }

    /// Members that are starting or draining are no trouble, until the group stalls.
    fn members(&self, findings: &mut Findings) {
        let wire::Group { name, desired_capacity, state, .. } = self.group;
        let desired =
            if *state == GroupState::Deleting { Size::default() } else { *desired_capacity };
        let seen = self.group.observed_capacity.zip(self.group.ready_capacity);
        let Some((observed, ready)) = seen.filter(|seen| *seen != (desired, desired)) else {
            return;
        };
        let has = words::count(observed, "member");
        let text = format!(
            "It has {has}, {ready} ready, for a size of {desired}; see `tidegate member list {name}`."
        );
        findings.add(Topic::Members, text);
        let protected = self.members.iter().filter(|member| member.protected);
        let protected: Vec<_> = protected.map(|member| member.name.as_str()).collect();
        if observed > desired && !protected.is_empty() && *state != GroupState::Deleting {
            findings
                .add(Topic::Members, format!("Protected from scale-in: {}.", protected.join(", ")));
        }
    }

    fn rollout(&self) -> String {
        let Some(status) = &self.group.rollout_status else {
            return format!("{}.", rollout::describe(self.group));
        };
        let wire::RolloutStatus { state, updated, total, message, baking_until, .. } = status;
        let state = state.to_string().replace('_', " ");
        let until = baking_until.map(|at| format!(" until {}", time(at))).unwrap_or_default();
        format!(
            "Its latest rollout is {state}{until}, with {updated} of {total} updated: {message}."
        )
    }

    fn watchers(&self, findings: &mut Findings) {
        let guards_rollouts = |alarm: &wire::Alarm| {
            self.group.rollout.as_ref().is_some_and(|it| it.alarms.contains(&alarm.name))
        };
        for alarm in self.alarms.iter().filter(|it| self.is_scaled_by(it) || guards_rollouts(it)) {
            let wire::Alarm { name, state, state_reason, .. } = alarm;
            let muted = if alarm.actions_enabled { "" } else { ", but its actions are disabled" };
            let since = time(alarm.state_since);
            findings.add(
                Topic::Alarm,
                format!("Alarm {name} is in state {state} since {since}{muted}: {state_reason}"),
            );
        }
        self.held_alarms(findings);
        for (policy, latest) in self.targets() {
            let PolicyRule::Target { target_value, .. } = policy.rule else { continue };
            let value = latest.and_then(|decision| decision.value);
            let value = value
                .map(|it| format!("; its last value was {}", words::amount(it)))
                .unwrap_or_default();
            let text = format!("Policy {} tracks a target of {target_value}{value}.", policy.name);
            findings.add(Topic::Target, text);
            if let Some(metric) = missing_metric(policy, latest)
                && self.awaits_first_data(policy)
            {
                let text = format!(
                    "Policy {} has no data yet for {metric}. That is usual for a minute or two.",
                    policy.name
                );
                findings.add(Topic::NoValueYet, text);
            }
            if let Some(wire::ForecastStatus { message, .. }) = &policy.forecast_status {
                findings.add(Topic::Forecast, format!("Policy {} {message}.", policy.name));
            }
        }
    }

    /// The enabled target policies, each with its latest decision.
    pub(super) fn targets(&self) -> impl Iterator<Item = (&wire::Policy, Option<&wire::Decision>)> {
        let tracks =
            |it: &&wire::Policy| it.enabled && matches!(it.rule, PolicyRule::Target { .. });
        self.policies.iter().filter(tracks).map(|policy| {
            let mut decisions = self.recent.iter().map(|entry| &entry.decision);
            (policy, decisions.rfind(|it| it.policy.as_ref() == Some(&policy.name)))
        })
    }

    /// Whether all the policy's decisions are fresh, and had no value.
    fn awaits_first_data(&self, policy: &wire::Policy) -> bool {
        let now = Utc::now();
        let decisions = self.recent.iter().map(|entry| &entry.decision);
        decisions
            .filter(|it| it.policy.as_ref() == Some(&policy.name))
            .all(|it| it.reason == Reason::NoValue && now - it.at < FIRST_DATA_WITHIN)
    }

    fn own_alarms(&self) -> impl Iterator<Item = &wire::Alarm> {
        self.alarms.iter().filter(|alarm| self.is_scaled_by(alarm))
    }

    fn is_scaled_by(&self, alarm: &wire::Alarm) -> bool {
        alarm.actions.iter().any(|it| it.group == self.group.name)
    }
}

/// The policy's metric as people write it, if its latest decision had no value.
fn missing_metric(policy: &wire::Policy, latest: Option<&wire::Decision>) -> Option<String> {
    let PolicyRule::Target { metric: Some(metric), .. } = &policy.rule else { return None };
    latest.is_some_and(|it| it.reason == Reason::NoValue).then(|| match metric {
        wire::Metric::Query { source, query } => format!("`{query}` from {source}"),
        wire::Metric::Pushed { name, labels } => match name.parse() {
            Ok(name) => format!("`{}`", Series { name, labels: labels.clone() }),
            Err(_) => format!("`{name}`"),
        },
    })
}
