//! Several use cases and their annexes in one transaction. Dropping it rolls all of them back.

use std::slice;

use serde::Serialize;
use serde_json::Value;

use super::{Dossier, GroupChangeset, dossiers};
use crate::{
    app::{App, Result, Write, edit::OpenGroup},
    domain::{
        access::{Grant, Permission},
        alarm::{Alarm, AlarmDraft},
        annex::{Anchor, Annex},
        group::GroupDraft,
        id::Precondition,
        name::Name,
        page::Page,
    },
    store::{Session, Transaction, alarms, annexes, groups},
};

const ONE: Page<Name> = Page { limit: 1, after: None };

/// Alarms are locked before groups, so it turns into a [`GroupChangeset`] and never back.
pub struct Changeset<'a> {
    app: &'a App,
    caller: &'a Grant,
    db: Session,
}

impl App {
    /// Changesets take turns, so the annexes that one reads stay as they are until it commits.
    pub async fn changeset<'a>(&'a self, caller: &'a Grant) -> Result<Changeset<'a>> {
        caller.may_everywhere(Permission::Operate)?;
        let mut db = self.store().begin(Transaction::Edit).await?;
        annexes::take_turn(&mut db).await?;
        Ok(Changeset { app: self, caller, db })
    }
}

impl<'a> Changeset<'a> {
    /// Reads a group without its lock.
    pub async fn dossier(&mut self, group: &Name) -> Result<Option<Dossier>> {
        Ok(dossiers(&mut self.db, Some(slice::from_ref(group)), &ONE).await?.items.pop())
    }

    pub async fn group_annexed_with(&mut self, part: &Value) -> Result<Option<Name>> {
        Ok(annexes::group_with(&mut self.db, part).await?)
    }

    /// Takes an alarm's lock.
    pub async fn alarm(&mut self, name: &Name) -> Result<Option<Alarm>> {
        Ok(alarms::lock_named(&mut self.db, name).await?)
    }

    pub async fn write_alarm(&mut self, write: &Write, draft: AlarmDraft) -> Result<Alarm> {
        Ok(self.app.write_alarm_in(&mut self.db, self.caller, write, draft).await?.value)
    }

    pub async fn delete_alarm(&mut self, name: &Name) -> Result<()> {
        App::delete_alarm_in(&mut self.db, self.caller, name, &Precondition::None).await
    }

    pub async fn attach(
        &mut self,
        anchor: Anchor,
        document: &(impl Serialize + Sync),
    ) -> Result<()> {
        Ok(annexes::put(&mut self.db, anchor, document).await?)
    }

    pub async fn lone_annex(&mut self, name: &Name) -> Result<Option<Annex>> {
        let mut found = annexes::lone(&mut self.db, Some(slice::from_ref(name)), &ONE).await?;
        Ok(found.pop().map(|(_, annex)| annex))
    }

    pub async fn put_lone_annex(
        &mut self,
        name: &Name,
        document: &(impl Serialize + Sync),
    ) -> Result<()> {
        Ok(annexes::put_lone(&mut self.db, name, document).await?)
    }

    pub async fn delete_lone_annex(&mut self, name: &Name) -> Result<()> {
        Ok(annexes::delete_lone(&mut self.db, name).await?)
    }

    pub async fn create_group(self, draft: GroupDraft) -> Result<GroupChangeset<'a>> {
        let staged = self.app.stage_group(self.db, self.caller, &Write::Create, draft).await?;
        GroupChangeset::new(self.app, self.caller, staged.open).await
    }

    /// Takes a group's lock, if the group exists.
    pub async fn open(mut self, group: &Name) -> Result<Option<GroupChangeset<'a>>> {
        let Some(found) = groups::lock_named(&mut self.db, group).await? else { return Ok(None) };
        let open = OpenGroup::new(self.db, found).await?;
        GroupChangeset::new(self.app, self.caller, open).await.map(Some)
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.db.finish().await?)
    }
}
