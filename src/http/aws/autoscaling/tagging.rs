//! The tags of groups.

use super::{Asg, open, processes, save};
use crate::{
    domain::{fault::Faults, group::GroupDraft},
    http::aws::{
        Call, Doc, Error, Params, Result,
        doc::structure,
        names::AwsName,
        notes::GroupNotes,
        paging::Pager,
        params::{Read, at, choose, wanted},
        tags::{self, Tags},
    },
};

const RESOURCE_TYPE: &str = "auto-scaling-group";

pub struct Tag {
    group: Option<String>,
    key: String,
    value: Option<String>,
    propagates: bool,
}

impl Tag {
    pub fn read(params: &mut Params) -> Read<Self> {
        params.choice("ResourceType", &[(RESOURCE_TYPE, ())])?;
        Ok(Self {
            group: params.text("ResourceId")?,
            key: params.need("Key")?,
            value: params.text("Value")?,
            propagates: params.flag("PropagateAtLaunch")?,
        })
    }

    pub fn set(self, tags: &mut Tags, notes: &mut GroupNotes) {
        notes.propagated.remove(&self.key);
        notes.propagated.extend(self.propagates.then(|| self.key.clone()));
        tags.insert(self.key, self.value.unwrap_or_default());
    }

    /// With a value, it removes only a tag that has that value.
    fn unset(self, tags: &mut Tags, notes: &mut GroupNotes) {
        if self.value.is_none_or(|value| tags.get(&self.key) == Some(&value)) {
            tags.remove(&self.key);
            notes.propagated.remove(&self.key);
        }
    }

    pub fn describe(&self) -> Doc {
        structure! {
            "ResourceId": self.group.as_ref(),
            "ResourceType": RESOURCE_TYPE,
            "Key": &self.key,
            "Value": self.value.as_ref(),
            "PropagateAtLaunch": self.propagates,
        }
    }
}

pub(super) fn of(asg: &Asg) -> impl Iterator<Item = Tag> {
    tags::of(&asg.group.spec).into_iter().map(|(key, value)| Tag {
        group: Some(asg.name().to_owned()),
        propagates: asg.notes.propagated.contains(&key),
        key,
        value: Some(value),
    })
}

pub(super) async fn put(call: &Call<'_>, params: Params) -> Result<Doc> {
    edit(call, params, Tag::set).await
}

pub(super) async fn delete(call: &Call<'_>, params: Params) -> Result<Doc> {
    edit(call, params, Tag::unset).await
}

async fn edit(
    call: &Call<'_>,
    mut params: Params,
    apply: fn(Tag, &mut Tags, &mut GroupNotes),
) -> Result<Doc> {
    let written = params.parts("Tags", Tag::read)?;
    params.finish()?;
    let group = written.first().and_then(|tag| tag.group.clone());
    let group = group.filter(|group| written.iter().all(|tag| tag.group.as_ref() == Some(group)));
    let mend = "must all have the same ResourceId: make one call for each group";
    let name = at("ResourceId", AwsName::new(group.ok_or_else(|| Error::invalid("Tags", mend))?))?;

    let (mut open, mut notes) = open(call.changeset().await?, &name).await?;
    let spec = &open.ledger().group().spec;
    let (mut tags, mut draft) = (tags::of(spec), GroupDraft::default());
    for tag in written {
        apply(tag, &mut tags, &mut notes);
    }
    tags::write(tags, Some(spec), &mut draft)?;
    let suspended = processes::suspended(open.ledger().group(), &notes);
    open.patch(draft).await?;
    processes::expect_held(open.ledger().group(), &suspended)?;
    save(open, &notes).await
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    type Part = fn(&Tag) -> String;
    let parts: [(&str, Part); 4] = [
        (RESOURCE_TYPE, |tag| tag.group.clone().unwrap_or_default()),
        ("key", |tag| tag.key.clone()),
        ("value", |tag| tag.value.clone().unwrap_or_default()),
        ("propagate-at-launch", |tag| tag.propagates.to_string()),
    ];
    let filters = params.parts("Filters", |filter| {
        let part = at("Name", choose(&filter.need::<String>("Name")?, &parts))?;
        Ok::<_, Faults>((part, filter.list::<String>("Values")?))
    })?;
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;

    let listing = pager.in_groups(call, None, |dossier| {
        let Some(asg) = Asg::of(dossier) else { return Vec::new() };
        let passes = |tag: &Tag| filters.iter().all(|(part, values)| wanted(values, &part(tag)));
        of(&asg).filter(passes).map(|tag| (tag.key.clone(), tag.describe())).collect()
    });
    Ok(listing.await?.answer("Tags"))
}
