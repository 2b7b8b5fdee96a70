//! Creating, updating and deleting groups.

use serde_json::Value;

use super::{GROUP, done, launch, open, policies, save, tagging};
use crate::{
    domain::{
        cooldown::CooldownDraft,
        fault::Faults,
        field::Field,
        group::{GroupDraft, ScaleInOrder},
        limits::Limits,
        member::Disposal,
    },
    http::aws::{
        Call, Code, Doc, Error, Params, Result,
        names::AwsName,
        notes::GroupNotes,
        params::{Read, Settings, at, choose},
        tags,
    },
    wire::aws::DEFAULT_COOLDOWN,
};

/// A group has one of these at a time.
const LAUNCH_SOURCES: [&str; 3] = [launch::NAME, "LaunchTemplate", "MixedInstancesPolicy"];

/// These say where and how AWS would run the members, which here is the driver's business.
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

/// What would change scaling, with the value at which it does not, and the mend.
const REFUSED: [(&str, Option<&str>, &str); 7] = [
    ("DeletionProtection", Some("none"), "remove it"),
    ("DesiredCapacityType", Some("units"), "sizes count members"),
    ("InstanceId", None, "name a launch template"),
    ("InstanceMaintenancePolicy", None, "remove it"),
    ("LifecycleHookSpecificationList", None, "have the driver report a member as starting"),
    ("MaxInstanceLifetime", Some("0"), "members are not replaced for their age"),
    ("NewInstancesProtectedFromScaleIn", Some("false"), "protect members over the REST API"),
];

pub const TERMINATION_POLICIES: [(&str, ScaleInOrder); 3] = [
    ("Default", ScaleInOrder::Newest),
    ("NewestInstance", ScaleInOrder::Newest),
    ("OldestInstance", ScaleInOrder::Oldest),
];

pub(super) async fn create(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    let launch = launch::named_in(&params)?;
    let mut notes = GroupNotes { name: Some(name.text.clone()), ..GroupNotes::default() };
    let mut tags = tags::Tags::new();
    for tag in params.parts("Tags", tagging::Tag::read)? {
        tag.set(&mut tags, &mut notes);
    }
    let mut draft = read(params, &mut notes)?;
    draft.name = Field::Given(name.native.clone());
    draft.cooldown = draft.cooldown.over(Some(CooldownDraft::Length(DEFAULT_COOLDOWN)));
    tags::write(tags, None, &mut draft)?;

    let mut changeset = call.changeset().await?;
    if changeset.dossier(&name.native).await?.is_some() {
        return Err(
            Code::AlreadyExists.because(format!("the group {} already exists", name.native))
        );
    }
    launch::expect(&mut changeset, launch).await?;
    save(changeset.create_group(draft).await?, &notes).await
}

pub(super) async fn update(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    let mut changeset = call.changeset().await?;
    launch::expect(&mut changeset, launch::named_in(&params)?).await?;
    let (mut open, mut notes) = open(changeset, &name).await?;
    let before = open.ledger().group().spec.limits;
    open.patch(read(params, &mut notes)?).await?;
    let group = open.ledger().group();
    for (field, limit) in [("MinSize", Limits::min as fn(_) -> _), ("MaxSize", Limits::max)] {
        let wanted = limit(group.spec.limits);
        if wanted != limit(before) && wanted != limit(group.limits()) {
            let mend = "is overridden by a scheduled action: change or delete that first";
            return Err(Error::invalid(field, mend));
        }
    }
    policies::follow_defaults(&mut open, &notes).await?;
    save(open, &notes).await
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    let force = params.flag("ForceDelete")?;
    params.finish()?;
    let (open, _) = open(call.changeset().await?, &name).await?;
    let group = open.ledger().group();
    let running =
        group.capacity().map_or(group.state.desired, |it| it.total.max(group.state.desired));
    if running.get() > 0 && !force {
        let message =
            format!("{} still has instances; scale it to 0, or set ForceDelete", name.native);
        return Err(Code::InUse.because(message));
    }
    open.delete(Disposal::Delete).await?;
    Ok(done())
}

/// Reads what creating and updating share.
fn read(mut params: Params, notes: &mut GroupNotes) -> Read<GroupDraft> {
    let mut draft = GroupDraft {
        min_size: params.field("MinSize")?,
        max_size: params.field("MaxSize")?,
        desired_capacity: params.field("DesiredCapacity")?,
        cooldown: params.get("DefaultCooldown")?.map(CooldownDraft::Length).into(),
        ..GroupDraft::default()
    };
    if let Some(warmup) = params.get::<i64>("DefaultInstanceWarmup")? {
        let warmup = (warmup != -1).then(|| at("DefaultInstanceWarmup", warmup.try_into()));
        notes.warmup = warmup.transpose()?;
    }
    let termination: Vec<String> = params.list("TerminationPolicies")?;
    if !termination.is_empty() {
        draft.provisioning.scale_in_order = Field::Given(scale_in_order(&termination)?);
        notes.termination_policies = termination;
    }
    read_settings(&mut params, &mut notes.settings)?;
    params.finish().map(|()| draft)
}

fn read_settings(params: &mut Params, settings: &mut Settings) -> Read<()> {
    for (name, harmless, mend) in REFUSED {
        params.refuse(name, harmless, mend)?;
        params.keep(&[name], settings);
    }
    let overrides =
        params.peek("MixedInstancesPolicy").and_then(|it| it.pointer("/LaunchTemplate/Overrides"));
    let mut overrides = overrides.and_then(Value::as_array).into_iter().flatten();
    if overrides.any(|it| it.get("WeightedCapacity").is_some_and(|weight| weight != "1")) {
        let message = "is not supported: every member counts as 1";
        return Err(Faults::one(
            "MixedInstancesPolicy.LaunchTemplate.Overrides.WeightedCapacity",
            message,
        ));
    }
    if LAUNCH_SOURCES.iter().any(|name| params.peek(name).is_some()) {
        settings.retain(|name, _| !LAUNCH_SOURCES.contains(&name.as_str()));
    }
    params.keep(&LAUNCH_SOURCES, settings);
    params.keep(&DESCRIPTIVE, settings);
    params.flag("SkipZonalShiftValidation").map(drop)
}

/// No two members are of one age, so the first policy leaves no tie for the others to break.
pub fn scale_in_order(policies: &[String]) -> Read<ScaleInOrder> {
    let orders = policies.iter().map(|policy| choose(policy, &TERMINATION_POLICIES));
    let orders: Vec<_> = at("TerminationPolicies", orders.collect::<Result<_, _>>())?;
    Ok(orders.first().copied().unwrap_or_default())
}
