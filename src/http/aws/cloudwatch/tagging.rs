//! The tags of alarms, which are their labels.

use crate::{
    domain::{
        aws::{
            alarms::{EditTags, UNKNOWN_ARN},
            tags::{TagEdit, Tags},
        },
        value::{name::Name, page::Page},
    },
    http::aws::{Call, Doc, Params, Result, doc::structure, names::resource, params::Read},
};

pub(super) fn read(params: &mut Params) -> Read<Tags> {
    let tag = |tag: &mut Params| Ok((tag.need("Key")?, tag.text("Value")?.unwrap_or_default()));
    Ok(params.parts("Tags", tag)?.into_iter().collect())
}

pub(super) async fn list(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = [addressed(&mut params)?];
    params.finish()?;
    let found =
        call.app.alarms_with_metadata(&call.caller, Some(&only), Page { limit: 1, after: None });
    let (alarm, _) = found.await?.items.pop().ok_or(UNKNOWN_ARN)?;
    let tags = alarm
        .spec
        .labels
        .as_map()
        .iter()
        .map(|(key, value)| structure! { "Key": key, "Value": value });
    Ok(structure! { "Tags": tags.collect::<Doc>() })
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
    let name = addressed(&mut params)?;
    params.finish()?;
    call.run(&EditTags { name, edit }).await
}

fn addressed(params: &mut Params) -> Result<Name> {
    let arn: String = params.need("ResourceARN")?;
    let name = resource(&arn, "cloudwatch").and_then(|it| it.strip_prefix("alarm:")?.parse().ok());
    Ok(name.ok_or(UNKNOWN_ARN)?)
}
