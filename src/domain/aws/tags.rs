//! A group's tags: its labels, and under `tidegate:` how its members are made.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{at, launch, meaning::launch::text, notes::GroupNotes};
use crate::domain::{
    group::{GroupDraft, GroupSpec},
    input::{
        fault::{Faults, excerpt},
        field::Field,
    },
    reconcile::driver::Launch,
    value::{labels::Labels, name::Name},
};

const OURS: &str = "tidegate:";
const DRIVER: &str = "tidegate:driver";
const LAUNCH: &str = "tidegate:launch:";
const LOAD_BALANCERS: &str = "tidegate:load-balancers";

pub type Tags = BTreeMap<String, String>;

/// A tag of an Auto Scaling group.
#[derive(Debug, Clone)]
pub struct Tag {
    pub group: Option<String>,
    pub key: String,
    pub value: Option<String>,
    pub propagates: bool,
}

impl Tag {
    pub fn set(&self, tags: &mut Tags, notes: &mut GroupNotes) {
        notes.propagated.remove(&self.key);
        notes.propagated.extend(self.propagates.then(|| self.key.clone()));
        tags.insert(self.key.clone(), self.value.clone().unwrap_or_default());
    }

    /// With a value, it removes only a tag that has that value.
    pub fn unset(&self, tags: &mut Tags, notes: &mut GroupNotes) {
        if self.value.as_ref().is_none_or(|value| tags.get(&self.key) == Some(value)) {
            tags.remove(&self.key);
            notes.propagated.remove(&self.key);
        }
    }
}

/// What `TagResource` or `UntagResource` asks for.
#[derive(Debug, Clone)]
pub enum TagEdit {
    Add(Tags),
    Remove(Vec<String>),
}

impl TagEdit {
    pub(super) fn apply(&self, mut tags: Tags) -> Tags {
        match self {
            Self::Add(added) => tags.extend(added.clone()),
            Self::Remove(keys) => tags.retain(|key, _| !keys.contains(key)),
        }
        tags
    }
}

/// The tags of an Auto Scaling group.
pub fn of_group(spec: &GroupSpec, notes: &GroupNotes) -> Tags {
    of(&tagged(spec, notes))
}

/// A group without what its launch template and its traffic sources have given it.
pub(super) fn tagged(spec: &GroupSpec, notes: &GroupNotes) -> GroupSpec {
    let mut spec = spec.clone();
    spec.provisioning.launch.retain(|key, value| !launch::is_handed(notes, key, value));
    spec.provisioning.load_balancers.retain(|name| !notes.attached.contains(name));
    spec
}

pub fn of(GroupSpec { labels, provisioning, .. }: &GroupSpec) -> Tags {
    let mut tags = labels.as_map().clone();
    tags.extend(provisioning.driver.as_ref().map(|name| (DRIVER.to_owned(), name.to_string())));
    tags.extend(provisioning.launch.iter().map(|(key, it)| (format!("{LAUNCH}{key}"), text(it))));
    if !provisioning.load_balancers.is_empty() {
        let names: Vec<_> = provisioning.load_balancers.iter().map(Name::as_str).collect();
        tags.insert(LOAD_BALANCERS.to_owned(), names.join(" "));
    }
    tags
}

/// Replaces all of a group's tags. A launch setting whose text is unchanged keeps its `stored`
/// value.
pub(super) fn write(
    tags: Tags,
    stored: Option<&GroupSpec>,
    draft: &mut GroupDraft,
) -> Result<(), Faults> {
    let (mut labels, mut launch, mut balancers) = (Tags::new(), Launch::new(), Vec::new());
    draft.provisioning.driver = Field::Null;
    for (key, value) in tags {
        let tag = format!("the tag {}", excerpt(&key, 128));
        if key == DRIVER {
            draft.provisioning.driver = Field::Given(at(&tag, value.parse())?);
        } else if key == LOAD_BALANCERS {
            balancers =
                at(&tag, value.split_whitespace().map(str::parse).collect::<Result<_, _>>())?;
        } else if let Some(key) = key.strip_prefix(LAUNCH) {
            let old = stored.and_then(|stored| stored.provisioning.launch.get(key));
            let same = old.filter(|old| text(old) == value).cloned();
            launch.insert(key.to_owned(), same.map_or_else(|| at(&tag, setting(value)), Ok)?);
        } else if key.starts_with(OURS)
            && !stored.is_some_and(|it| it.labels.as_map().contains_key(&key))
        {
            let message = format!("is not known: use {DRIVER}, {LAUNCH}KEY or {LOAD_BALANCERS}");
            return Err(Faults::one(tag, message));
        } else {
            labels.insert(key, value);
        }
    }
    draft.labels = Field::Given(at("Tags", Labels::new(labels))?);
    draft.provisioning.launch = Field::Given(launch);
    draft.provisioning.load_balancers = Field::Given(balancers);
    Ok(())
}

/// A list or an object is written as JSON. All else is text.
fn setting(text: String) -> Result<Value, String> {
    if !text.starts_with(['[', '{']) {
        return Ok(text.into());
    }
    serde_json::from_str(&text).map_err(|error| format!("starts as JSON, and is not: {error}"))
}
