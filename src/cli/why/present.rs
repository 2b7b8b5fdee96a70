//! What a group's present state says of it.

use super::{Findings, Topic, counted, past};
use crate::{
    cli::{control::describe_pause, output::time},
    domain::name::Name,
    wire::{self, GroupState, PolicyRule},
};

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
}

impl Present<'_> {
    pub fn explain(&self, findings: &mut Findings) {
        self.size(findings);
        self.limits(findings);
        self.trouble(findings);
        self.holds(findings);
        self.watchers(findings);
    }

    fn size(&self, findings: &mut Findings) {
        let wire::Group { name, desired_capacity, .. } = self.group;
        let ready = self.group.driver.as_ref().and(self.group.ready_capacity);
        let ready = ready.map(|ready| format!(", and has {ready} ready")).unwrap_or_default();
        let size = counted(desired_capacity, "member");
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
        for (policy, wire::Webhook { id, last_error, last_received_at, .. }) in &self.webhooks {
            let Some(error) = last_error else { continue };
            let when = last_received_at.map(|at| format!(", at about {}", time(at)));
            let when = when.unwrap_or_default();
            let text =
                format!("Webhook {id} of policy {policy} rejected its last body{when}: {error}");
            findings.add(Topic::WebhookError, text);
        }
        let (name, desired) = (&group.name, group.desired_capacity);
        if let Some((observed, ready)) = group.observed_capacity.zip(group.ready_capacity)
            && (observed, ready) != (desired, desired)
        {
            let has = counted(observed, "member");
            let text = format!(
                "It has {has}, {ready} ready, for a size of {desired}; see `tidegate member list {name}`."
            );
            findings.add(Topic::Members, text);
            let protected = self.members.iter().filter(|member| member.protected);
            let protected: Vec<_> = protected.map(|member| member.name.as_str()).collect();
            if observed > desired && !protected.is_empty() {
                let text = format!("Protected from scale-in: {}.", protected.join(", "));
                findings.add(Topic::Members, text);
            }
        }
        let warned = std::iter::once(("Group", name, &group.warnings))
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

    fn holds(&self, findings: &mut Findings) {
        let (group, before) = (self.group, findings.0.len());
        if let Some(pause) = describe_pause(&group.paused) {
            let text =
                format!("It is paused: {pause}. `tidegate resume {}` ends that.", group.name);
            findings.add(Topic::Paused, text);
        }
        // With a driver, a cooldown counts from when the change has been carried out.
        let until = if group.driver.is_some() { "until at least" } else { "until" };
        let (limits, cooling) = (&group.effective_limits, &group.cooldown_until);
        for (way, field, limit, end) in [
            ("out", "max_size", limits.max_size, cooling.scale_out),
            ("in", "min_size", limits.min_size, cooling.scale_in),
        ] {
            if group.desired_capacity == limit {
                findings.add(
                    Topic::AtLimit,
                    format!("It is at its {field} of {limit}, so it cannot scale {way}."),
                );
            } else if let Some(end) = end {
                findings.add(
                    Topic::Cooldown,
                    format!("Its cooldown holds scale-{way}s {until} {}.", time(end)),
                );
            }
        }
        if let Some(since) = group.stalled_since {
            let text = format!(
                "A scale-out has been stalled since {}, so policies add no more until its members \
                 are ready.",
                time(since)
            );
            findings.add(Topic::NotConverged, text);
        }
        for wire::Policy { name, enabled, cooldown_until, blocks_scale_in_until, .. } in
            &self.policies
        {
            if !enabled {
                findings.add(Topic::Disabled, format!("Policy {name} is disabled."));
            } else if let Some(end) = cooldown_until.scale_out.max(cooldown_until.scale_in) {
                findings.add(
                    Topic::Cooldown,
                    format!("Policy {name} is cooling down {until} {}.", time(end)),
                );
            }
            if let Some(end) = blocks_scale_in_until {
                let text = format!(
                    "Policy {name} needs the members, so it blocks other policies' scale-ins \
                     until {}, unless news changes that.",
                    time(*end)
                );
                findings.add(Topic::ScaleOutFiring, text);
            }
        }
        if findings.0.len() == before {
            findings.add(Topic::Free, "No limit, pause or cooldown.");
        }
    }

    fn watchers(&self, findings: &mut Findings) {
        for alarm in self.own_alarms() {
            let wire::Alarm { name, state, state_reason, .. } = alarm;
            let muted = if alarm.actions_enabled { "" } else { ", but its actions are disabled" };
            let since = time(alarm.state_since);
            findings.add(
                Topic::Alarm,
                format!("Alarm {name} is in state {state} since {since}{muted}: {state_reason}"),
            );
        }
        for wire::HeldAlarm { policy, expires_at, outlook, .. } in &self.held {
            let (end, outlook) = (time(*expires_at), &outlook.message);
            findings.add(
                Topic::HeldAlarm,
                format!(
                    "Policy {policy} holds an alarm until {end}. If it were decided now: {outlook}"
                ),
            );
        }
        for policy in self.policies.iter().filter(|policy| policy.enabled) {
            if let PolicyRule::Target { target_value, .. } = policy.rule {
                findings.add(
                    Topic::Target,
                    format!("Policy {} tracks a target of {target_value}.", policy.name),
                );
            }
        }
    }

    fn own_alarms(&self) -> impl Iterator<Item = &wire::Alarm> {
        self.alarms
            .iter()
            .filter(|alarm| alarm.actions.iter().any(|it| it.group == self.group.name))
    }
}
