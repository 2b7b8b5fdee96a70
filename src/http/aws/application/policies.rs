//! The policies of scalable targets.

use super::{Selection, identify, read_address};
use crate::{
    domain::{
        aws::{
            Subject, TargetAddress,
            metadata::MetadataKey,
            name::AwsName,
            policies::{Delete, PolicyInput, Put},
        },
        input::{fault::Faults, field::Field},
        policy::{PolicyType, Rule},
    },
    http::aws::{
        Call, Doc, Params, Result,
        doc::structure,
        paging::Pager,
        params::{Read, required, wanted},
        policy::{self, Stored, step, target},
    },
    wire::aws::{DEFAULT_COOLDOWN, POLICY_TYPES},
};

const STEP: &str = "StepScalingPolicyConfiguration";
const TARGET: &str = "TargetTrackingScalingPolicyConfiguration";

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = read_address(&mut params)?;
    let name = AwsName::need(&mut params, "PolicyName")?;
    policy::put(call, &read(params, address, name)?).await
}

fn read(mut params: Params, address: TargetAddress, name: AwsName) -> Read<Put> {
    let implied = if params.peek(TARGET).is_some() { PolicyType::Target } else { PolicyType::Step };
    let kind = params.choice("PolicyType", &POLICY_TYPES)?.unwrap_or(implied);
    let mut wanted = PolicyInput::default();
    wanted.draft.rule.kind = Field::Given(kind);
    let cooldown = match kind {
        PolicyType::Simple => {
            return Err(Faults::one("PolicyType", "must be StepScaling or TargetTrackingScaling"));
        }
        PolicyType::Step => {
            let read = params.part(STEP, |part| {
                step::read(part, &mut wanted)?;
                part.get("Cooldown")
            });
            required(STEP, read?)?
        }
        PolicyType::Target => {
            let read = params.part(TARGET, |part| {
                target::read(part, target::Scaled::Target(&address.id), &mut wanted)?;
                let written = part.get("ScaleInCooldown")?;
                wanted.notes.default_scale_in = written.is_none().then_some(DEFAULT_COOLDOWN);
                let after = written.unwrap_or(DEFAULT_COOLDOWN);
                wanted.draft.rule.target.scale_in_after = Field::Given(after);
                part.get("ScaleOutCooldown")
            });
            required(TARGET, read?)?
        }
    };
    params.finish()?;
    let (subject, default_cooldown) = (Subject::Target(address), Some(DEFAULT_COOLDOWN));
    Ok(Put { subject, name, wanted, cooldown, default_cooldown })
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = read_address(&mut params)?;
    let name = AwsName::need(&mut params, "PolicyName")?;
    params.finish()?;
    call.run(&Delete { subject: Subject::Target(address), name: name.native }).await
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let resource = params.text("ResourceId")?;
    let selection = Selection::read(&mut params, resource.into_iter().collect())?;
    let names: Vec<String> = params.list("PolicyNames")?;
    let pager = Pager::read(&mut params, "MaxResults")?;
    params.finish()?;

    let only = selection.groups();
    let listing = pager.in_groups(call, only.as_deref(), |details| {
        let Some((id, _)) = selection.pick(details) else { return Vec::new() };
        let found = Stored::all(details).filter(|stored| wanted(&names, stored.name()));
        found.map(|it| (it.policy.name.to_string(), policy(call, &it).and(identify(&id)))).collect()
    });
    Ok(listing.await?.answer("ScalingPolicies"))
}

fn policy(call: &Call<'_>, stored: &Stored<'_>) -> Doc {
    let created = stored.details.aws_metadata.created_at(MetadataKey::Policy(stored.policy.id));
    let doc = stored.describe(call).with("CreationTime", created);
    match &stored.policy.spec.rule {
        // Only the REST API can give a target a simple policy, and this service cannot express it.
        Rule::Simple(_) => doc,
        Rule::Step(rule) => {
            doc.with(STEP, step::describe(stored, rule).with("Cooldown", stored.cooldown()))
        }
        Rule::Target(rule) => {
            let after =
                Some(rule.scale_in_after).filter(|it| Some(*it) != stored.notes.default_scale_in);
            let cooldowns =
                structure! { "ScaleOutCooldown": stored.cooldown(), "ScaleInCooldown": after };
            doc.with(TARGET, target::describe(stored, rule).and(cooldowns))
        }
    }
}
