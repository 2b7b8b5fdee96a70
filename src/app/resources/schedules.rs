//! Defining and reading schedules.

use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission, Principal},
        edit::{EditError, Saved, Scope, Workspace, Write, audit::ResourceKind},
        schedule::{ScheduleDraft, ScheduleView},
        value::{
            id::Precondition,
            name::Name,
            page::{PageDraft, Paged},
        },
    },
};

impl App {
    pub async fn write_schedule(
        &self,
        caller: &Principal,
        group: &Name,
        write: &Write,
        draft: ScheduleDraft,
    ) -> Result<Saved<ScheduleView>> {
        let scope = Scope::group(group).creating_if(write.may_create(), ResourceKind::Schedule);
        let change = |it: &mut Workspace<'_>| it.write_schedule(group, write, draft.clone());
        let (saved, outcome) = self.edit(caller, scope, change).await?;
        let schedule = outcome.resources.schedule(group, &saved.value)?;
        Ok(saved.map(|_| ScheduleView::new(schedule.clone())))
    }

    pub async fn schedule(
        &self,
        caller: &Grant,
        group: &Name,
        name: &Name,
    ) -> Result<ScheduleView> {
        caller.may_on(Permission::Read, group)?;
        let found = self.inspect(group).await?.loaded.schedule(name).cloned();
        Ok(ScheduleView::new(found.ok_or_else(|| EditError::no_schedule(group, name))?))
    }

    pub async fn schedules(
        &self,
        caller: &Grant,
        group: &Name,
        page: PageDraft<Name>,
    ) -> Result<Paged<ScheduleView, Name>> {
        caller.may_on(Permission::Read, group)?;
        let page = page.check()?;
        let schedules = self.inspect(group).await?.loaded.schedules().cloned().collect();
        Ok(page.pick(schedules, |schedule| schedule.name.clone()).map(ScheduleView::new))
    }

    /// Deletes a schedule, and with it any limits that it has in force.
    pub async fn delete_schedule(
        &self,
        caller: &Principal,
        group: &Name,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        let change = |it: &mut Workspace<'_>| it.delete_schedule(group, name, precondition);
        self.edit(caller, Scope::group(group), change).await.map(drop)
    }
}
