//! The tags of alarms, which are their labels.

use crate::{
    app::Write,
    domain::{
        alarm::AlarmDraft, field::Field, id::Precondition, labels::Labels, name::Name, page::Page,
    },
    http::aws::{
        Call, Code, Doc, Error, Params, Result,
        doc::structure,
        names::resource,
        params::{Read, at},
        tags::Tags,
    },
};

pub(super) fn read(params: &mut Params) -> Read<Tags> {
    let tag = |tag: &mut Params| Ok((tag.need("Key")?, tag.text("Value")?.unwrap_or_default()));
    Ok(params.parts("Tags", tag)?.into_iter().collect())
}

pub(super) async fn list(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = [addressed(&mut params)?];
    params.finish()?;
    let found = call.app.annexed_alarms(&call.caller, Some(&only), Page { limit: 1, after: None });
    let (alarm, _) = found.await?.items.pop().ok_or_else(unknown)?;
    let tags = alarm
        .spec
        .labels
        .as_map()
        .iter()
        .map(|(key, value)| structure! { "Key": key, "Value": value });
    Ok(structure! { "Tags": tags.collect::<Doc>() })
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
    let mut changeset = call.changeset().await?;
    let mut tags = changeset.alarm(&name).await?.ok_or_else(unknown)?.spec.labels.as_map().clone();
    change(&mut tags);
    let draft = AlarmDraft {
        labels: Field::Given(at("Tags", Labels::new(tags))?),
        ..AlarmDraft::default()
    };
    changeset.write_alarm(&Write::Patch(name, Precondition::None), draft).await?;
    changeset.commit().await?;
    Ok(structure! {})
}

fn addressed(params: &mut Params) -> Result<Name> {
    let arn: String = params.need("ResourceARN")?;
    let name = resource(&arn, "cloudwatch").and_then(|it| it.strip_prefix("alarm:")?.parse().ok());
    name.ok_or_else(unknown)
}

fn unknown() -> Error {
    Code::UnknownArn.because("ResourceARN is not that of an alarm")
}
