//! What AWS's clients wrote that no native field holds. A resource made natively has the defaults.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{care::Care, refreshes::Refresh, traffic::TrafficSource};
use crate::domain::{
    Time,
    alerting::alarm::ActionValue,
    input::warning::{Warning, WarningCode},
    metric::{Metric, Statistic},
    policy::{Rule, forecast::ForecastMode, target::TargetRule},
    value::{name::Name, number::Number, seconds::Seconds},
};

/// Descriptive parameters, as they were written.
pub type Settings = Map<String, Value>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupNotes {
    pub name: Option<String>,
    pub settings: Settings,
    /// Set for a scalable target, which is then no Auto Scaling group.
    pub target: Option<TargetId>,
    pub warmup: Option<Seconds>,
    /// The keys of the tags with `PropagateAtLaunch`.
    pub propagated: BTreeSet<String>,
    pub suspended: BTreeSet<String>,
    pub termination_policies: Vec<String>,
    /// As it was last written. Read it with [`Care::of`].
    #[serde(flatten)]
    pub care: Care,
    /// Read it with [`TrafficSource::all`].
    pub traffic: Vec<TrafficSource>,
    /// The load balancers that the group has for a traffic source, and not for a tag.
    pub attached: BTreeSet<Name>,
    /// The id of the launch template that the settings name, if tidegate kept it when they did.
    pub template: Option<Name>,
    /// The keys of `launch` that came from there, and not from a tag, with digests of their values.
    pub handed: BTreeMap<String, String>,
    /// The latest ones, oldest first.
    pub refreshes: Vec<Refresh>,
    pub metrics: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetId {
    pub namespace: String,
    pub resource: String,
    pub dimension: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicyNotes {
    pub name: Option<String>,
    /// The cooldown that it was given because the caller named none.
    pub default_cooldown: Option<Seconds>,
    /// The same, for `scale_in_after`.
    pub default_scale_in: Option<Seconds>,
    /// For the alarms that will fire it.
    pub aggregation: Option<ActionValue>,
    pub metric: Option<MetricNotes>,
    pub predictive: Option<PredictiveNotes>,
}

impl PolicyNotes {
    /// Its predictive configuration, unless a native edit has made it something else.
    pub fn predictive(&self, rule: &Rule) -> Option<&Settings> {
        let (rule, notes) = (rule.target()?, self.predictive.as_ref()?);
        let is_same = Watched::of(rule).as_ref() == Some(&notes.means)
            && (rule.target_value, rule.forecast?.mode) == (notes.target_value, notes.mode)
            && rule.disable_scale_in;
        is_same.then_some(&notes.written)
    }
}

/// A predictive policy's configuration as it was written, and what that came to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PredictiveNotes {
    pub written: Settings,
    pub means: Watched,
    pub target_value: Number,
    pub mode: ForecastMode,
}

/// A target policy's metric as it was written. It is used only while the policy's metric equals
/// `means`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MetricNotes {
    pub written: Settings,
    pub means: Watched,
    /// Set if `written` has a `TargetValue` in other units, to what that came to.
    #[serde(default)]
    pub target_value: Option<Number>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    pub metric: Metric,
    pub statistic: Statistic,
    pub period: Seconds,
}

impl Watched {
    pub fn of(TargetRule { metric, statistic, period, .. }: &TargetRule) -> Option<Self> {
        Some(Self { metric: metric.clone()?, statistic: *statistic, period: *period })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleNotes {
    pub name: Option<String>,
    pub names_zone: bool,
    /// AWS accepts an end time for a single run too, where it has no effect.
    pub end_time: Option<Time>,
    /// Of a scalable target's action. They hold while the schedule has this `revision`.
    pub times: Option<ActionTimes>,
    pub revision: i64,
}

/// When a scalable target's action runs, in AWS's words.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ActionTimes {
    pub schedule: Option<String>,
    pub zone: Option<String>,
    pub start: Option<Time>,
    pub end: Option<Time>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AlarmNotes {
    pub name: Option<String>,
    pub description: Option<String>,
    pub unit: Option<String>,
    pub low_sample_count: Option<String>,
    pub names_datapoints: bool,
    pub query: Option<QueryNotes>,
    /// The actions that are no scaling policies, by the parameter that lists them.
    pub unsent: BTreeMap<String, Vec<String>>,
}

impl AlarmNotes {
    /// Says that its other actions do nothing, if it has any.
    pub fn warning(&self) -> Option<Warning> {
        let unsent: BTreeSet<_> = self.unsent.values().flatten().collect();
        let first = unsent.first()?;
        let more = (unsent.len() > 1).then(|| format!(" and {} more", unsent.len() - 1));
        let message = format!(
            "nothing is sent to {first}{}, as only scaling policies are fired: to hear of scaling, \
             add a receiver to the server's config",
            more.unwrap_or_default()
        );
        Some(Warning { code: WarningCode::ActionsNotSent, message })
    }
}

/// What a metric has besides, if it was written as a list of one query.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct QueryNotes {
    pub id: String,
    pub label: Option<String>,
    pub returns_data: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchNotes {
    pub name: String,
    pub settings: Settings,
}

/// The name that AWS's clients know a resource by.
pub fn shown<'a>(written: Option<&'a String>, native: &'a Name) -> &'a str {
    written.map_or(native.as_str(), String::as_str)
}
