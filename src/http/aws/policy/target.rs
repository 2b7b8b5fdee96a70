//! Target tracking policies, and the series that AWS's predefined metrics stand for.

use super::Stored;
use crate::{
    domain::{
        aws::{
            notes::{MetricNotes, Settings, TargetId, Watched},
            policies::PolicyInput,
        },
        input::{
            fault::{Faults, excerpt},
            field::Field,
        },
        metric::{Metric, Series, Statistic},
        policy::target::TargetRule,
        value::{keyword::Keyword, labels::Labels},
    },
    http::aws::{
        Doc, Params,
        doc::structure,
        metrics,
        params::{Read, at, required},
    },
    wire::aws::{DEFAULT_PERIOD, GROUP_DIMENSION, GROUP_METRICS, GROUP_NAMESPACE, metric_name},
};

const PREDEFINED: &str = "PredefinedMetricSpecification";
const CUSTOMIZED: &str = "CustomizedMetricSpecification";

/// What a policy scales, which picks the dimensions of a predefined metric.
#[derive(Clone, Copy)]
pub enum Scaled<'a> {
    Group(&'a str),
    Target(&'a TargetId),
}

pub fn read(params: &mut Params, scaled: Scaled<'_>, wanted: &mut PolicyInput) -> Read<()> {
    let copy = |name: &str| Some((name.to_owned(), params.peek(name)?.clone()));
    let written: Settings = [PREDEFINED, CUSTOMIZED].into_iter().filter_map(copy).collect();
    let predefined = params.part(PREDEFINED, |part| predefined(part, scaled))?;
    let ((Some(means), None) | (None, Some(means))) =
        (predefined, params.part(CUSTOMIZED, customized)?)
    else {
        return Err(format!("needs one of {PREDEFINED} and {CUSTOMIZED}").into());
    };
    let Watched { metric, statistic, period } = &means;
    let target = &mut wanted.draft.rule.target;
    target.target_value = Field::Given(params.need("TargetValue")?);
    target.disable_scale_in = params.field("DisableScaleIn")?;
    target.metric = Field::Given(metric.into());
    target.statistic = Field::Given(*statistic);
    target.period = Field::Given(*period);
    wanted.notes.metric = Some(MetricNotes { written, means });
    Ok(())
}

fn customized(params: &mut Params) -> Read<Watched> {
    params.refuse("Metrics", None, "there is no metric math, so name one metric")?;
    params.text("Unit")?;
    let series = metrics::read(&params.need::<String>("Namespace")?, params)?;
    let statistic = required("Statistic", params.word("Statistic")?)?;
    let period = params.get("Period")?.unwrap_or(DEFAULT_PERIOD);
    Ok(Watched { metric: Metric::Pushed(series), statistic, period })
}

fn predefined(params: &mut Params, scaled: Scaled<'_>) -> Read<Watched> {
    const TYPE: &str = "PredefinedMetricType";
    let kind: String = params.need(TYPE)?;
    let label = params.text("ResourceLabel")?.unwrap_or_default();
    let of_group = GROUP_METRICS.iter().find(|(word, _)| *word == kind);
    let (namespace, metric, dimensions) = match (kind.as_str(), scaled) {
        (_, Scaled::Group(group)) if let Some((_, metric)) = of_group => {
            (GROUP_NAMESPACE, *metric, vec![(GROUP_DIMENSION, group)])
        }
        ("ECSServiceAverageCPUUtilization", Scaled::Target(id)) => {
            ("AWS/ECS", "CPUUtilization", ecs_service(id)?)
        }
        ("ECSServiceAverageMemoryUtilization", Scaled::Target(id)) => {
            ("AWS/ECS", "MemoryUtilization", ecs_service(id)?)
        }
        ("ALBRequestCountPerTarget", _) => {
            ("AWS/ApplicationELB", "RequestCountPerTarget", target_group(&label)?)
        }
        _ => {
            let kind = excerpt(&kind, 64);
            let message =
                format!("{kind} is not supported here: name the metric in a {CUSTOMIZED}");
            return Err(Faults::one(TYPE, message));
        }
    };
    let labels = dimensions.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned()));
    let labels = at(TYPE, Labels::new(labels.collect()))?;
    let statistic =
        if metric == "RequestCountPerTarget" { Statistic::Sum } else { Statistic::Average };
    let series = Series { name: metric_name(namespace, metric)?, labels };
    Ok(Watched { metric: Metric::Pushed(series), statistic, period: DEFAULT_PERIOD })
}

fn ecs_service(id: &TargetId) -> Read<Vec<(&'static str, &str)>> {
    let names = id.resource.strip_prefix("service/").and_then(|rest| rest.split_once('/'));
    let (cluster, service) = names.ok_or("needs a ResourceId of the form service/CLUSTER/NAME")?;
    Ok(vec![("ClusterName", cluster), ("ServiceName", service)])
}

fn target_group(label: &str) -> Read<Vec<(&'static str, &str)>> {
    let balancer = label.find("/targetgroup/").and_then(|end| label.get(..end));
    let parts = balancer.and_then(|it| Some((it, label.get(it.len() + 1..)?)));
    let hint = "must have the form app/NAME/ID/targetgroup/NAME/ID";
    let (balancer, group) = at("ResourceLabel", parts.ok_or(hint))?;
    Ok(vec![("LoadBalancer", balancer), ("TargetGroup", group)])
}

pub fn describe(stored: &Stored<'_>, rule: &TargetRule) -> Doc {
    let doc =
        structure! { "TargetValue": rule.target_value, "DisableScaleIn": rule.disable_scale_in };
    let Some(metric) = &rule.metric else { return doc };
    let watched =
        Watched { metric: metric.clone(), statistic: rule.statistic, period: rule.period };
    match &stored.notes.metric {
        Some(notes) if notes.means == watched => doc.and(&notes.written),
        _ => {
            let rest = structure! { "Statistic": rule.statistic.as_str(), "Period": rule.period };
            doc.with(CUSTOMIZED, metrics::describe(metric).and(rest))
        }
    }
}
