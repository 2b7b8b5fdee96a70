//! One group of a manifest, and what a trace drives in it.

use std::{collections::BTreeSet, fmt};

use super::{Model, Trace};
use crate::domain::{
    Time,
    alerting::alarm::{Alarm, Status},
    group::Hooks,
    group::{Group, GroupStatus, ScalingState},
    manifest::{Manifest, ManifestGroup},
    metric::{Metric, Statistic},
    policy::{Policy, PolicyState, forecast::LEAST_HISTORY},
    schedule::CheckedSchedule,
    value::{
        comparison::{Comparison, Side},
        id::{AlarmId, GroupId, PolicyId},
        name::Name,
        number::Number,
        seconds::Seconds,
    },
    views::resources::PolicyView,
};

/// Limits a simulation's run time to seconds. A year of ten alarms with periods of a minute needs a
/// quarter of this.
const MOST_EVALUATIONS: i64 = 20_000_000;

/// A forecast takes about as long as evaluations this far apart.
const FORECAST_COST: Seconds = Seconds::new(3);

/// A group that has been running at its starting size, so that no cooldown is under way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scenario {
    pub(super) group: Group,
    pub(super) policies: Vec<Policy>,
    pub(super) schedules: Vec<CheckedSchedule>,
    /// With only those actions that are on this group.
    pub(super) alarms: Vec<Alarm>,
    /// The policies that only other metrics drive.
    pub(super) left_out: Vec<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Threshold {
    pub comparison: Comparison,
    pub value: Number,
}

impl Threshold {
    /// A policy's own threshold, if it has a comparison too.
    pub(super) fn of(policy: &Policy) -> Option<Self> {
        let steps = policy.spec.rule.steps()?;
        Some(Self { comparison: steps.comparison?, value: steps.threshold? })
    }

    pub fn is_breached(self, value: Number) -> bool {
        self.comparison.breaches(value, self.value)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.comparison, self.value)
    }
}

impl Scenario {
    pub fn new(manifest: &Manifest, of: &ManifestGroup) -> Self {
        let (name, spec) = (of.group.name.clone(), of.group.spec.clone());
        let desired = of.group.desired.unwrap_or(spec.limits.min());
        let (state, status) =
            (ScalingState { desired, ..ScalingState::default() }, GroupStatus::default());
        let group = Group { id: GroupId(1), name, revision: 1, spec, state, status };

        let policies = (1..).zip(of.policies.iter().cloned()).map(|(id, policy)| Policy {
            id: PolicyId(id),
            name: policy.name,
            revision: 1,
            spec: policy.spec,
            last_change: None,
            state: PolicyState::default(),
        });
        let alarms = (1..).zip(manifest.alarms.iter().cloned()).filter_map(|(id, alarm)| {
            let (name, mut spec) = (alarm.name, alarm.spec);
            spec.actions.retain(|action| action.group == group.name);
            let status = Status::new(&spec, Time::UNIX_EPOCH);
            (!spec.actions.is_empty()).then_some(Alarm {
                id: AlarmId(id),
                name,
                revision: 1,
                spec,
                status,
            })
        });
        let (policies, alarms) = (policies.collect(), alarms.collect());
        Self { group, policies, schedules: of.schedules.clone(), alarms, left_out: Vec::new() }
    }

    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The metrics that its alarms and target policies watch, as they are written.
    pub fn metrics(&self) -> BTreeSet<String> {
        self.watched().map(|(_, metric, _)| spell(metric)).collect()
    }

    /// Leaves out all that watches a metric other than those named, in full or without labels.
    pub fn keep_metrics(&mut self, names: &[String]) {
        let is_kept = |metric: &Metric| {
            let bare =
                |name: &str| matches!(metric, Metric::Pushed(it) if it.name.as_str() == name);
            names.iter().any(|name| bare(name) || *name == spell(metric))
        };
        let others: Vec<_> = self.alarms.extract_if(.., |it| !is_kept(&it.spec.metric)).collect();
        let fired = |alarms: &[Alarm], policy: &Policy| {
            alarms.iter().any(|alarm| alarm.fires(&self.group.name, &policy.name))
        };
        let elsewhere = |policy: &mut Policy| match policy.spec.rule.metric() {
            Some(metric) => !is_kept(metric),
            None => fired(&others, policy) && !fired(&self.alarms, policy),
        };
        self.left_out.extend(self.policies.extract_if(.., elsewhere).map(|policy| policy.name));
        for alarm in &mut self.alarms {
            alarm.spec.actions.retain(|action| !self.left_out.contains(&action.policy));
        }
    }

    /// The lowest threshold above which an alarm or a policy fires, or else the lowest target.
    pub fn threshold(&self) -> Option<Threshold> {
        // A threshold on a sum or a count says nothing about one value.
        let of_values = |it: Statistic| !matches!(it, Statistic::Sum | Statistic::SampleCount);
        let alarms =
            self.alarms.iter().map(|alarm| &alarm.spec).filter(|it| of_values(it.statistic));
        let alarms = alarms.map(|it| Threshold { comparison: it.comparison, value: it.threshold });
        let all = alarms.chain(self.fired_by_samples().filter_map(Threshold::of));
        let upper = all.filter(|it| it.comparison.side() == Side::Upper).min_by_key(|it| it.value);
        upper.or_else(|| {
            let targets = self.policies.iter().filter_map(|policy| policy.spec.rule.target());
            let targets = targets.filter(|it| it.per_member && of_values(it.statistic));
            let value = targets.map(|it| it.target_value).min()?;
            Some(Threshold { comparison: Comparison::Above, value })
        })
    }

    /// How often its alarms and targets are evaluated over a trace.
    pub(super) fn evaluations(&self, trace: &Trace) -> i64 {
        let alarms = self.alarms.iter().map(|alarm| alarm.spec.cadence());
        let targets = self.policies.iter().filter_map(|it| Some(it.watching()?.1));
        let forecasts = self.policies.iter().filter_map(|it| it.spec.rule.forecast());
        let watchers = alarms.chain(targets).chain(forecasts.map(|_| FORECAST_COST));
        let span = (trace.end() - trace.start()).num_seconds();
        watchers.map(|every| span / i64::from(every.get().max(1))).sum()
    }

    /// Refuses a simulation that would run for minutes.
    pub fn admit(&self, trace: &Trace) -> Result<(), String> {
        let count = self.evaluations(trace);
        (count <= MOST_EVALUATIONS).then_some(()).ok_or_else(|| {
            format!(
                "its alarms and targets would be evaluated {count} times, and the most is \
                 {MOST_EVALUATIONS}; use a shorter trace, or longer periods"
            )
        })
    }

    /// What looks wrong with the policies, and where the simulation will differ from production.
    pub fn warnings(&self, trace: &Trace, model: Model) -> Vec<String> {
        let mut warnings = Vec::new();
        for policy in &self.policies {
            let view = PolicyView::new(policy.clone(), &self.group, &self.policies, &self.alarms);
            let own = view.warnings.iter().map(|it| it.message.as_str());
            let all = own.chain(self.caveat(policy, model));
            warnings.extend(all.map(|warning| format!("policy {}: {warning}", policy.name)));
        }
        for name in &self.left_out {
            warnings.push(format!("policy {name} follows another metric, and is left out"));
        }
        let step = Seconds::since(trace.start(), trace.start() + trace.step());
        for (name, _, period) in self.watched().filter(|(.., period)| *period < step) {
            warnings.push(format!(
                "{name} has a period of {period}, and the trace a sample every {step}, so some \
                 periods have no data; set its period to {}s, or use a finer trace (with --query, \
                 give --step {}s)",
                step.get(),
                period.get()
            ));
        }
        let is_short = (trace.end() - trace.start()).num_minutes() < 2 * LEAST_HISTORY;
        for policy in
            self.policies.iter().filter(|it| is_short && it.spec.rule.forecast().is_some())
        {
            warnings.push(format!(
                "policy {}: its forecast learns from the trace, which is too short to show a daily \
                 pattern; use a week or more",
                policy.name
            ));
        }
        if self.tracks_a_total() && model.load.is_some_and(|load| load.ceiling.is_some()) {
            warnings.push("--ceiling does nothing to a total; leave it out".to_owned());
        }
        let patience = self.group.spec.provisioning.settle_timeout;
        if self.group.has_driver() && model.start_up > patience {
            warnings.push(format!(
                "members take longer to start than the settle_timeout of {patience}, so a server \
                 would take them for failed; raise it"
            ));
        }
        if self.group.spec.provisioning.hooks != Hooks::default() {
            let advice = "add the time that before_ready takes to --start-up";
            warnings.push(format!("the group's hooks take no time here; {advice}"));
        }
        if self.group.spec.provisioning.protect_new_members {
            warnings.push("no member is protected here, so every scale-in takes effect".to_owned());
        }
        warnings
    }

    fn caveat(&self, policy: &Policy, model: Model) -> Option<&'static str> {
        let acting = self.alarms_of(policy).any(|alarm| alarm.spec.actions_enabled);
        if !(acting || policy.spec.rule.metric().is_some() || self.is_fired_by_samples(policy)) {
            return Some("nothing fires it here; give it an alarm whose actions are enabled");
        }
        if !policy.spec.rule.target()?.per_member {
            return (model.load.is_some() && !self.tracks_a_total()).then_some(
                "its metric is a total, but here it falls as members are added, as another \
                 target's average does; pick one of them with --metric",
            );
        }
        if model.load.is_none() {
            return Some(
                "replayed values do not fall as members are added, so it runs to a limit; give \
                 the size at which they were recorded, with --recorded-size",
            );
        }
        (!self.group.has_driver() && policy.spec.cooldown < model.start_up).then_some(
            "without a driver, members that are starting count as ready, so it overshoots, as it \
             would on a server; give the group a driver, or the policy a cooldown as long as \
             --start-up",
        )
    }

    /// Whether it has targets, and all of them take the metric for a total.
    pub(super) fn tracks_a_total(&self) -> bool {
        let mut targets = self.policies.iter().filter_map(|it| it.spec.rule.target()).peekable();
        targets.peek().is_some() && targets.all(|target| !target.per_member)
    }

    /// The policies that are handed each sample, as if by a webhook.
    pub(super) fn fired_by_samples(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().filter(|policy| self.is_fired_by_samples(policy))
    }

    /// Leaves out a policy that an alarm or its own metric already feeds, which would fire twice.
    fn is_fired_by_samples(&self, policy: &Policy) -> bool {
        let unfed_target = policy.spec.rule.target().is_some_and(|it| it.metric.is_none());
        (unfed_target || Threshold::of(policy).is_some()) && self.alarms_of(policy).next().is_none()
    }

    fn alarms_of(&self, policy: &Policy) -> impl Iterator<Item = &Alarm> {
        self.alarms.iter().filter(|alarm| alarm.fires(&self.group.name, &policy.name))
    }

    /// Who watches which metric, with what period.
    fn watched(&self) -> impl Iterator<Item = (&Name, &Metric, Seconds)> {
        let alarms = self.alarms.iter().map(|it| (&it.name, &it.spec.metric, it.spec.period));
        alarms.chain(self.policies.iter().filter_map(|policy| {
            policy.watching().map(|(metric, period)| (&policy.name, metric, period))
        }))
    }
}

fn spell(metric: &Metric) -> String {
    match metric {
        Metric::Pushed(series) => series.to_string(),
        Metric::Query(query) => query.text.clone(),
    }
}
