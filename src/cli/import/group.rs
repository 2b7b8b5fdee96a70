//! `AWS::AutoScaling::AutoScalingGroup`. Where AWS's defaults differ from ours, they are written out.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Plan, Properties, Result, functions::Resolver, launch, members, plan::merged, properties::at,
};
use crate::domain::{
    aws::{
        launch::MIXED,
        meaning::{self, DEFAULT_COOLDOWN, launch::has_weights, termination},
    },
    group::ScaleInOrder,
    input::fault::Faults,
    value::{labels::Labels, size::Size},
};

pub const NAME: &str = "AutoScalingGroupName";

pub fn read(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let name = Resolver::new(from.template).name_of(from.id)?;
    from.lenient(|from| from.value(NAME));
    let mixed = counted_in_instances(from)?;
    let default = (!from.template.is_heat()).then_some(DEFAULT_COOLDOWN);
    let cooldown = from.get("Cooldown")?.or(default);
    let warm_up = from.get("DefaultInstanceWarmup")?.map_or(Ok(None), meaning::warmup);
    let warm_up = at("DefaultInstanceWarmup", warm_up)?;
    let min_size: Size = from.need("MinSize")?;
    let launch = launch::of_group(plan, from, mixed.as_ref());
    launch::remark_on_faults(plan, from, launch.as_ref());
    let fields = json!({
        "min_size": min_size,
        "max_size": from.need::<Size>("MaxSize")?,
        "desired_capacity": from.get::<Size>("DesiredCapacity")?,
        "cooldown": cooldown,
        "labels": tags(from),
        "scale_in_order": from.lenient(scale_in_order),
        "driver": plan.driver_name(),
        "launch": launch,
    });
    let fields = merged(fields, members::of_group(plan, from, min_size));
    plan.add_group(name.clone(), fields, warm_up.or(cooldown).unwrap_or_default())?;
    members::listed_hooks(plan, from, &name);
    Ok(())
}

/// Fails if the group's sizes are not counts of instances. Gives its mixed instances policy.
fn counted_in_instances(from: &mut Properties<'_>) -> Result<Option<Value>> {
    const TYPE: &str = "DesiredCapacityType";
    let advice = "and here a size counts members: write the sizes as counts of instances";
    if let Some(unit) = from.get::<String>(TYPE)?.filter(|unit| unit != "units") {
        return Err(Faults::one(TYPE, format!("its sizes count {unit}, {advice}")));
    }
    let may_have_weights = from.mentions(MIXED, "WeightedCapacity");
    let mixed =
        if may_have_weights { from.value(MIXED)? } else { from.lenient(|it| it.value(MIXED)) };
    if mixed.as_ref().is_some_and(has_weights) {
        let message = format!("its sizes count units of WeightedCapacity, {advice}");
        return Err(Faults::one(MIXED, message));
    }
    Ok(mixed)
}

fn scale_in_order(from: &mut Properties<'_>) -> Result<Option<ScaleInOrder>> {
    const POLICIES: &str = "TerminationPolicies";
    let policies: Vec<String> = from.get(POLICIES)?.unwrap_or_default();
    let order = at(POLICIES, termination::order(&policies))?;
    Ok(Some(order).filter(|order| *order != ScaleInOrder::default()))
}

/// A tag that cannot be read spoils no other.
pub fn tags(from: &mut Properties<'_>) -> BTreeMap<String, String> {
    let mut tags = BTreeMap::new();
    from.each_part("Tags", |tag| {
        tag.skip("PropagateAtLaunch");
        let key = tag.text("Key")?;
        if key.starts_with("tidegate:") {
            return Err(Faults::one(key, "is for the AWS API: write that field in the manifest"));
        }
        let value = at(&key, tag.text("Value"))?;
        let mut with = tags.clone();
        if with.insert(key.clone(), value).is_some() {
            return Err(Faults::one(key, "is there twice"));
        }
        tags.clone_from(Labels::new(with)?.as_map());
        Ok(())
    });
    tags
}
