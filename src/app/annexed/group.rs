//! The part of a changeset that holds one group's lock.

use serde::Serialize;

use super::anchors;
use crate::{
    app::{App, Error, Result, Write, edit::OpenGroup},
    domain::{
        access::Grant,
        adjustment::Adjustment,
        annex::{Anchor, Annexes},
        decision::Decision,
        group::GroupDraft,
        id::{PolicyId, Precondition},
        ledger::Ledger,
        member::Disposal,
        name::Name,
        policy::PolicyDraft,
        request::{Ask, Request},
        schedule::{Schedule, ScheduleDraft},
    },
    store::annexes,
};

pub struct GroupChangeset<'a> {
    app: &'a App,
    caller: &'a Grant,
    open: OpenGroup,
    annexes: Annexes,
}

impl<'a> GroupChangeset<'a> {
    pub(super) async fn new(app: &'a App, caller: &'a Grant, mut open: OpenGroup) -> Result<Self> {
        let annexes = annexes::of(&mut open.db, anchors(&open.ledger)).await?;
        Ok(Self { app, caller, open, annexes })
    }

    pub fn ledger(&self) -> &Ledger {
        &self.open.ledger
    }

    /// Those of the group, its policies and its schedules, as they were when it was locked.
    pub fn annexes(&self) -> &Annexes {
        &self.annexes
    }

    pub fn anchor(&self) -> Anchor {
        Anchor::Group(self.ledger().group().id)
    }

    pub async fn attach(
        &mut self,
        anchor: Anchor,
        document: &(impl Serialize + Sync),
    ) -> Result<()> {
        Ok(annexes::put(&mut self.open.db, anchor, document).await?)
    }

    pub async fn patch(&mut self, draft: GroupDraft) -> Result<()> {
        let checked = draft.patch(self.ledger().group())?;
        self.app.redefine(&mut self.open, &checked, self.caller).await
    }

    pub fn adjust(&mut self, adjustment: Adjustment, honor_cooldown: bool) -> Result<Decision> {
        let request = Request::new(Ask::Adjust { adjustment, honor_cooldown }, self.caller.actor());
        let recorded = self.open.ledger.handle(&request).ok().and_then(|mut all| all.pop());
        Ok(recorded.ok_or(Error::Internal)?.decision)
    }

    pub async fn write_policy(&mut self, write: &Write, draft: PolicyDraft) -> Result<PolicyId> {
        let (saved, _) =
            self.app.write_policy_in(&mut self.open, self.caller, write, draft).await?;
        Ok(saved.value.id)
    }

    pub async fn delete_policy(&mut self, name: &Name) -> Result<()> {
        self.open.delete_policy(name, &Precondition::None).await
    }

    pub async fn write_schedule(
        &mut self,
        write: &Write,
        draft: ScheduleDraft,
    ) -> Result<Schedule> {
        let name = self.open.write_schedule(write, draft).await?.value;
        self.ledger().schedule(&name).cloned().ok_or(Error::Internal)
    }

    pub async fn delete_schedule(&mut self, name: &Name) -> Result<()> {
        self.open.delete_schedule(name, &Precondition::None).await
    }

    /// Deletes the group, and commits.
    pub async fn delete(self, members: Disposal) -> Result<()> {
        self.open.delete(Some(members)).await.map(drop)
    }

    pub async fn commit(self) -> Result<()> {
        self.open.commit().await.map(drop)
    }
}
