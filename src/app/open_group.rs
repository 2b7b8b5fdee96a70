//! One group with its transaction, for reads and for the reconciler. Neither is an edit.

use super::{App, Error, Result, announce::announce};
use crate::{
    domain::{edit::Refusal, ledger::Ledger, name::Name, policy::Policy},
    store::{
        Session, Transaction,
        groups::{self, Found},
        ledgers,
    },
};

/// A group's ledger with the transaction that it was opened in. Dropping it rolls back.
pub(super) struct OpenGroup {
    pub db: Session,
    pub ledger: Ledger,
}

impl App {
    /// Opens a snapshot of a group, which waits for no lock.
    pub(super) async fn inspect(&self, name: &Name) -> Result<OpenGroup> {
        let mut db = self.store().begin(Transaction::Read).await?;
        let found = groups::find(&mut db, name).await?;
        OpenGroup::new(db, found.ok_or_else(|| Error::no_group(name))?).await
    }
}

impl OpenGroup {
    pub async fn new(mut db: Session, found: Found) -> Result<Self> {
        let opened =
            ledgers::load(&mut db, vec![found]).await?.into_values().map(Ledger::new).next();
        Ok(Self { db, ledger: opened.ok_or(Error::Internal)? })
    }

    pub fn policy(&self, name: &Name) -> Result<&Policy> {
        let missing = || Refusal::no_policy(&self.ledger.group().name, name).into();
        self.ledger.policy(name.as_str()).ok_or_else(missing)
    }

    /// Saves the group's status and what was decided. The group must be locked.
    pub async fn commit(mut self) -> Result<Ledger> {
        ledgers::save(&mut self.db, &[self.ledger.finish()], &[]).await?;
        self.db.finish().await?;
        announce(self.ledger.entries());
        Ok(self.ledger)
    }
}
