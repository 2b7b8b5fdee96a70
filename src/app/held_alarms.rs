//! Seeing and dropping the alarms that a group holds.

use super::{App, Result};
use crate::domain::{
    access::{Grant, Permission, Principal},
    edit::{Refusal, Scope},
    name::Name,
    page::{PageDraft, Paged},
    policy_set::{HeldAlarm, HeldAlarmId},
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
            .ok_or_else(|| Refusal::not_held(group).into())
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
