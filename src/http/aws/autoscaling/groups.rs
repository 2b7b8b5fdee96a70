//! Creating, updating, suspending and deleting groups.

use super::{GROUP, hooks, read_subject, tagging, traffic};
use crate::{
    domain::{
        aws::{
            group_metrics,
            groups::{Create, Delete, GroupParameters, Update},
            launch,
            meaning::{
                self, DEFAULT_COOLDOWN,
                launch::has_weights,
                replacing::{self, HealthyRange},
                termination,
            },
            name::AwsName,
            notes::Settings,
            processes,
        },
        group::{GroupDraft, cooldown::CooldownDraft},
        input::{fault::Faults, field::Field},
    },
    http::aws::{
        Call, Doc, Params, Result,
        params::{Read, at},
    },
};

pub(super) const GRANULARITY: &str = "1Minute";

/// These say where and how AWS would run the members. Here the driver decides that.
const DESCRIPTIVE: [&str; 16] = [
    "AvailabilityZoneDistribution",
    "AvailabilityZoneIds",
    "AvailabilityZoneImpairmentPolicy",
    "AvailabilityZones",
    "CapacityRebalance",
    "CapacityReservationSpecification",
    "Context",
    "HealthCheckGracePeriod",
    "HealthCheckType",
    "InstanceLifecyclePolicy",
    "LoadBalancerNames",
    "PlacementGroup",
    "ServiceLinkedRoleARN",
    "TargetGroupARNs",
    "TrafficSources",
    "VPCZoneIdentifier",
];

/// Unsupported parameters that would change scaling, each with its harmless value and a hint.
const REFUSED: [(&str, Option<&str>, &str); 3] = [
    ("DeletionProtection", Some("none"), "remove it, and use Terraform's prevent_destroy"),
    ("DesiredCapacityType", Some("units"), "remove it, and give the sizes as numbers of instances"),
    ("InstanceId", None, "name a launch template"),
];

pub(super) async fn create(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    let tags = params.parts("Tags", tagging::read)?;
    let hooks = params.parts("LifecycleHookSpecificationList", hooks::read)?;
    let mut parameters = read(params)?;
    let cooldown = &mut parameters.draft.cooldown;
    *cooldown = cooldown.clone().over(Some(CooldownDraft::Length(DEFAULT_COOLDOWN)));
    call.run(&Create { name, parameters, tags, hooks }).await
}

pub(super) async fn update(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    call.run(&Update { name, parameters: read(params)? }).await
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let (name, force) = (AwsName::need(&mut params, GROUP)?, params.flag("ForceDelete")?);
    params.finish()?;
    call.run(&Delete { name, force }).await
}

pub(super) async fn suspend(call: &Call<'_>, mut params: Params, suspend: bool) -> Result<Doc> {
    let subject = read_subject(&mut params)?;
    let named = params.list(processes::NAME)?.into_iter().collect();
    params.finish()?;
    call.run(&processes::Change { subject, named, suspend }).await
}

pub(super) async fn collect(call: &Call<'_>, mut params: Params, enables: bool) -> Result<Doc> {
    let (subject, named) = (read_subject(&mut params)?, params.list("Metrics")?);
    if enables {
        params.choice("Granularity", &[(GRANULARITY, ())])?;
    }
    params.finish()?;
    call.run(&group_metrics::Change { subject, named, enables }).await
}

fn read(mut params: Params) -> Read<GroupParameters> {
    let mut draft = GroupDraft {
        min_size: params.field("MinSize")?,
        max_size: params.field("MaxSize")?,
        desired_capacity: params.field("DesiredCapacity")?,
        cooldown: params.get("DefaultCooldown")?.map(CooldownDraft::Length).into(),
        ..GroupDraft::default()
    };
    let warmup = match params.get::<i64>("DefaultInstanceWarmup")? {
        None => Field::Absent,
        Some(seconds) => {
            at("DefaultInstanceWarmup", meaning::warmup(seconds))?.map_or(Field::Null, Field::Given)
        }
    };
    let termination_policies: Vec<String> = params.list("TerminationPolicies")?;
    if !termination_policies.is_empty() {
        let order = at("TerminationPolicies", termination::order(&termination_policies))?;
        draft.provisioning.scale_in_order = Field::Given(order);
    }
    let lifetime = params.get("MaxInstanceLifetime")?.map(replacing::lifetime).transpose();
    let lifetime = at("MaxInstanceLifetime", lifetime)?.map_or(Field::Absent, or_null);
    let maintenance = params.part("InstanceMaintenancePolicy", |it| {
        HealthyRange::of_policy(it.get("MinHealthyPercentage")?, it.get("MaxHealthyPercentage")?)
    })?;
    let maintenance = maintenance.map_or(Field::Absent, or_null);
    let protects_new = params.get("NewInstancesProtectedFromScaleIn")?;
    let settings = read_settings(&mut params)?;
    params.finish()?;
    Ok(GroupParameters {
        draft,
        warmup,
        lifetime,
        maintenance,
        protects_new,
        termination_policies,
        settings,
    })
}

fn or_null<T>(value: Option<T>) -> Field<T> {
    value.map_or(Field::Null, Field::Given)
}

fn read_settings(params: &mut Params) -> Read<Settings> {
    for (name, harmless, hint) in REFUSED {
        params.refuse(name, harmless, hint)?;
    }
    params.flag("SkipZonalShiftValidation")?;
    traffic::check(params.clone())?;
    let mut settings = read_launch(params)?;
    settings.extend(params.settings(&[&REFUSED.map(|(name, ..)| name)[..], &DESCRIPTIVE].concat()));
    Ok(settings)
}

/// The launch configuration, template or mixed instances policy.
pub(super) fn read_launch(params: &mut Params) -> Read<Settings> {
    if params.peek(launch::MIXED).is_some_and(has_weights) {
        return Err(Faults::one(
            "MixedInstancesPolicy.LaunchTemplate.Overrides.WeightedCapacity",
            "is not supported: every instance counts as 1, so remove the weights and list types \
             of about the same size",
        ));
    }
    Ok(params.settings(&launch::SOURCES))
}
