//! Registering, listing and deregistering scalable targets.

use std::collections::BTreeSet;

use super::{Address, Selection, identify, tagging};
use crate::{
    domain::{
        annex::Anchor, fault::Faults, field::Field, group::GroupDraft, limits::Direction,
        member::Disposal,
    },
    http::aws::{
        Call, Code, Doc, Error, Params, Result,
        doc::structure,
        notes::GroupNotes,
        paging::Pager,
        params::{Read, Settings, required},
        tags,
    },
};

const SUSPENSIONS: [(&str, Direction); 2] =
    [("DynamicScalingInSuspended", Direction::In), ("DynamicScalingOutSuspended", Direction::Out)];

/// Only kept, since this service's scheduled actions are not supported.
const SCHEDULED: &str = "ScheduledScalingSuspended";

/// Creates the target, or changes what the call names.
pub(super) async fn register(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = Address::read(&mut params)?;
    let mut changeset = call.changeset().await?;
    let (mut open, notes) = if changeset.dossier(&address.group).await?.is_some() {
        let (mut open, mut notes) =
            address.open(changeset).await.map_err(|error| match error.code {
                Code::NotFound => Error::invalid(
                    "ResourceId",
                    format!("is the name of another group, {}", address.group),
                ),
                _ => error,
            })?;
        let spec = &open.ledger().group().spec;
        let mut all = tags::of(spec);
        all.extend(tagging::read(&mut params)?);
        let mut draft = read(params, spec.paused.clone(), &mut notes)?;
        tags::write(all, Some(spec), &mut draft)?;
        open.patch(draft).await?;
        (open, notes)
    } else {
        let mut notes = GroupNotes { target: Some(address.id), ..GroupNotes::default() };
        let all = tagging::read(&mut params)?;
        let mut draft = read(params, BTreeSet::new(), &mut notes)?;
        required("MinCapacity", draft.min_size.given())?;
        required("MaxCapacity", draft.max_size.given())?;
        draft.name = Field::Given(address.group.clone());
        tags::write(all, None, &mut draft)?;
        (changeset.create_group(draft).await?, notes)
    };
    open.attach(open.anchor(), &notes).await?;
    open.commit().await?;
    Ok(structure! { "ScalableTargetARN": tagging::arn(call, &address.group) })
}

fn read(
    mut params: Params,
    mut paused: BTreeSet<Direction>,
    notes: &mut GroupNotes,
) -> Read<GroupDraft> {
    let GroupNotes { settings, suspended, .. } = notes;
    params.part("SuspendedState", |state| {
        for (name, direction) in SUSPENSIONS {
            set(&mut paused, direction, state.get(name)?);
        }
        set(suspended, SCHEDULED.to_owned(), state.get(SCHEDULED)?);
        Ok(())
    })?;
    if suspended.contains(SCHEDULED) && paused.len() < SUSPENSIONS.len() {
        let mend = "needs both dynamic directions suspended too: only a full pause holds schedules";
        return Err(Faults::one(format!("SuspendedState.{SCHEDULED}"), mend));
    }
    let role = params.text("RoleARN")?.map(|role| ("RoleARN".to_owned(), role.into()));
    settings.extend(Settings::from_iter(role));
    let draft = GroupDraft {
        min_size: params.field("MinCapacity")?,
        max_size: params.field("MaxCapacity")?,
        paused: Field::Given(paused.into_iter().collect()),
        ..GroupDraft::default()
    };
    params.finish().map(|()| draft)
}

fn set<T: Ord>(members: &mut BTreeSet<T>, member: T, present: Option<bool>) {
    match present {
        Some(true) => drop(members.insert(member)),
        Some(false) => drop(members.remove(&member)),
        None => {}
    }
}

/// As on AWS, what was being scaled is left running.
pub(super) async fn deregister(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let address = Address::read(&mut params)?;
    params.finish()?;
    let (open, _) = address.open(call.changeset().await?).await?;
    open.delete(Disposal::Keep).await?;
    Ok(structure! {})
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let resources = params.list("ResourceIds")?;
    let selection = Selection::read(&mut params, resources)?;
    let pager = Pager::read(&mut params, "MaxResults")?;
    params.finish()?;

    let only = selection.groups();
    let listing = pager.in_groups(call, only.as_deref(), |dossier| {
        let Some((id, notes)) = selection.pick(dossier) else { return Vec::new() };
        let group = dossier.ledger.group();
        let state = SUSPENSIONS.iter().fold(structure! {}, |state, (name, direction)| {
            state.with(name, group.spec.paused.contains(direction))
        });
        let doc = identify(&id).and(&notes.settings).and(structure! {
            "ScalableTargetARN": tagging::arn(call, &group.name),
            "MinCapacity": group.spec.limits.min(),
            "MaxCapacity": group.spec.limits.max(),
            "SuspendedState": state.with(SCHEDULED, notes.suspended.contains(SCHEDULED)),
            "CreationTime": dossier.annexes.created_at(Anchor::Group(group.id)),
        });
        vec![(String::new(), doc)]
    });
    Ok(listing.await?.answer("ScalableTargets"))
}
