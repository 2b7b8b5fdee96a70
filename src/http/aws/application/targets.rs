//! Registering, listing and deregistering scalable targets.

use super::{Selection, identify, read_address, tagging};
use crate::{
    domain::{
        aws::{
            metadata::MetadataKey,
            targets::{Deregister, Register, SCHEDULED},
        },
        group::limits::Direction,
    },
    http::aws::{Call, Doc, Params, Result, doc::structure, paging::Pager},
};

const SUSPENSIONS: [(&str, Direction); 2] =
    [("DynamicScalingInSuspended", Direction::In), ("DynamicScalingOutSuspended", Direction::Out)];

pub(super) async fn register(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = read_address(&mut params)?;
    let mut paused = Vec::new();
    let suspends_schedules = params.part("SuspendedState", |state| {
        for (name, direction) in SUSPENSIONS {
            paused.extend(state.get(name)?.map(|is_paused| (direction, is_paused)));
        }
        state.get(SCHEDULED)
    })?;
    let command = Register {
        address,
        min_size: params.field("MinCapacity")?,
        max_size: params.field("MaxCapacity")?,
        paused,
        suspends_schedules: suspends_schedules.flatten(),
        role: params.text("RoleARN")?,
        tags: tagging::read(&mut params)?,
    };
    params.finish()?;
    Ok(call
        .run(&command)
        .await?
        .with("ScalableTargetARN", tagging::arn(call, &command.address.group)))
}

pub(super) async fn deregister(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = read_address(&mut params)?;
    params.finish()?;
    call.run(&Deregister(address)).await
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let resources = params.list("ResourceIds")?;
    let selection = Selection::read(&mut params, resources)?;
    let pager = Pager::read(&mut params, "MaxResults")?;
    params.finish()?;

    let only = selection.groups();
    let listing = pager.in_groups(call, only.as_deref(), |details| {
        let Some((id, notes)) = selection.pick(details) else { return Vec::new() };
        let group = details.loaded.group();
        let state = SUSPENSIONS.iter().fold(structure! {}, |state, (name, direction)| {
            state.with(name, group.spec.paused.contains(direction))
        });
        let doc = identify(&id).and(&notes.settings).and(structure! {
            "ScalableTargetARN": tagging::arn(call, &group.name),
            "MinCapacity": group.spec.limits.min(),
            "MaxCapacity": group.spec.limits.max(),
            "SuspendedState": state.with(SCHEDULED, notes.suspended.contains(SCHEDULED)),
            "CreationTime": details.aws_metadata.created_at(MetadataKey::Group(group.id)),
        });
        vec![(String::new(), doc)]
    });
    Ok(listing.await?.answer("ScalableTargets"))
}
