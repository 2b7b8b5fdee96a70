//! Defining and reading schedules.

use super::{
    App, Error, Result, Saved, Write,
    edit::{OpenGroup, expect},
};
use crate::{
    domain::{
        access::{Grant, Permission},
        id::Precondition,
        ledger::Ledger,
        name::Name,
        page::{PageDraft, Paged},
        schedule::{Schedule, ScheduleDraft, ScheduleView},
    },
    store::schedules,
};

impl App {
    pub async fn write_schedule(
        &self,
        caller: &Grant,
        group: &Name,
        write: &Write,
        draft: ScheduleDraft,
    ) -> Result<Saved<ScheduleView>> {
        caller.may_on(Permission::Operate, group)?;
        let mut open = self.edit(group).await?;
        let Saved { value: name, created } = open.write_schedule(write, draft).await?;
        let ledger = open.commit().await?;
        Ok(Saved { value: ScheduleView::new(find(&ledger, &name)?.clone()), created })
    }

    pub async fn schedule(
        &self,
        caller: &Grant,
        group: &Name,
        name: &Name,
    ) -> Result<ScheduleView> {
        caller.may_on(Permission::Read, group)?;
        Ok(ScheduleView::new(find(&self.inspect(group).await?.ledger, name)?.clone()))
    }

    pub async fn schedules(
        &self,
        caller: &Grant,
        group: &Name,
        page: PageDraft<Name>,
    ) -> Result<Paged<ScheduleView, Name>> {
        caller.may_on(Permission::Read, group)?;
        let page = page.check()?;
        let schedules = self.inspect(group).await?.ledger.schedules().cloned().collect();
        Ok(page.pick(schedules, |schedule| schedule.name.clone()).map(ScheduleView::new))
    }

    /// Deletes a schedule, and with it any limits that it has in force.
    pub async fn delete_schedule(
        &self,
        caller: &Grant,
        group: &Name,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        caller.may_on(Permission::Operate, group)?;
        let mut open = self.edit(group).await?;
        open.delete_schedule(name, precondition).await?;
        open.commit().await.map(drop)
    }
}

/// The size follows any number of these in one change, at the commit.
impl OpenGroup {
    /// Gives the schedule's name. The same definition again writes nothing.
    pub async fn write_schedule(
        &mut self,
        write: &Write,
        draft: ScheduleDraft,
    ) -> Result<Saved<Name>> {
        let base = match write {
            Write::Patch(name, _) => Some(&find(&self.ledger, name)?.spec),
            Write::Create | Write::Put(..) => None,
        };
        let addressed = write.name().and_then(|name| self.ledger.schedule(name));
        write.expect(addressed.map(|schedule| schedule.version))?;
        let checked = draft.check(write.name(), base)?;

        let (group, name) = (&self.ledger.group().name, checked.name.clone());
        let stored = self.ledger.schedule(&name);
        let created = stored.is_none();
        match stored {
            Some(_) if matches!(write, Write::Create) => {
                return Err(Error::taken(group, "schedule", &name));
            }
            Some(schedule) if schedule.spec == checked.spec => {}
            None if self.ledger.schedules().len() >= Schedule::MOST_PER_GROUP => {
                return Err(Error::too_many(group, "schedules", Schedule::MOST_PER_GROUP));
            }
            _ => {
                let version =
                    schedules::put(&mut self.db, self.ledger.group().id, &checked).await?;
                self.ledger.put_schedule(checked, version);
            }
        }
        Ok(Saved { value: name, created })
    }

    pub async fn delete_schedule(
        &mut self,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        let schedule = find(&self.ledger, name)?;
        expect(precondition, Some(schedule.version))?;
        schedules::delete(&mut self.db, schedule).await?;
        self.ledger.remove_schedule(name);
        Ok(())
    }
}

fn find<'a>(ledger: &'a Ledger, name: &Name) -> Result<&'a Schedule> {
    let group = &ledger.group().name;
    let missing = || Error::NotFound(format!("the group {group} has no schedule {name}"));
    ledger.schedule(name).ok_or_else(missing)
}
