//! The tags of scalable targets.

use serde_json::Value;

use crate::{
    domain::{
        aws::{
            metadata::MetadataKey,
            notes::GroupNotes,
            tags::{self, TagEdit, Tags},
            targets::{EditTags, UNKNOWN_ARN},
        },
        input::fault::excerpt,
        value::name::Name,
    },
    http::aws::{
        Call, Doc, Params, Result,
        doc::structure,
        names::resource,
        params::{Read, at},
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
    let details = call.details(&name).await?.ok_or(UNKNOWN_ARN)?;
    let group = details.loaded.group();
    details
        .aws_metadata
        .read::<GroupNotes>(MetadataKey::Group(group.id))
        .target
        .ok_or(UNKNOWN_ARN)?;
    let tags = tags::of(&group.spec).into_iter().map(|(key, value)| (key, value.into()));
    Ok(structure! { "Tags": Doc::Structure(tags.collect()) })
}

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let added = TagEdit::Add(read(&mut params)?);
    edit(call, params, added).await
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let removed = TagEdit::Remove(params.list("TagKeys")?);
    edit(call, params, removed).await
}

async fn edit(call: &Call<'_>, mut params: Params, edit: TagEdit) -> Result<Doc> {
    let group = addressed(&mut params)?;
    params.finish()?;
    call.run(&EditTags { group, edit }).await
}

fn addressed(params: &mut Params) -> Result<Name> {
    let arn: String = params.need("ResourceARN")?;
    let name = resource(&arn, SERVICE).and_then(|it| it.strip_prefix(KIND)?.parse().ok());
    Ok(name.ok_or(UNKNOWN_ARN)?)
}
