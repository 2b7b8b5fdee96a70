//! AWS's alarms and metrics. A metric becomes the pushed series `Namespace/MetricName`, with its
//! dimensions for labels.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    Plan, Properties, Result,
    plan::merged,
    properties::{at, required},
};
use crate::{
    cli::output::cell,
    domain::{
        alerting::alarm::MissingData,
        input::fault::Faults,
        metric::Statistic,
        value::{labels::Labels, number::Number, seconds::Seconds},
    },
    wire::aws::{
        COMPARISONS, DEFAULT_PERIOD, GROUP_DIMENSION, GROUP_METRICS, GROUP_NAMESPACE, metric_name,
    },
};

pub fn alarm(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let targets = plan.targets(from, "AlarmActions")?;
    from.refuse("ExtendedStatistic", "there are no percentiles: use a query on a metric source")?;
    let watched = watched(from)?;
    let periods: i64 = from.need("EvaluationPeriods")?;
    // Over a single period, all aggregations come to the same.
    let mut aggregations: BTreeSet<_> =
        targets.iter().filter_map(|target| target.aggregation).filter(|_| periods > 1).collect();
    if aggregations.len() > 1 {
        return Err("its policies differ in MetricAggregationType: give each an alarm".into());
    }
    let comparison = from.choice("ComparisonOperator", &COMPARISONS)?;
    let fields = json!({
        "period": from.need::<Seconds>("Period")?,
        "evaluation_periods": periods,
        "datapoints_to_alarm": from.get::<i64>("DatapointsToAlarm")?,
        "comparison": required("ComparisonOperator", comparison)?,
        "threshold": from.need::<Number>("Threshold")?,
        "treat_missing_data": from.get::<MissingData>("TreatMissingData")?,
        "action_value": aggregations.pop_first(),
        "actions_enabled": from.get::<bool>("ActionsEnabled")?,
        "actions": targets,
    });
    remark_on_metric(from, &watched);
    let name = from.lenient(|from| from.get::<String>("AlarmName"));
    plan.add_alarm(name.as_deref().unwrap_or(from.id), merged(fields, watched))
}

/// A `TargetTrackingConfiguration`, as the fields of a target policy.
pub fn tracking(from: &mut Properties<'_>, group: &str) -> Result<Value> {
    let predefined = from.part("PredefinedMetricSpecification", |from| {
        const TYPE: &str = "PredefinedMetricType";
        let name =
            metric_name(GROUP_NAMESPACE, required(TYPE, from.choice(TYPE, &GROUP_METRICS)?)?)?;
        Ok(json!({"metric": {"name": name, "labels": {GROUP_DIMENSION: group}}}))
    })?;
    let customized = from.part("CustomizedMetricSpecification", |from| {
        let period = from.get("Period")?.unwrap_or(DEFAULT_PERIOD);
        Ok(merged(watched(from)?, json!({ "period": period })))
    })?;
    let fields = json!({
        "target_value": from.need::<Number>("TargetValue")?,
        "disable_scale_in": from.get::<bool>("DisableScaleIn")?,
        "period": DEFAULT_PERIOD,
    });
    Ok(merged(fields, predefined.xor(customized).ok_or("must specify one metric")?))
}

fn watched(from: &mut Properties<'_>) -> Result<Value> {
    from.refuse("Metrics", "there is no metric math: use a query on a metric source")?;
    let metric = from.text("MetricName")?;
    let name = metric_name(&from.text("Namespace")?, &metric);
    let name = name.map_err(|why| Faults::one("MetricName", why))?;
    Ok(json!({
        "metric": {"name": name, "labels": labels(from, "Dimensions", "Name")?},
        "statistic": from.need::<Statistic>("Statistic")?,
    }))
}

/// A list of pairs, each with a `Value`.
pub fn labels(from: &mut Properties<'_>, list: &str, key: &str) -> Result<Labels> {
    let pairs = from.parts(list, |pair| {
        pair.skip("PropagateAtLaunch");
        Ok((pair.text(key)?, pair.text("Value")?))
    })?;
    let count = pairs.len();
    let labels = at(list, Labels::new(pairs.into_iter().collect()))?;
    if labels.as_map().len() == count {
        Ok(labels)
    } else {
        Err(Faults::one(list, "name a key twice"))
    }
}

/// The cloud collected this metric by itself. Here it must be pushed, or the alarm never fires.
pub fn remark_on_metric(from: &mut Properties<'_>, fields: &Value) {
    let Some(name) = fields.pointer("/metric/name") else { return };
    let labels = fields.pointer("/metric/labels").unwrap_or(&Value::Null);
    let name = cell(name);
    from.remark(format!("to do: push {name} with the labels {labels}, or query a metric source"));
}
