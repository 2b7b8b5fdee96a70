//! Registering, tagging and deregistering scalable targets.

use std::collections::BTreeSet;

use super::{
    AwsRefusal, Command, Refusal, Result, Subject, TargetAddress,
    meaning::target::{SCHEDULED, Suspension, check_dimension},
    notes::GroupNotes,
    required, schedules,
    subject::{save, with_notes},
    tags::{self, TagEdit, Tags},
};
use crate::domain::{
    edit::{Scope, Workspace, Write, audit::ResourceKind},
    group::GroupDraft,
    input::field::Field,
    reconcile::member::Disposal,
    value::{id::Precondition, name::Name, size::Size},
};

pub const UNKNOWN_ARN: AwsRefusal = AwsRefusal::UnknownArn("a scalable target");

/// Creates the target, or changes what the call names.
pub struct Register {
    pub address: TargetAddress,
    pub min_size: Field<Size>,
    pub max_size: Field<Size>,
    pub suspension: Suspension,
    pub role: Option<String>,
    pub tags: Tags,
}

impl Command for Register {
    type Output = ();

    fn scope(&self) -> Scope {
        Scope::group(&self.address.group).creating(ResourceKind::Group)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let TargetAddress { id, group: name } = &self.address;
        let (stored, mut notes) = match with_notes(workspace.resources(), name) {
            Some((group, notes)) if notes.target.as_ref() == Some(id) => (Some(group.spec), notes),
            Some(_) => {
                let message = format!("is the name of another group, {name}");
                return Err(Refusal::invalid("ResourceId", message));
            }
            None => (None, GroupNotes { target: Some(id.clone()), ..GroupNotes::default() }),
        };
        let mut paused = stored.as_ref().map(|spec| spec.paused.clone()).unwrap_or_default();
        for (direction, is_paused) in &self.suspension.directions {
            set(&mut paused, *direction, *is_paused);
        }
        if let Some(is_suspended) = self.suspension.schedules {
            set(&mut notes.suspended, SCHEDULED.to_owned(), is_suspended);
        }
        Suspension::check(notes.suspended.contains(SCHEDULED), paused.len())?;
        notes.settings.extend(self.role.clone().map(|role| ("RoleARN".to_owned(), role.into())));

        let write = if stored.is_some() {
            let sets = (self.min_size.is_set(), self.max_size.is_set());
            if sets != (false, false) {
                schedules::adopt_limits(workspace, &Subject::Target(self.address.clone()), sets)?;
            }
            Write::patch(name)
        } else {
            check_dimension(id)?;
            required("MinCapacity", self.min_size.given())?;
            required("MaxCapacity", self.max_size.given())?;
            Write::put(name)
        };
        let mut draft = GroupDraft {
            min_size: self.min_size.clone(),
            max_size: self.max_size.clone(),
            paused: Field::Given(paused.into_iter().collect()),
            ..GroupDraft::default()
        };
        let mut all = stored.as_ref().map(tags::of).unwrap_or_default();
        all.extend(self.tags.clone());
        tags::write(all, stored.as_ref(), &mut draft)?;
        save(workspace, &write, draft, &notes).map(drop)
    }
}

fn set<T: Ord>(members: &mut BTreeSet<T>, member: T, is_present: bool) {
    if is_present {
        members.insert(member);
    } else {
        members.remove(&member);
    }
}

/// As on AWS, what was being scaled is left running.
pub struct Deregister(pub TargetAddress);

impl Command for Deregister {
    type Output = ();

    fn scope(&self) -> Scope {
        Scope::group(&self.0.group).with_webhooks()
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let (group, _) = Subject::Target(self.0.clone()).find(workspace.resources())?;
        workspace.delete_group(&group.name, Some(Disposal::Keep), &Precondition::None)?;
        Ok(())
    }
}

pub struct EditTags {
    pub group: Name,
    pub edit: TagEdit,
}

impl Command for EditTags {
    type Output = ();

    fn scope(&self) -> Scope {
        Scope::group(&self.group)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let found = with_notes(workspace.resources(), &self.group);
        let (group, notes) =
            found.filter(|(_, notes)| notes.target.is_some()).ok_or(UNKNOWN_ARN)?;
        let mut draft = GroupDraft::default();
        tags::write(self.edit.apply(tags::of(&group.spec)), Some(&group.spec), &mut draft)?;
        save(workspace, &Write::patch(&group.name), draft, &notes).map(drop)
    }
}
