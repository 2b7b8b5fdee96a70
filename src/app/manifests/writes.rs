//! A manifest's writes. An open group owns its session, so that is handed from one to the next.

use std::collections::BTreeSet;

use super::Scope;
use crate::{
    app::{App, Error, Result, Write, edit::OpenGroup},
    domain::{
        access::Grant,
        fault::Faults,
        id::Precondition,
        manifest::{Address, Apply, ManifestGroup, ManifestGroupDraft, Part, Review},
        name::Name,
    },
    store::{Session, groups, members, webhooks},
};

impl Scope {
    /// Warns of the pruned policies that senders may still be calling.
    pub async fn revocations(
        &self,
        db: &mut Session,
        pruned: &BTreeSet<Address>,
    ) -> Result<Vec<Review>> {
        let policy = |address: &Address| {
            let Address::Group(group, Part::Policy(name)) = address else { return None };
            Some(self.ledgers.get(group)?.policy(name.as_str())?.id)
        };
        let ids: Vec<_> = pruned.iter().filter_map(policy).collect();
        let called = webhooks::policies_with(db, &ids).await?;
        let revoked = pruned.iter().filter(|it| policy(it).is_some_and(|id| called.contains(&id)));
        Ok(revoked.cloned().map(Review::revoking).collect())
    }

    pub async fn prune_groups(
        &mut self,
        mut db: Session,
        pruned: &BTreeSet<Address>,
    ) -> Result<Session> {
        for address in pruned {
            let Address::Group(name, part) = address else { continue };
            // A group comes before its parts, and takes them along.
            let Some(ledger) = self.ledgers.remove(name) else { continue };
            let mut open = OpenGroup { db, ledger };
            match part {
                Part::Itself => prune_group(&mut open).await?,
                Part::Policy(policy) => open.delete_policy(policy, &Precondition::None).await?,
                Part::Schedule(it) => open.delete_schedule(it, &Precondition::None).await?,
            }
            db = open.db;
            if *part != Part::Itself {
                self.ledgers.insert(name.clone(), open.ledger);
            }
        }
        Ok(db)
    }
}

/// Whether machines are destroyed or abandoned is for a person to say.
async fn prune_group(OpenGroup { db, ledger }: &mut OpenGroup) -> Result<()> {
    let group = ledger.group();
    if members::any(db, group.id).await? {
        return Err(Error::Conflict(format!(
            "{} has real members, so it is not pruned; scale it to 0 first, or delete it by hand \
             and say what becomes of them",
            group.name
        )));
    }
    Ok(groups::delete(db, group.id).await?)
}

impl App {
    pub(super) async fn write_groups(
        &self,
        mut db: Session,
        scope: &mut Scope,
        caller: &Grant,
        apply: &Apply,
    ) -> Result<Session> {
        let groups = apply.manifest.groups.iter().zip(apply.written.groups.items());
        for (index, (listed, written)) in groups.enumerate() {
            let (field, name) = (format!("manifest.groups[{index}]"), &listed.group.name);
            let blame = |error| blame(error, &field, &Address::Group(name.clone(), Part::Itself));
            let draft = written.group.clone();
            let open = if let Some(ledger) = scope.ledgers.remove(name) {
                // Schedules go first, so that the size follows them and the limits in one change.
                let mut open = OpenGroup { db, ledger };
                self.write_parts(&mut open, caller, listed, written, &field).await?;
                let checked = draft.replace(name, &open.ledger.group().spec)?;
                self.redefine(&mut open, &checked, caller).await.map_err(blame)?;
                open
            } else {
                let staged = self.stage_group(db, caller, &Write::Create, draft).await;
                let mut open = staged.map_err(blame)?.open;
                self.write_parts(&mut open, caller, listed, written, &field).await?;
                open
            };
            db = open.db;
            scope.ledgers.insert(name.clone(), open.ledger);
        }
        Ok(db)
    }

    async fn write_parts(
        &self,
        open: &mut OpenGroup,
        caller: &Grant,
        listed: &ManifestGroup,
        written: &ManifestGroupDraft,
        field: &str,
    ) -> Result<()> {
        let at = |part| Address::Group(listed.group.name.clone(), part);
        let policies = listed.policies.iter().map(|it| &it.name).zip(written.policies.items());
        for (index, (name, draft)) in policies.enumerate() {
            let saved = self.write_policy_in(open, caller, &put(name), draft.clone()).await;
            let address = at(Part::Policy(name.clone()));
            saved.map_err(|it| blame(it, &format!("{field}.policies[{index}]"), &address))?;
        }
        let schedules = listed.schedules.iter().map(|it| &it.name).zip(written.schedules.items());
        for (index, (name, draft)) in schedules.enumerate() {
            let saved = open.write_schedule(&put(name), draft.clone()).await;
            let address = at(Part::Schedule(name.clone()));
            saved.map_err(|it| blame(it, &format!("{field}.schedules[{index}]"), &address))?;
        }
        Ok(())
    }

    /// These read the groups afresh, so those must have been saved.
    pub(super) async fn write_alarms(
        &self,
        db: &mut Session,
        scope: &mut Scope,
        caller: &Grant,
        apply: &Apply,
        pruned: &BTreeSet<Address>,
    ) -> Result<()> {
        for address in pruned {
            let Address::Alarm(name) = address else { continue };
            Self::delete_alarm_in(db, caller, name, &Precondition::None).await?;
            scope.alarms.remove(name);
        }
        let names = apply.manifest.alarms.iter().map(|alarm| &alarm.name);
        for (index, (name, draft)) in names.zip(apply.written.alarms.items()).enumerate() {
            let write = if scope.alarms.contains_key(name) { put(name) } else { Write::Create };
            let saved = self.write_alarm_in(db, caller, &write, draft.clone()).await;
            let address = Address::Alarm(name.clone());
            let saved =
                saved.map_err(|it| blame(it, &format!("manifest.alarms[{index}]"), &address));
            scope.alarms.insert(name.clone(), saved?.value);
        }
        Ok(())
    }
}

fn put(name: &Name) -> Write {
    Write::Put(name.clone(), Precondition::None)
}

/// Says which part of the manifest a write's error is about.
fn blame(error: Error, field: &str, address: &Address) -> Error {
    match error {
        Error::Invalid(inner) => {
            let mut faults = Faults::default();
            faults.nest(field, inner);
            faults.into()
        }
        Error::Forbidden(forbidden) => forbidden.about(address).into(),
        Error::Conflict(message) => Error::Conflict(format!("{address}: {message}")),
        other => other,
    }
}
