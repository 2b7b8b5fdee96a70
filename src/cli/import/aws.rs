//! `AWS::AutoScaling::*`. Where AWS's defaults differ from ours, they are written out.

use serde_json::{Value, json};

use super::{
    Plan, Properties, Result, cloudwatch, functions::Resolver, plan::merged, properties::required,
};
use crate::{
    domain::{
        Time,
        alerting::alarm::ActionValue,
        policy::PolicyType,
        scaling::adjustment::AdjustmentType,
        value::{number::Number, seconds::Seconds, size::Size},
    },
    wire::aws::{DEFAULT_COOLDOWN, POLICY_TYPES},
};

const GROUP: &str = "AutoScalingGroupName";

pub fn launch_configuration(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    if plan.driver.is_none() {
        return Err(
            "only a driver starts members; with --driver NAME this becomes its launch".into()
        );
    }
    plan.launches.insert(from.id.to_owned(), from.rest());
    Ok(())
}

pub fn group(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let name = Resolver::new(from.template).name_of(from.id)?;
    from.lenient(|from| from.value(GROUP));
    let default = (!from.template.is_heat()).then_some(DEFAULT_COOLDOWN);
    let cooldown = from.get("Cooldown")?.or(default);
    // -1 is how AWS spells "none".
    let warm_up = from.get::<i64>("DefaultInstanceWarmup")?.filter(|seconds| *seconds != -1);
    let warm_up = warm_up.map(Seconds::try_from).transpose()?.or(cooldown);
    let launch = from.lenient(|from| from.get::<String>("LaunchConfigurationName"));
    let launch = launch.filter(|_| plan.driver.is_some()).and_then(|name| {
        let found = plan.launches.get(&name);
        if found.is_none() {
            from.remark(format!("left out LaunchConfigurationName: {name} was not imported"));
        }
        found
    });
    let fields = json!({
        "min_size": from.need::<Size>("MinSize")?,
        "max_size": from.need::<Size>("MaxSize")?,
        "desired_capacity": from.get::<Size>("DesiredCapacity")?,
        "cooldown": cooldown,
        "labels": from.lenient(|from| cloudwatch::labels(from, "Tags", "Key")),
        "driver": plan.driver,
        "launch": launch,
    });
    plan.add_group(name, fields, warm_up.unwrap_or_default())
}

pub fn policy(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let group = from.text(GROUP)?;
    let warm_up = plan.group(&group)?.warm_up;
    let kind = from.choice("PolicyType", &POLICY_TYPES)?.unwrap_or(PolicyType::Simple);
    let (rule, aggregation) = match kind {
        PolicyType::Simple => {
            let amount = json!({"scaling_adjustment": from.need::<i64>("ScalingAdjustment")?});
            (merged(method(from)?, amount), None)
        }
        PolicyType::Step => {
            let aggregation = from.get("MetricAggregationType")?.unwrap_or(ActionValue::Average);
            (merged(method(from)?, steps(from)?), Some(aggregation))
        }
        PolicyType::Target => {
            const TRACKING: &str = "TargetTrackingConfiguration";
            let rule = from.part(TRACKING, |from| cloudwatch::tracking(from, &group))?;
            (required(TRACKING, rule)?, None)
        }
    };
    cloudwatch::remark_on_metric(from, &rule);
    let cooldown = match kind {
        PolicyType::Simple => from.get("Cooldown")?,
        _ => Some(from.get("EstimatedInstanceWarmup")?.unwrap_or(warm_up)),
    };
    // On AWS a policy's own cooldown replaces its group's. Heat waits for both.
    let replaces = cooldown.is_some() && !from.template.is_heat();
    let pace = json!({"type": kind, "cooldown": cooldown, "honor_group_cooldown": replaces.then_some(false)});
    plan.add_policy(&group, from.id, merged(rule, pace), aggregation)
}

fn method(from: &mut Properties<'_>) -> Result<Value> {
    let kind: AdjustmentType = from.need("AdjustmentType")?;
    let magnitude = from.get::<Size>("MinAdjustmentMagnitude")?.or(from.get("MinAdjustmentStep")?);
    Ok(
        json!({"adjustment_type": kind, "min_adjustment_magnitude": magnitude.filter(|it| *it != Size::ZERO)}),
    )
}

fn steps(from: &mut Properties<'_>) -> Result<Value> {
    let steps = from.parts("StepAdjustments", |step| {
        Ok(json!({
            "lower_bound": step.get::<Number>("MetricIntervalLowerBound")?,
            "upper_bound": step.get::<Number>("MetricIntervalUpperBound")?,
            "scaling_adjustment": step.need::<i64>("ScalingAdjustment")?,
        }))
    })?;
    Ok(json!({"bounds": "relative", "escalate": true, "steps": steps}))
}

pub fn schedule(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let sizes = json!({
        "min_size": from.get::<Size>("MinSize")?,
        "max_size": from.get::<Size>("MaxSize")?,
        "desired_capacity": from.get::<Size>("DesiredCapacity")?,
    });
    let when = match from.get::<String>("Recurrence")? {
        Some(cron) => json!({
            "cron": cron,
            "time_zone": from.get::<String>("TimeZone")?,
            "starts_at": from.get::<Time>("StartTime")?,
            "ends_at": from.get::<Time>("EndTime")?,
        }),
        None => json!({"at": from.need::<Time>("StartTime")?}),
    };
    plan.add_schedule(&from.text(GROUP)?, from.id, merged(sizes, when))
}
