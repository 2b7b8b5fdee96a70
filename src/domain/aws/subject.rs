//! The group that an action is about, as either scaling service names it.

use super::{
    Refusal, Result, at,
    metadata::MetadataKey,
    name::AwsName,
    notes::{GroupNotes, TargetId},
};
use crate::domain::{
    edit::{LockKey, Resources, Scope, Workspace, Write},
    group::{Group, GroupDraft},
    input::fault::Faults,
    rollout::NewLaunch,
    value::name::Name,
};

#[derive(Debug, Clone)]
pub enum Subject {
    /// An Auto Scaling group, which is any group that is not a scalable target.
    Group(AwsName),
    Target(TargetAddress),
}

/// A scalable target as a call names it, with the name of its group.
#[derive(Debug, Clone)]
pub struct TargetAddress {
    pub id: TargetId,
    pub group: Name,
}

impl TargetAddress {
    pub fn new(id: TargetId) -> Result<Self, Faults> {
        let name = at("ResourceId", AwsName::qualified(id.resource.clone(), &[&id.dimension]))?;
        Ok(Self { id, group: name.native })
    }
}

impl Subject {
    pub fn group(&self) -> &Name {
        match self {
            Self::Group(name) => &name.native,
            Self::Target(address) => &address.group,
        }
    }

    pub(super) fn scope(&self) -> Scope {
        Scope::group(self.group())
    }

    /// The group with its notes, if it exists and is what the call takes it for.
    pub(super) fn find(&self, resources: &Resources) -> Result<(Group, GroupNotes)> {
        let (target, missing) = match self {
            Self::Group(name) => (None, Refusal::not_found("AutoScalingGroup name", &name.text)),
            Self::Target(TargetAddress { id, .. }) => {
                (Some(id), Refusal::not_found("Scalable target", &id.resource))
            }
        };
        let found = with_notes(resources, self.group());
        found.filter(|(_, notes)| notes.target.as_ref() == target).ok_or(missing)
    }
}

pub(super) fn with_notes(resources: &Resources, name: &Name) -> Option<(Group, GroupNotes)> {
    let group = resources.groups.get(name)?.group();
    Some((group.clone(), resources.aws_metadata.read(MetadataKey::Group(group.id))))
}

/// Writes a group with its notes, and gives the group as it then is.
pub(super) fn save(
    workspace: &mut Workspace<'_>,
    write: &Write,
    draft: GroupDraft,
    notes: &GroupNotes,
) -> Result<Group> {
    // An Auto Scaling group keeps its instances until somebody starts an instance refresh.
    let new_launch = if notes.target.is_none() { NewLaunch::Waits } else { NewLaunch::RollsOut };
    let name = workspace.write_group_so(write, draft, new_launch)?.0.value;
    let group = workspace.resources().group(&name)?.group().clone();
    workspace.attach(LockKey::Group(name), MetadataKey::Group(group.id), notes);
    Ok(group)
}
