//! `OS::Heat::*` and Aodh's alarms. Heat's rules for scaling are ours, so fields carry straight over.

use serde_json::{Value, json};

use super::{
    Plan, Properties, Result, cloudwatch, launch, members, plan::merged, properties::required,
    updates,
};
use crate::{
    domain::{
        alerting::alarm::AlarmDraft,
        input::fault::Faults,
        metric::Statistic,
        scaling::adjustment::AdjustmentType,
        value::{number::Number, seconds::Seconds, size::Size},
    },
    wire,
};

const COMPARISONS: [(&str, &str); 4] = [("gt", ">"), ("ge", ">="), ("lt", "<"), ("le", "<=")];

pub fn group(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let min_size: Size = from.need("min_size")?;
    let (launch, rollout) = if plan.driver.is_some() {
        (from.lenient(|from| from.value("resource")), updates::of_heat(from, min_size))
    } else {
        from.leave_out("resource", launch::NO_DRIVER);
        from.leave_out(updates::OF_HEAT, members::NEEDS_DRIVER);
        (None, None)
    };
    if launch.is_some() {
        from.remark(
            "to do: resource is copied into launch as it is, which suits a driver of your own; for \
             a built-in driver, rewrite launch with that driver's keys",
        );
    }
    launch::remark_on_faults(plan, from, launch.as_ref().and_then(Value::as_object));
    let fields = json!({
        "min_size": min_size,
        "max_size": from.need::<Size>("max_size")?,
        "desired_capacity": from.get::<Size>("desired_capacity")?,
        "cooldown": from.get::<Seconds>("cooldown")?,
        "driver": plan.driver_name(),
        "launch": launch,
        "rollout": rollout,
    });
    plan.add_group(from.id.to_owned(), fields, Seconds::ZERO)
}

pub fn policy(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let fields = json!({
        "type": "simple",
        "adjustment_type": from.need::<AdjustmentType>("adjustment_type")?,
        "scaling_adjustment": from.need::<i64>("scaling_adjustment")?,
        "min_adjustment_magnitude": from.get::<Size>("min_adjustment_step")?.filter(|it| *it != Size::ZERO),
        "cooldown": from.get::<Seconds>("cooldown")?,
    });
    plan.add_policy(&from.text("auto_scaling_group_id")?, from.id, wire::read(&fields)?, None)
}

pub fn meter_alarm(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let fields = json!({
        "statistic": from.choice("statistic", &statistics("avg"))?,
        "period": from.get::<Seconds>("period")?,
    });
    alarm(plan, from, "meter_name", fields)
}

pub fn gnocchi_alarm(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let fields = json!({
        "statistic": required("aggregation_method", from.choice("aggregation_method", &statistics("mean"))?)?,
        "period": from.get::<Seconds>("granularity")?,
    });
    alarm(plan, from, "metric", fields)
}

fn statistics(average: &str) -> [(&str, Statistic); 5] {
    [
        (average, Statistic::Average),
        ("sum", Statistic::Sum),
        ("min", Statistic::Minimum),
        ("max", Statistic::Maximum),
        ("count", Statistic::SampleCount),
    ]
}

fn alarm(plan: &mut Plan, from: &mut Properties<'_>, metric: &str, own: Value) -> Result<()> {
    let targets = plan.targets(from, "alarm_actions")?;
    if from.value("time_constraints")?.is_some_and(|windows| windows != json!([])) {
        return Err(Faults::one("time_constraints", "alarms are evaluated at all hours"));
    }
    if from.get("repeat_actions")? == Some(false) {
        from.remark(
            "left out repeat_actions: it fires once a period while it holds, as cooldowns allow",
        );
    }
    let comparison = from.choice("comparison_operator", &COMPARISONS)?;
    let hint = || Faults::one("comparison_operator", "is eq by default, which has no counterpart");
    // Aodh picks a group's servers by a query. Here a label says whose numbers they are.
    let labels = json!({"group": targets.first().map(|target| &target.action.group)});
    let fields = json!({
        "metric": {"name": from.text(metric)?, "labels": labels},
        "evaluation_periods": from.get::<i64>("evaluation_periods")?,
        "comparison": comparison.ok_or_else(hint)?,
        "threshold": from.need::<Number>("threshold")?,
        "actions_enabled": from.get::<bool>("enabled")?,
        "actions": targets.iter().map(|target| &target.action).collect::<Vec<_>>(),
    });
    let draft: AlarmDraft = wire::read(&merged(fields, own))?;
    cloudwatch::remark_on_metric(from, &draft.metric);
    plan.add_alarm(from.id, draft)
}
