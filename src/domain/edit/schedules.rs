//! Defining and deleting schedules. The size follows any number of these in one change.

use super::{
    EditError, Saved, Workspace, Write, audit::ResourceKind, error::Result, write::expect,
};
use crate::domain::{
    group::limits::Direction,
    schedule::{CheckedSchedule, Schedule, ScheduleDraft},
    value::{
        id::{Precondition, Version},
        name::Name,
        size::Size,
    },
};

impl Workspace<'_> {
    pub fn write_schedule(
        &mut self,
        group: &Name,
        write: &Write,
        draft: ScheduleDraft,
    ) -> Result<Saved<Name>> {
        let loaded = self.group(group)?;
        let base = match write {
            Write::Patch(name, _) => Some(&self.resources.schedule(group, name)?.spec),
            Write::Create | Write::Put(..) => None,
        };
        let addressed = write.name().and_then(|name| loaded.schedule(name));
        write.expect(addressed.map(|schedule| schedule.version))?;
        let checked = draft.check(write.name(), base)?;
        let created = loaded.schedule(&checked.name).is_none();
        if !created && matches!(write, Write::Create) {
            return Err(EditError::taken(&format!("{group} has a schedule {}", checked.name)));
        }
        self.put_schedule(group, &checked)?;
        Ok(Saved { value: checked.name, created })
    }

    /// Deletes a schedule, and with it any limits that it has in force.
    pub fn delete_schedule(
        &mut self,
        group: &Name,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        self.group(group)?;
        expect(precondition, Some(self.resources.schedule(group, name)?.version))?;
        self.group_mut(group)?.remove_schedule(name);
        Ok(())
    }

    /// Makes a group's standing limits its own, so that they outlast their schedules. Gives the
    /// limit that is lost, if a pause keeps the size beyond one.
    pub fn adopt_standing_limits(&mut self, group: &Name) -> Result<Option<(Direction, Size)>> {
        if !self.group(group)?.schedules().any(Schedule::is_standing) {
            return Ok(None);
        }
        Ok(self.group_mut(group)?.adopt_standing_limits())
    }

    pub(super) fn put_schedule(&mut self, group: &Name, checked: &CheckedSchedule) -> Result<()> {
        let loaded = self.resources.group(group)?;
        let version = match loaded.schedule(&checked.name) {
            Some(stored) if stored.spec == checked.spec => return Ok(()),
            Some(Schedule { version, .. }) => {
                Version { revision: version.revision + 1, ..*version }
            }
            None if loaded.schedules().len() >= Schedule::MOST_PER_GROUP => {
                return Err(EditError::too_many(group, "schedules", Schedule::MOST_PER_GROUP));
            }
            None => Version { id: self.new_id(ResourceKind::Schedule), revision: 1 },
        };
        self.group_mut(group)?.put_schedule(checked.clone(), version);
        Ok(())
    }
}
