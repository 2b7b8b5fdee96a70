//! The use cases of the AWS API: commands, and reading resources with their AWS metadata.
//!
//! That metadata may describe any group, so all of this needs a grant that is not confined.

use std::sync::Arc;

use super::{App, Result};
use crate::{
    domain::{
        access::{Grant, Permission, Principal},
        alarm::Alarm,
        annex::{Anchor, Annex, Annexes},
        aws::{Command, policies},
        decision::Answer,
        group::Group,
        ledger::Ledger,
        name::Name,
        notification::DeliveryKey,
        page::{Page, Paged},
        request::ExecuteDraft,
    },
    store::{Session, Transaction, alarms, annexes, groups, ledgers},
};

/// A group with all that belongs to it or acts on it.
#[derive(Debug, Clone)]
pub struct Dossier {
    pub ledger: Ledger,
    pub alarms: Vec<Alarm>,
    pub annexes: Arc<Annexes>,
}

impl App {
    pub async fn run_aws<C: Command>(&self, caller: &Principal, command: &C) -> Result<C::Output> {
        caller.may_everywhere(Permission::Operate)?;
        let mut scope = command.scope();
        scope.extras.aws = true;
        Ok(self.edit(caller, scope, |workspace| command.run(workspace)).await?.0)
    }

    pub async fn execute_as_aws(
        &self,
        caller: &Grant,
        group: &Name,
        policy: &Name,
        draft: ExecuteDraft,
        key: Option<DeliveryKey>,
    ) -> Result<Answer> {
        let (only, page) = (std::slice::from_ref(group), Page { limit: 1, after: None });
        let dossier = self.dossiers(caller, Some(only), &page).await?.items.pop();
        let found = dossier.as_ref().map(|it| (&it.ledger, &*it.annexes));
        self.execute(
            caller,
            group,
            policy,
            policies::execution(found, (group, policy), draft)?,
            key,
        )
        .await
    }
}

/// Each gives a page by name: of those in `only`, or of all.
impl App {
    pub async fn dossiers(
        &self,
        caller: &Grant,
        only: Option<&[Name]>,
        page: &Page<Name>,
    ) -> Result<Paged<Dossier, Name>> {
        dossiers(&mut self.snapshot(caller).await?, only, page).await
    }

    pub async fn annexed_alarms(
        &self,
        caller: &Grant,
        only: Option<&[Name]>,
        page: Page<Name>,
    ) -> Result<Paged<(Alarm, Option<Annex>), Name>> {
        let mut db = self.snapshot(caller).await?;
        let found = match only {
            Some(names) => alarms::named(&mut db, names).await?,
            None => alarms::list(&mut db, None, &page).await?,
        };
        let found = page.pick(found, |alarm| alarm.name.clone());
        let anchors = found.items.iter().map(|alarm| Anchor::Alarm(alarm.id)).collect();
        let Annexes(mut annexes) = annexes::of(&mut db, anchors).await?;
        Ok(found.map(|alarm| {
            let annex = annexes.remove(&Anchor::Alarm(alarm.id));
            (alarm, annex)
        }))
    }

    /// Annexes that belong to no resource.
    pub async fn lone_annexes(
        &self,
        caller: &Grant,
        only: Option<&[Name]>,
        page: Page<Name>,
    ) -> Result<Paged<(Name, Annex), Name>> {
        let found = annexes::lone(&mut self.snapshot(caller).await?, only, &page).await?;
        Ok(page.cut(found, |(name, _)| name.clone()))
    }

    pub fn scales_by_count(&self, group: &Group) -> bool {
        group.spec.provisioning.service(&self.0.catalogue).is_some()
    }

    async fn snapshot(&self, caller: &Grant) -> Result<Session> {
        caller.may_everywhere(Permission::Read)?;
        Ok(self.store().begin(Transaction::Read).await?)
    }
}

async fn dossiers(
    db: &mut Session,
    only: Option<&[Name]>,
    page: &Page<Name>,
) -> Result<Paged<Dossier, Name>> {
    let found = page.cut(groups::list(db, only, page).await?, |found| found.group.name.clone());
    let names: Vec<_> = found.items.iter().map(|found| found.group.name.clone()).collect();
    let mut stored: Vec<_> = ledgers::load(db, found.items).await?.into_values().collect();
    stored.sort_by(|a, b| a.group.name.cmp(&b.group.name));
    let alarms = alarms::acting_on_any(db, &names).await?;

    let of_alarms = alarms.iter().map(|alarm| Anchor::Alarm(alarm.id));
    let anchors = stored.iter().flat_map(Anchor::all_of).chain(of_alarms).collect();
    let annexes = Arc::new(annexes::of(db, anchors).await?);
    let dossier = |ledger: Ledger| {
        let acts =
            |it: &&Alarm| it.spec.actions.iter().any(|action| action.group == ledger.group().name);
        let alarms = alarms.iter().filter(acts).cloned().collect();
        Dossier { ledger, alarms, annexes: annexes.clone() }
    };
    Ok(Paged {
        items: stored.into_iter().map(Ledger::new).map(dossier).collect(),
        next: found.next,
    })
}
