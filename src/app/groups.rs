//! Defining, reading and deleting groups.

use super::{
    App, Error, Result, Saved, Write,
    edit::{OpenGroup, expect},
};
use crate::{
    domain::{
        access::{Grant, Permission},
        group::{CheckedGroup, GroupDraft, Phase, Provisioning},
        id::Precondition,
        member::{Disposal, DisposalDraft},
        name::Name,
        page::{PageDraft, Paged},
        view::GroupView,
        warning::Warning,
    },
    store::{
        Session, Transaction, fleets,
        groups::{self, Found},
        members,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deleted {
    Now,
    AfterItsMembers,
}

/// A group that has been written, and has yet to be committed.
pub(super) struct Staged {
    pub open: OpenGroup,
    warnings: Vec<Warning>,
    created: bool,
}

impl App {
    pub async fn write_group(
        &self,
        caller: &Grant,
        write: &Write,
        draft: GroupDraft,
    ) -> Result<Saved<GroupView>> {
        caller.may(Permission::Operate)?;
        let db = if let Some(name) = write.name().or(draft.name.given()) {
            caller.may_on(Permission::Operate, name)?;
            self.store().begin_edit_of(name).await?
        } else {
            self.store().begin(Transaction::Edit).await?
        };
        self.saved(self.stage_group(db, caller, write, draft).await?).await
    }

    pub(super) async fn stage_group(
        &self,
        mut db: Session,
        caller: &Grant,
        write: &Write,
        draft: GroupDraft,
    ) -> Result<Staged> {
        // A PUT that loses the race to create its group goes round again, and replaces it.
        loop {
            if let Some(name) = write.name()
                && let Some(found) = groups::lock_named(&mut db, name).await?
            {
                write.expect(Some(found.group.version()))?;
                let mut open = OpenGroup::new(db, found).await?;
                let checked = match write {
                    Write::Patch(..) => draft.patch(open.ledger.group())?,
                    _ => draft.replace(name, &open.ledger.group().spec)?,
                };
                self.redefine(&mut open, &checked, caller).await?;
                return Ok(Staged { open, warnings: checked.warnings, created: false });
            }
            if let Write::Patch(name, _) = write {
                return Err(Error::no_group(name));
            }
            write.expect(None)?;
            let checked = draft.clone().create(write.name())?;
            checked.spec.provisioning.admit(None, &checked.name, caller, &self.0.catalogue)??;
            if let Some(found) = groups::insert(&mut db, &checked.name, &checked.spec).await? {
                let mut open = OpenGroup::new(db, found).await?;
                self.provision(&mut open, &Provisioning::default(), &checked).await?;
                open.ledger.start(checked.desired, caller.actor());
                return Ok(Staged { open, warnings: checked.warnings, created: true });
            }
            if matches!(write, Write::Create) {
                return Err(Error::Conflict(format!(
                    "the group {} exists; pick another name, or PUT to replace it",
                    checked.name
                )));
            }
        }
    }

    pub(super) async fn redefine(
        &self,
        open: &mut OpenGroup,
        checked: &CheckedGroup,
        caller: &Grant,
    ) -> Result<()> {
        let (name, stored) = (&checked.name, open.ledger.group().spec.provisioning.clone());
        if open.ledger.group().status.phase == Phase::Deleting {
            return Err(Error::Conflict(format!("{name} is being deleted; wait until it is gone")));
        }
        checked.spec.provisioning.admit(Some(&stored), name, caller, &self.0.catalogue)??;
        self.provision(open, &stored, checked).await?;
        open.ledger.redefine(checked.spec.clone(), checked.desired, caller.actor());
        Ok(groups::update_spec(&mut open.db, open.ledger.group()).await?)
    }

    /// Hands the group to another driver or service, if the new definition names one.
    async fn provision(
        &self,
        open: &mut OpenGroup,
        stored: &Provisioning,
        checked: &CheckedGroup,
    ) -> Result<()> {
        let (wanted, catalogue) = (&checked.spec.provisioning, &self.0.catalogue);
        let service = wanted.service(catalogue);
        if wanted.driver == stored.driver && service == stored.service(catalogue) {
            return Ok(());
        }
        let group = open.ledger.group();
        let running = group.status.observed.is_some_and(|observed| observed.total.get() > 0);
        if wanted.driver != stored.driver
            && (running || members::any(&mut open.db, group.id).await?)
        {
            return Err(Error::Conflict(format!(
                "{} has members, so its driver cannot change; scale it to 0 or delete it first",
                group.name
            )));
        }
        let identity = service.as_ref().and_then(|service| service.identity.as_deref());
        let reset = fleets::reset(&mut open.db, group.id, wanted.driver.as_ref(), identity).await?;
        reset.map_err(|owner| {
            Error::Conflict(format!(
                "the group {owner} already scales that service, and two would fight"
            ))
        })?;
        open.ledger.reprovision(match (service, checked.desired) {
            (None, _) => Phase::Active,
            (Some(_), None) => Phase::Adopting,
            (Some(_), Some(_)) => Phase::Attaching,
        });
        Ok(())
    }

    async fn saved(&self, staged: Staged) -> Result<Saved<GroupView>> {
        let Staged { mut open, warnings, created } = staged;
        let id = open.ledger.group().id;
        let driven = open.ledger.group().has_driver().then_some(id);
        let due = fleets::due_times(&mut open.db, driven.as_slice()).await?.remove(&id);
        let ledger = open.commit().await?;
        let mut view =
            GroupView::running(ledger.group().clone(), ledger.now(), due, &self.0.catalogue);
        view.warnings.extend(warnings);
        Ok(Saved { value: view, created })
    }

    pub async fn group(&self, caller: &Grant, name: &Name) -> Result<GroupView> {
        caller.may_on(Permission::Read, name)?;
        let mut db = self.store().session().await?;
        let found = groups::find(&mut db, name).await?;
        let view = self.group_views(&mut db, found.as_slice()).await?.pop();
        db.finish().await?;
        view.ok_or_else(|| Error::no_group(name))
    }

    pub async fn groups(
        &self,
        caller: &Grant,
        page: PageDraft<Name>,
    ) -> Result<Paged<GroupView, Name>> {
        caller.may(Permission::Read)?;
        let page = page.check()?;
        let only = caller.confinement();
        let mut db = self.store().session().await?;
        let found = groups::list(&mut db, only.as_deref(), &page).await?;
        let views = self.group_views(&mut db, &found).await?;
        db.finish().await?;
        Ok(page.cut(views, |view| view.group.name.clone()))
    }

    /// Deletes a group with its policies and webhooks. Its history stays until it is pruned.
    pub async fn delete_group(
        &self,
        caller: &Grant,
        name: &Name,
        disposal: DisposalDraft,
        precondition: &Precondition,
    ) -> Result<Deleted> {
        caller.may_on(Permission::Operate, name)?;
        let disposal = disposal.check()?;
        let open = self.edit(name).await?;
        expect(precondition, Some(open.ledger.group().version()))?;
        open.delete(disposal).await
    }

    pub(super) async fn group_views(
        &self,
        db: &mut Session,
        found: &[Found],
    ) -> Result<Vec<GroupView>> {
        let driven = found.iter().filter(|it| it.group.has_driver()).map(|it| it.group.id);
        let due = fleets::due_times(db, &driven.collect::<Vec<_>>()).await?;
        let view = |Found { group, now }: &Found| {
            GroupView::running(group.clone(), *now, due.get(&group.id).copied(), &self.0.catalogue)
        };
        Ok(found.iter().map(view).collect())
    }
}

impl OpenGroup {
    /// Commits, too.
    pub async fn delete(mut self, disposal: Option<Disposal>) -> Result<Deleted> {
        let group = self.ledger.group();
        let name = &group.name;
        let has_members = members::any(&mut self.db, group.id).await?;
        // Members that have vanished may still be in a load balancer.
        let unfinished = has_members || fleets::owes_a_reload(&mut self.db, group.id).await?;
        match disposal.or((group.status.phase == Phase::Deleting).then_some(Disposal::Delete)) {
            None if has_members => Err(Error::Conflict(format!(
                "{name} has real members; add ?members=delete to delete them too, or \
                 ?members=keep to leave them running"
            ))),
            Some(Disposal::Delete) if unfinished && group.spec.provisioning.hands_off => {
                Err(Error::Conflict(format!(
                    "{name} has hands_off set, so its members cannot be deleted; set it to false \
                     first, or use ?members=keep"
                )))
            }
            Some(Disposal::Delete) if unfinished => {
                self.ledger.start_deleting();
                self.commit().await.map(|_| Deleted::AfterItsMembers)
            }
            _ => {
                groups::delete(&mut self.db, group.id).await?;
                self.db.finish().await?;
                Ok(Deleted::Now)
            }
        }
    }
}
