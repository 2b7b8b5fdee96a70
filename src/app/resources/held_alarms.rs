//! Seeing and dropping the alarms that a group holds.

use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission, Principal},
        edit::{EditError, Scope},
        scaling::policy_set::{HeldAlarm, HeldAlarmId},
        value::{
            name::Name,
            page::{PageDraft, Paged},
        },
    },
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
        Ok(page.pick(self.inspect(group).await?.loaded.policy_set().held_alarms(), |alarm| {
            alarm.id.clone()
        }))
    }

    pub async fn held_alarm(
        &self,
        caller: &Grant,
        group: &Name,
        id: &HeldAlarmId,
    ) -> Result<HeldAlarm> {
        caller.may_on(Permission::Read, group)?;
        let alarms = self.inspect(group).await?.loaded.policy_set().held_alarms();
        alarms
            .into_iter()
            .find(|alarm| alarm.id == *id)
            .ok_or_else(|| EditError::not_held(group).into())
    }

    pub async fn delete_held_alarm(
        &self,
        caller: &Principal,
        group: &Name,
        id: &HeldAlarmId,
    ) -> Result<()> {
        self.edit(caller, Scope::group(group), |it| it.release_held_alarm(group, id))
            .await
            .map(drop)
    }
}
