//! An operator's commands to a rollout.

use std::collections::BTreeSet;

use super::{
    EditError, Workspace,
    audit::{AuditAction, AuditEntry, FieldChange, ResourceKind},
    error::Result,
};
use crate::domain::{
    group::{Phase, limits::Direction},
    rollout::{LaunchVersion, RolloutCommand, Terms},
    scaling::{activity::Actor, loaded_group::LoadedGroup},
    value::{keyword::Keyword, name::Name},
};

impl Workspace<'_> {
    pub fn command_rollout(&mut self, name: &Name, command: RolloutCommand) -> Result<()> {
        self.steer(name, command.as_str(), |it, actor| it.command_rollout(command, actor))
    }

    /// Replaces the members that are out of date, or `all`, on terms that hold this once. A
    /// rollback goes to `good`, if that is given.
    pub fn start_rollout_on(
        &mut self,
        name: &Name,
        terms: Terms,
        all: bool,
        good: Option<LaunchVersion>,
    ) -> Result<()> {
        self.steer(name, RolloutCommand::Start.as_str(), |it, actor| {
            it.start_rollout_on(terms, all, good, actor);
            Ok(())
        })
    }

    pub fn cancel_rollout(&mut self, name: &Name) -> Result<()> {
        self.steer(name, "cancel", |it, actor| {
            it.drop_rollout(&format!("{actor} asked for that"), actor);
            Ok(())
        })
    }

    pub fn unpause_rollout(&mut self, name: &Name) -> Result<()> {
        self.steer(name, RolloutCommand::Resume.as_str(), |it, actor| {
            it.unpause_rollout(actor);
            Ok(())
        })
    }

    /// Has a pause in these directions also keep the group's members from being replaced.
    pub fn suspend(&mut self, name: &Name, directions: BTreeSet<Direction>) -> Result<()> {
        if self.group(name)?.group().status.versions.suspended != directions {
            self.group_mut(name)?.suspend(directions);
        }
        Ok(())
    }

    /// `command` is the word for `action` in the audit trail.
    fn steer(
        &mut self,
        name: &Name,
        command: &str,
        action: impl FnOnce(&mut LoadedGroup, Actor) -> Result<(), String>,
    ) -> Result<()> {
        let group = self.group(name)?.group();
        let obstacle = if !group.has_driver() {
            Some("has no driver, so it has no members to replace")
        } else if group.spec.provisioning.service(self.catalogue).is_some() {
            Some("is scaled by count, so its platform does the rollouts; start one there")
        } else {
            (group.status.phase == Phase::Deleting).then_some("is being deleted")
        };
        if let Some(obstacle) = obstacle {
            return Err(EditError::Conflict(format!("{name} {obstacle}")));
        }
        let (before, actor) = (group.status.versions.clone(), self.caller.actor());
        let loaded = self.group_mut(name)?;
        action(loaded, actor).map_err(EditError::Conflict)?;
        let after = &loaded.group().status.versions;
        if *after != before {
            let entry = AuditEntry::new(AuditAction::Edited, ResourceKind::Group, name);
            let entry = entry.of([name]).with([
                FieldChange::new("rollout_command", (), command),
                FieldChange::new("rollout_state", before.rollout_state(), after.rollout_state()),
                FieldChange::new("launch_version", before.written(), after.written()),
            ]);
            self.effects.audit.push(entry);
        }
        Ok(())
    }
}
