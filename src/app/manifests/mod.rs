//! Applying a manifest: the same writes as one at a time, in one transaction.
//!
//! A dry run is the real thing, rolled back.

mod scope;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use self::scope::Scope;
use super::{App, Error, Result, announce::announce, edit::OpenGroup};
use crate::{
    domain::{
        access::{Grant, Permission},
        decision::Decision,
        group::Phase,
        ledger::Ledger,
        manifest::{Applied, ApplyDraft},
    },
    store::{Transaction, alarms, owners},
};

impl App {
    pub async fn apply(&self, caller: &Grant, draft: ApplyDraft) -> Result<Applied> {
        caller.may(Permission::Operate)?;
        let apply = draft.check()?;
        let mut db = self.store().begin(Transaction::Edit).await?;
        let mut scope = Scope::lock(&mut db, caller, &apply.manifest).await?;
        let before = scope.inventory();
        let claims = apply.claims(&before).map_err(Error::Conflict)?;
        let leftovers = apply.leftovers(&before).map_err(Error::Conflict)?;
        let (pruned, unpruned) =
            if apply.prune { (leftovers, BTreeSet::new()) } else { (BTreeSet::new(), leftovers) };
        // Opening a group catches up with its schedules, which is not the manifest's doing.
        let caught_up: BTreeMap<_, _> =
            scope.ledgers.iter().map(|(name, it)| (name.clone(), it.entries().len())).collect();

        let revocations = scope.revocations(&mut db, &pruned).await?;
        // Pruning goes first, to free the services and the room that the rest may need.
        db = scope.prune_groups(db, &pruned).await?;
        db = self.write_groups(db, &mut scope, caller, &apply).await?;
        for ledger in scope.ledgers.values_mut() {
            OpenGroup::save(&mut db, ledger).await?;
        }
        self.write_alarms(&mut db, &mut scope, caller, &apply, &pruned).await?;
        if let Some(owner) = &apply.manifest.owner {
            owners::set(&mut db, owner, &claims).await?;
            scope.owners.extend(claims.into_iter().map(|address| (address, owner.clone())));
        }

        let groups = scope.ledgers.keys().chain(pruned.iter().filter_map(|it| it.group()));
        let acting = alarms::acting_on_any(&mut db, &groups.cloned().collect::<Vec<_>>()).await?;
        let mut reviews = apply.manifest.review_under(&acting, &pruned, Some(&self.0.catalogue));
        reviews.extend(apply.manifest.review_schedules(&scope.ledgers));
        reviews.extend(revocations);
        let committed = apply.commits(&reviews);
        if committed {
            db.finish().await?;
            scope.ledgers.values().for_each(|ledger| announce(ledger.entries()));
        } else {
            drop(db);
        }

        let resizes = (scope.ledgers.iter())
            .flat_map(|(name, it)| resizes(it, caught_up.get(name).copied().unwrap_or(0)));
        let foreign = apply.foreign(&before);
        let changes = before.changes_to(scope.inventory());
        Ok(Applied { committed, changes, resizes: resizes.collect(), unpruned, foreign, reviews })
    }
}

fn resizes(ledger: &Ledger, earlier_entries: usize) -> impl Iterator<Item = Decision> {
    // A group that adopts a service will start from that one's size, which is not known yet.
    let is_sized = ledger.group().status.phase != Phase::Adopting;
    let decisions = ledger.entries().iter().skip(earlier_entries).map(|entry| &entry.decision);
    let resized = |it: &&Decision| it.subject.as_ref().is_some_and(|it| it.from != it.to);
    decisions.filter(move |it| is_sized && resized(it)).cloned()
}
