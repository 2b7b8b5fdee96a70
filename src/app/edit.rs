//! One group in a transaction of its own, for everything but batched decisions.

use super::{App, Error, Result, announce::announce};
use crate::{
    domain::{
        id::{Precondition, Version},
        ledger::Ledger,
        name::Name,
        policy::Policy,
    },
    store::{
        Session, Transaction,
        groups::{self, Found},
        ledgers,
    },
};

/// How a draft meets what is stored.
#[derive(Debug, Clone)]
pub enum Write {
    /// The draft names a resource that must not exist yet.
    Create,
    /// The draft is the whole definition of a resource that may exist.
    Put(Name, Precondition),
    /// The draft has some fields of a resource that must exist.
    Patch(Name, Precondition),
}

impl Write {
    /// The name in the resource's address.
    pub(super) fn name(&self) -> Option<&Name> {
        match self {
            Self::Create => None,
            Self::Put(name, _) | Self::Patch(name, _) => Some(name),
        }
    }

    pub(super) fn expect(&self, stored: Option<Version>) -> Result<()> {
        match self {
            Self::Create => Ok(()),
            Self::Put(_, precondition) | Self::Patch(_, precondition) => {
                expect(precondition, stored)
            }
        }
    }
}

pub(super) fn expect(precondition: &Precondition, stored: Option<Version>) -> Result<()> {
    precondition.holds(stored).then_some(()).ok_or(Error::Stale)
}

#[derive(Debug, Clone)]
pub struct Saved<T> {
    pub value: T,
    pub created: bool,
}

/// A group's ledger with the transaction that it was opened in. Dropping it rolls back.
pub(super) struct OpenGroup {
    pub db: Session,
    pub ledger: Ledger,
}

impl App {
    /// Opens a group under its lock.
    pub(super) async fn edit(&self, name: &Name) -> Result<OpenGroup> {
        let mut db = self.store().begin_edit_of(name).await?;
        let found = groups::lock_named(&mut db, name).await?;
        OpenGroup::new(db, found.ok_or_else(|| Error::no_group(name))?).await
    }

    /// Opens a snapshot of a group, which waits for no lock.
    pub(super) async fn inspect(&self, name: &Name) -> Result<OpenGroup> {
        let mut db = self.store().begin(Transaction::Read).await?;
        let found = groups::find(&mut db, name).await?;
        OpenGroup::new(db, found.ok_or_else(|| Error::no_group(name))?).await
    }
}

impl OpenGroup {
    pub async fn new(mut db: Session, found: Found) -> Result<Self> {
        let opened = ledgers::open(&mut db, vec![found]).await?.into_values().next();
        Ok(Self { db, ledger: opened.ok_or(Error::Internal)? })
    }

    pub fn policy(&self, name: &Name) -> Result<&Policy> {
        let missing = || Error::no_policy(&self.ledger.group().name, name);
        self.ledger.policy(name.as_str()).ok_or_else(missing)
    }

    /// Writes back what happened in a ledger. Call it once.
    pub async fn save(db: &mut Session, ledger: &mut Ledger) -> Result<()> {
        groups::update_status(db, ledger.group()).await?;
        ledgers::save(db, vec![ledger]).await?;
        Ok(())
    }

    pub async fn commit(mut self) -> Result<Ledger> {
        Self::save(&mut self.db, &mut self.ledger).await?;
        self.db.finish().await?;
        announce(self.ledger.entries());
        Ok(self.ledger)
    }
}
