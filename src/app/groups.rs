//! Defining and reading groups.

use super::{
    App, Error, Result, Saved, Write,
    edit::{OpenGroup, expect},
};
use crate::{
    domain::{
        access::{Grant, Permission},
        group::GroupDraft,
        id::Precondition,
        name::Name,
        page::{PageDraft, Paged},
        view::GroupView,
    },
    store::{
        Transaction,
        groups::{self, Found},
    },
};

impl App {
    pub async fn write_group(
        &self,
        caller: &Grant,
        write: &Write,
        draft: GroupDraft,
    ) -> Result<Saved<GroupView>> {
        caller.may(Permission::Operate)?;
        if let Some(name) = write.name().or(draft.name.given()) {
            caller.may_on(Permission::Operate, name)?;
        }
        let mut db = self.store().begin(Transaction::Edit).await?;
        // A PUT that loses the race to create its group goes round again, and replaces it.
        loop {
            if let Some(name) = write.name()
                && let Some(found) = groups::lock_named(&mut db, name).await?
            {
                write.expect(Some(found.group.version()))?;
                let checked = match write {
                    Write::Patch(..) => draft.patch(name, &found.group.spec)?,
                    _ => draft.replace(name, &found.group.spec)?,
                };
                let mut open = OpenGroup::new(db, found).await?;
                open.ledger.redefine(checked.spec, checked.desired, caller.actor());
                groups::update_spec(&mut open.db, open.ledger.group()).await?;
                let view = GroupView::of(&open.commit().await?, checked.warnings);
                return Ok(Saved { view, created: false });
            }
            if let Write::Patch(name, _) = write {
                return Err(Error::no_group(name));
            }
            write.expect(None)?;
            let checked = draft.clone().create(write.name())?;
            if let Some(found) = groups::insert(&mut db, &checked.name, &checked.spec).await? {
                let mut open = OpenGroup::new(db, found).await?;
                open.ledger.start(checked.desired, caller.actor());
                let view = GroupView::of(&open.commit().await?, checked.warnings);
                return Ok(Saved { view, created: true });
            }
            if matches!(write, Write::Create) {
                let name = checked.name;
                let message =
                    format!("the group {name} exists; pick another name, or PUT to replace it");
                return Err(Error::Conflict(message));
            }
        }
    }

    pub async fn group(&self, caller: &Grant, name: &Name) -> Result<GroupView> {
        caller.may_on(Permission::Read, name)?;
        let mut db = self.store().session().await?;
        let found = groups::find(&mut db, name).await?;
        db.finish().await?;
        found.map(view).ok_or_else(|| Error::no_group(name))
    }

    pub async fn groups(
        &self,
        caller: &Grant,
        page: PageDraft<Name>,
    ) -> Result<Paged<GroupView, Name>> {
        caller.may(Permission::Read)?;
        let page = page.check()?;
        let only = caller.groups.as_ref().map(|groups| groups.iter().cloned().collect::<Vec<_>>());
        let mut db = self.store().session().await?;
        let found = groups::list(&mut db, only.as_deref(), &page).await?;
        db.finish().await?;
        Ok(page.cut(found, |found| found.group.name.clone()).map(view))
    }

    /// The names of a group's members, by their numbers.
    pub async fn members(
        &self,
        caller: &Grant,
        name: &Name,
        page: PageDraft<u32>,
    ) -> Result<Paged<String, u32>> {
        let group = self.group(caller, name).await?.group;
        let page = page.check()?;
        let first = page.after.map_or(0, |after| after.saturating_add(1));
        let numbers = page.cut(first..group.state.desired.get(), |number| *number);
        Ok(numbers.map(|number| group.member_name(number)))
    }

    /// Deletes a group with its policies and webhooks. Its history stays until it is pruned.
    pub async fn delete_group(
        &self,
        caller: &Grant,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        caller.may_on(Permission::Operate, name)?;
        let OpenGroup { mut db, ledger } = self.edit(name).await?;
        expect(precondition, Some(ledger.group().version()))?;
        groups::delete(&mut db, ledger.group().id).await?;
        Ok(db.finish().await?)
    }
}

fn view(Found { group, now }: Found) -> GroupView {
    GroupView { group, now, warnings: Vec::new() }
}
