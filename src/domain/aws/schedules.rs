//! Scheduled actions, as schedules whose limits stand.
//!
//! On AWS an action's run rewrites the group's limits, so they outlast the action. Here they lie over
//! the group's own, and become its own before a call changes the action or those limits.

use super::{
    Command, Refusal, Result, Subject, meaning::schedule::TargetAction, metadata::MetadataKey,
    name::AwsName, notes::ScheduleNotes,
};
use crate::domain::{
    edit::{LockKey, Scope, Workspace, Write, audit::ResourceKind},
    group::limits::Direction,
    schedule::{Progress, Schedule, ScheduleDraft},
    value::{id::Precondition, name::Name},
};

/// Writes an action of an Auto Scaling group.
pub struct Put {
    pub subject: Subject,
    pub name: AwsName,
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
        save(workspace, &self.subject, &self.name, self.draft.clone(), self.notes.clone())?;
        // The native API only warns of this. EC2 Auto Scaling refuses it.
        if workspace.resources().schedule(&group, &self.name.native)?.progress
            == Progress::default()
        {
            let hint = "leaves no run in the future: move it, or EndTime";
            return Err(Refusal::invalid("StartTime", hint));
        }
        Ok(())
    }
}

/// Creates an action of a scalable target, or changes what the call names.
pub struct PutOnTarget {
    pub subject: Subject,
    pub name: AwsName,
    pub action: TargetAction,
}

impl Command for PutOnTarget {
    type Output = ();

    fn scope(&self) -> Scope {
        self.subject.scope().creating(ResourceKind::Schedule)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let resources = workspace.resources();
        let (group, mut action) = (self.subject.find(resources)?.0.name, self.action.clone());
        let loaded = resources.group(&group)?;
        if let Some(stored) = loaded.schedule(&self.name.native) {
            let notes = resources.aws_metadata.read(MetadataKey::Schedule(stored.version.id));
            action = action.over(TargetAction::of(stored, &notes));
        }
        let draft = action.draft(Some(loaded.now()))?;
        let notes = ScheduleNotes { times: Some(action.times), ..ScheduleNotes::default() };
        save(workspace, &self.subject, &self.name, draft, notes)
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
        keep_limits_of(workspace, &self.subject, &self.name)?;
        Ok(workspace.delete_schedule(&group.name, &self.name, &Precondition::None)?)
    }
}

fn save(
    workspace: &mut Workspace<'_>,
    subject: &Subject,
    AwsName { text, native }: &AwsName,
    draft: ScheduleDraft,
    notes: ScheduleNotes,
) -> Result<()> {
    let group = subject.group();
    keep_limits_of(workspace, subject, native)?;
    workspace.write_schedule(group, &Write::put(native), draft)?;
    let version = workspace.resources().schedule(group, native)?.version;
    let notes = ScheduleNotes { name: Some(text.clone()), revision: version.revision, ..notes };
    workspace.attach(LockKey::Group(group.clone()), MetadataKey::Schedule(version.id), &notes);
    Ok(())
}

/// Lets the limits that an action has set stay, whatever becomes of it.
fn keep_limits_of(workspace: &mut Workspace<'_>, subject: &Subject, action: &Name) -> Result<()> {
    let group = workspace.resources().group(subject.group())?;
    if group.schedule(action).is_some_and(Schedule::is_standing) {
        adopt_limits(workspace, subject, (false, false))?;
    }
    Ok(())
}

/// Makes the limits that actions have set the group's own. Its own must hold its size, so one that
/// a suspension keeps the size beyond would be lost, unless the call sets that limit anew.
pub(super) fn adopt_limits(
    workspace: &mut Workspace<'_>,
    subject: &Subject,
    (sets_min, sets_max): (bool, bool),
) -> Result<()> {
    let (min, max) = match subject {
        Subject::Group(_) => ("MinSize", "MaxSize"),
        Subject::Target(_) => ("MinCapacity", "MaxCapacity"),
    };
    let (parameter, limit) = match workspace.adopt_standing_limits(subject.group())? {
        Some((Direction::In, limit)) if !sets_min => (min, limit),
        Some((Direction::Out, limit)) if !sets_max => (max, limit),
        _ => return Ok(()),
    };
    let hint = format!(
        "was set to {limit} by a scheduled action that a suspension holds back, and this call would \
         lose that: first resume scaling, or set {parameter} yourself"
    );
    Err(Refusal::invalid(parameter, hint))
}
