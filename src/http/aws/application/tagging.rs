//! The tags of scalable targets.

use serde_json::Value;

use crate::{
    domain::{annex::Anchor, fault::excerpt, group::GroupDraft, name::Name},
    http::aws::{
        Call, Code, Doc, Error, Params, Result,
        doc::structure,
        names::resource,
        notes::GroupNotes,
        params::{Read, at},
        tags::{self, Tags},
    },
    wire::Input,
};

const SERVICE: &str = "application-autoscaling";
const KIND: &str = "scalable-target/";

pub(super) fn arn(call: &Call<'_>, group: &Name) -> String {
    call.arn(SERVICE, &format!("{KIND}{group}"))
}

pub(super) fn read(params: &mut Params) -> Read<Tags> {
    let tag = |(key, value): (String, Value)| {
        let value = at(&excerpt(&key, 128), String::read(&value))?;
        Ok((key, value))
    };
    let tags =
        params.part("Tags", |tags| std::mem::take(&mut tags.0).into_iter().map(tag).collect());
    tags.map(Option::unwrap_or_default)
}

pub(super) async fn list(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = addressed(&mut params)?;
    params.finish()?;
    let dossier = call.dossier(&name).await?.ok_or_else(unknown)?;
    let group = dossier.ledger.group();
    dossier.annexes.read::<GroupNotes>(Anchor::Group(group.id)).target.ok_or_else(unknown)?;
    let tags = tags::of(&group.spec).into_iter().map(|(key, value)| (key, value.into()));
    Ok(structure! { "Tags": Doc::Structure(tags.collect()) })
}

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let added = read(&mut params)?;
    edit(call, params, |tags| tags.extend(added)).await
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let keys: Vec<String> = params.list("TagKeys")?;
    edit(call, params, |tags| tags.retain(|key, _| !keys.contains(key))).await
}

async fn edit(call: &Call<'_>, mut params: Params, change: impl FnOnce(&mut Tags)) -> Result<Doc> {
    let name = addressed(&mut params)?;
    params.finish()?;
    let mut open = call.changeset().await?.open(&name).await?.ok_or_else(unknown)?;
    open.annexes().read::<GroupNotes>(open.anchor()).target.ok_or_else(unknown)?;
    let spec = &open.ledger().group().spec;
    let (mut all, mut draft) = (tags::of(spec), GroupDraft::default());
    change(&mut all);
    tags::write(all, Some(spec), &mut draft)?;
    open.patch(draft).await?;
    open.commit().await?;
    Ok(structure! {})
}

fn addressed(params: &mut Params) -> Result<Name> {
    let arn: String = params.need("ResourceARN")?;
    let name = resource(&arn, SERVICE).and_then(|it| it.strip_prefix(KIND)?.parse().ok());
    name.ok_or_else(unknown)
}

fn unknown() -> Error {
    Code::UnknownArn.because("ResourceARN is not that of a scalable target")
}
