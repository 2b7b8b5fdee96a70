//! Calls on named instances.

use std::collections::BTreeSet;

use super::{Asg, GROUP, activities};
use crate::{
    domain::{
        aws::{
            hooks,
            instances::{Act, InstanceAction},
            meaning::hook::RESULTS,
            name::AwsName,
        },
        group::Group,
        input::fault::{Faults, excerpt},
    },
    http::aws::{
        Call, Doc, Error, Params, Result,
        doc::structure,
        params::{Read, required},
    },
};

const ID: &str = "InstanceId";
const IDS: &str = "InstanceIds";
const DECREMENT: &str = "ShouldDecrementDesiredCapacity";
const MOST_IDS: usize = 100;

pub(super) async fn protect(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let action = InstanceAction::Protect(params.need("ProtectedFromScaleIn")?);
    call.run(&on_several(params, action)?).await
}

pub(super) async fn standby(call: &Call<'_>, mut params: Params, enters: bool) -> Result<Doc> {
    let action = if enters {
        InstanceAction::EnterStandby { decrements: params.need(DECREMENT)? }
    } else {
        InstanceAction::ExitStandby
    };
    let activities = run(call, &on_several(params, action)?).await?;
    Ok(structure! { "Activities": Doc::List(activities) })
}

pub(super) async fn terminate(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let action = InstanceAction::Terminate { decrements: params.need(DECREMENT)? };
    if params.peek(IDS).is_some() {
        let activities = run(call, &on_several(params, action)?).await?;
        return Ok(structure! { "Activities": Doc::List(activities) });
    }
    let (id, group): (String, _) = (params.need(ID)?, AwsName::get(&mut params, GROUP)?);
    params.finish()?;
    let implied =
        || Group::of_member(&id).map(|native| AwsName { text: native.to_string(), native });
    let unknown = || Error::invalid(ID, format!("{} is no instance of a group", excerpt(&id, 128)));
    let group = group.or_else(implied).ok_or_else(unknown)?;
    Ok(structure! { "Activity": run(call, &Act { group, ids: [id].into(), action }).await?.pop() })
}

pub(super) async fn complete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    const RESULT: &str = "LifecycleActionResult";
    let result = required(RESULT, params.choice(RESULT, &RESULTS)?)?;
    let action = InstanceAction::Complete { hook: params.need(hooks::NAME)?, result };
    call.run(&on_waiting(params, action)?).await
}

pub(super) async fn heartbeat(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let action = InstanceAction::Heartbeat { hook: params.need(hooks::NAME)? };
    call.run(&on_waiting(params, action)?).await
}

fn on_several(mut params: Params, action: InstanceAction) -> Read<Act> {
    let group = AwsName::need(&mut params, GROUP)?;
    let ids: BTreeSet<String> = params.list(IDS)?.into_iter().collect();
    if !(1..=MOST_IDS).contains(&ids.len()) {
        return Err(Faults::one(IDS, format!("must name from 1 to {MOST_IDS} instances")));
    }
    params.finish().map(|()| Act { group, ids, action })
}

fn on_waiting(mut params: Params, action: InstanceAction) -> Read<Act> {
    params.refuse(
        "LifecycleActionToken",
        None,
        "tidegate gives out none, so name the InstanceId",
    )?;
    let (group, id) = (AwsName::need(&mut params, GROUP)?, params.need(ID)?);
    params.finish().map(|()| Act { group, ids: [id].into(), action })
}

/// Gives the latest activity of each instance.
async fn run(call: &Call<'_>, command: &Act) -> Result<Vec<Doc>> {
    call.run(command).await?;
    let (asg, mut found) = (Asg::find(call, &command.group).await?, Vec::new());
    for id in &command.ids {
        found.extend(activities::latest(call, &asg, id).await?);
    }
    Ok(found)
}
