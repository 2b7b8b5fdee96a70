//! Asking for a decision, and saying in AWS's words when it was a refusal.

use super::{Asg, GROUP, done, open, policies};
use crate::{
    domain::{
        adjustment::Adjustment,
        decision::{Decision, Outcome, Reason},
        field::Field,
        policy::PolicyType,
        request::ExecuteDraft,
        size::Size,
    },
    http::aws::{Call, Code, Doc, Error, Params, Result, names::AwsName},
};

pub(super) async fn set(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, GROUP)?;
    let size: Size = params.need("DesiredCapacity")?;
    let honor_cooldown = params.flag("HonorCooldown")?;
    params.finish()?;

    let (mut open, _) = open(call.changeset().await?, &name).await?;
    // An adjustment would be cut to the limit, and AWS's callers expect that size or an error.
    let limits = open.ledger().group().limits();
    if !limits.contains(size) {
        return Err(Error::invalid(
            "DesiredCapacity",
            format!("must be within the limits {limits}"),
        ));
    }
    let decision = open.adjust(Adjustment::exact(size), honor_cooldown)?;
    open.commit().await?;
    answer(decision)
}

pub(super) async fn execute(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let (group, name) = policies::read_address(&mut params)?;
    let honor_cooldown = params.flag("HonorCooldown")?;
    let (value, threshold) = (params.field("MetricValue")?, params.field("BreachThreshold")?);
    params.finish()?;

    let dossier = call.dossier(&group).await?.filter(|dossier| Asg::of(dossier).is_some());
    let policy = dossier.as_ref().and_then(|dossier| dossier.ledger.policy(name.as_str()));
    let policy = policy.ok_or_else(|| policies::no_policy(&group, &name))?;
    if policy.spec.rule.kind() == PolicyType::Target {
        return Err(Error::invalid("PolicyName", "a target tracking policy cannot be executed"));
    }
    // For a step policy the cooldown stands for the warm-up, which no caller can skip.
    let honor_cooldown =
        Field::Given(honor_cooldown || policy.spec.rule.kind() != PolicyType::Simple);
    let draft = ExecuteDraft { value, threshold, honor_cooldown, ..ExecuteDraft::default() };
    answer(call.app.execute(&call.caller, &group, &name, draft, call.key).await?.decision)
}

/// It is a success if the size is now as asked, or as near as the limits allow.
fn answer(decision: Decision) -> Result<Doc> {
    let code = match decision.reason {
        Reason::NoChange | Reason::AtLimit | Reason::NoMatchingStep => return Ok(done()),
        Reason::Disabled | Reason::Deleting | Reason::NoValue | Reason::NoThreshold => {
            Code::Validation
        }
        reason if reason.outcome() == Outcome::Refused => Code::ActivityInProgress,
        _ => return Ok(done()),
    };
    Err(code.because(decision.message))
}
