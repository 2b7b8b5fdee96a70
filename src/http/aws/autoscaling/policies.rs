//! The policies of Auto Scaling groups.

use super::{Asg, GROUP};
use crate::{
    domain::{
        aws::{
            Subject,
            name::AwsName,
            policies::{Delete, PolicyInput, Put},
        },
        input::field::Field,
        policy::{PolicyType, Rule},
        value::{name::Name, seconds::Seconds},
    },
    http::aws::{
        Call, Doc, Params, Result,
        doc::structure,
        names::policy_in,
        paging::Pager,
        params::{Read, at, required, wanted},
        policy::{self, Stored, step, target},
    },
    wire::aws::POLICY_TYPES,
};

const POLICY: &str = "PolicyName";
const WARMUP: &str = "EstimatedInstanceWarmup";
const TARGET: &str = "TargetTrackingConfiguration";

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let group = AwsName::need(&mut params, GROUP)?;
    let name = AwsName::need(&mut params, POLICY)?;
    let kind = params.choice("PolicyType", &POLICY_TYPES)?.unwrap_or(PolicyType::Simple);
    let mut wanted = PolicyInput::default();
    wanted.draft.rule.kind = Field::Given(kind);
    wanted.draft.enabled = params.field("Enabled")?;
    let cooldown = read_rule(&mut params, kind, &group, &mut wanted)?;
    params.finish()?;
    let subject = Subject::Group(group);
    policy::put(call, &Put { subject, name, wanted, cooldown, default_cooldown: None }).await
}

/// Also returns the policy's cooldown or warm-up.
fn read_rule(
    params: &mut Params,
    kind: PolicyType,
    group: &AwsName,
    wanted: &mut PolicyInput,
) -> Read<Option<Seconds>> {
    // Terraform sends 0 for whichever of the two does not apply, and AWS lets that pass.
    let (pace, other) =
        if kind == PolicyType::Simple { ("Cooldown", WARMUP) } else { (WARMUP, "Cooldown") };
    params.refuse(other, Some("0"), &format!("this type of policy takes {pace}"))?;
    params.get::<Seconds>(other)?;
    match kind {
        PolicyType::Simple => {
            step::read_method(params, wanted)?;
            wanted.draft.rule.scaling_adjustment = params.field("ScalingAdjustment")?;
        }
        PolicyType::Step => step::read(params, wanted)?,
        PolicyType::Target => {
            let scaled = target::Scaled::Group(&group.text);
            required(TARGET, params.part(TARGET, |part| target::read(part, scaled, wanted))?)?;
        }
    }
    // Accept and ignore these for the policy types that do not use them.
    params.text("MetricAggregationType")?;
    if kind == PolicyType::Target {
        params.text("AdjustmentType")?;
    }
    params.get(pace)
}

/// The native names of the group and the policy, from an ARN or from both names.
pub(super) fn read_address(params: &mut Params) -> Read<(Name, Name)> {
    let (group, policy) = (AwsName::get(params, GROUP)?, params.need::<String>(POLICY)?);
    match policy_in(&policy) {
        Some(action) => Ok((action.group, action.policy)),
        None => Ok((required(GROUP, group)?.native, at(POLICY, AwsName::new(policy))?.native)),
    }
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let (group, name) = read_address(&mut params)?;
    params.finish()?;
    let subject = Subject::Group(AwsName { text: group.to_string(), native: group });
    call.run(&Delete { subject, name }).await
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = AwsName::get(&mut params, GROUP)?.map(|name| [name.native]);
    let (names, types): (Vec<String>, _) =
        (params.list("PolicyNames")?, params.list("PolicyTypes")?);
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;

    let listing = pager.in_groups(call, only.as_ref().map(|it| &it[..]), |details| {
        let Some(asg) = Asg::of(details) else { return Vec::new() };
        let passes = |it: &Stored<'_>| {
            let arn = call.policy_arn(&asg.group.name, &it.policy.name);
            (wanted(&names, it.name()) || names.contains(&arn)) && wanted(&types, it.kind())
        };
        let found = Stored::all(details).filter(passes);
        found.map(|it| (it.policy.name.to_string(), policy(call, &asg, &it))).collect()
    });
    Ok(listing.await?.answer("ScalingPolicies"))
}

fn policy(call: &Call<'_>, asg: &Asg, stored: &Stored<'_>) -> Doc {
    let spec = &stored.policy.spec;
    let rule = match &spec.rule {
        Rule::Simple(adjustment) => {
            let held_by_group = spec.honor_group_cooldown && spec.cooldown.is_zero();
            step::describe_method(adjustment.method()).and(structure! {
                "ScalingAdjustment": adjustment.amount(),
                "Cooldown": (!held_by_group).then_some(spec.cooldown),
            })
        }
        Rule::Step(rule) => step::describe(stored, rule).with(WARMUP, stored.cooldown()),
        Rule::Target(rule) => structure! {}
            .with(TARGET, target::describe(stored, rule))
            .with(WARMUP, stored.cooldown()),
    };
    stored.describe(call).and(rule).with(GROUP, asg.name()).with("Enabled", spec.enabled)
}
