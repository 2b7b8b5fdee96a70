//! Seeing and dropping the alarms that a group holds.

use super::{App, Error, Result};
use crate::domain::{
    access::{Grant, Permission},
    ledger::{HeldAlarm, HeldAlarmId},
    name::Name,
    page::{PageDraft, Paged},
};

impl App {
    pub async fn held_alarms(
        &self,
        caller: &Grant,
        group: &Name,
        page: PageDraft<HeldAlarmId>,
    ) -> Result<Paged<HeldAlarm, HeldAlarmId>> {
        caller.may_on(Permission::Read, group)?;
        let page = page.check()?;
        Ok(page.pick(self.inspect(group).await?.ledger.held_alarms(), |alarm| alarm.id.clone()))
    }

    pub async fn held_alarm(
        &self,
        caller: &Grant,
        group: &Name,
        id: &HeldAlarmId,
    ) -> Result<HeldAlarm> {
        caller.may_on(Permission::Read, group)?;
        let alarms = self.inspect(group).await?.ledger.held_alarms();
        alarms.into_iter().find(|alarm| alarm.id == *id).ok_or_else(|| not_held(group))
    }

    pub async fn delete_held_alarm(
        &self,
        caller: &Grant,
        group: &Name,
        id: &HeldAlarmId,
    ) -> Result<()> {
        caller.may_on(Permission::Operate, group)?;
        let mut open = self.edit(group).await?;
        if !open.ledger.release(id, caller.actor()) {
            return Err(not_held(group));
        }
        open.commit().await.map(drop)
    }
}

fn not_held(group: &Name) -> Error {
    Error::NotFound(format!("{group} holds no such alarm; it may have resolved or expired"))
}
