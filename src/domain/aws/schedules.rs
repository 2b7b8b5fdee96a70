//! Scheduled actions, as schedules whose limits stand until the next one runs.

use super::{Command, Refusal, Result, Subject, metadata::MetadataKey, notes::ScheduleNotes};
use crate::domain::{
    edit::{LockKey, Scope, Workspace, Write, audit::ResourceKind},
    schedule::{Progress, ScheduleDraft},
    value::{id::Precondition, name::Name},
};

pub struct Put {
    pub subject: Subject,
    pub name: Name,
    pub draft: ScheduleDraft,
    pub notes: ScheduleNotes,
}

impl Command for Put {
    type Output = ();

    fn scope(&self) -> Scope {
        self.subject.scope().creating(ResourceKind::Schedule)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let group = self.subject.find(workspace.resources())?.0.name;
        workspace.write_schedule(&group, &Write::put(&self.name), self.draft.clone())?;
        let schedule = workspace.resources().schedule(&group, &self.name)?;
        // The native API only warns of this, and here a warning would reach nobody.
        if schedule.progress == Progress::default() {
            let hint = "leaves no run in the future: move it, or EndTime";
            return Err(Refusal::invalid("StartTime", hint));
        }
        let key = MetadataKey::Schedule(schedule.version.id);
        workspace.attach(LockKey::Group(group), key, &self.notes);
        Ok(())
    }
}

pub struct Delete {
    pub subject: Subject,
    pub name: Name,
}

impl Command for Delete {
    type Output = ();

    fn scope(&self) -> Scope {
        self.subject.scope()
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let (group, _) = self.subject.find(workspace.resources())?;
        Ok(workspace.delete_schedule(&group.name, &self.name, &Precondition::None)?)
    }
}
