//! Use cases: the only way to change anything, whichever front end asks.
//!
//! Each checks the caller's grant and is one transaction. Those that write take the group's lock
//! first, by way of `edit` or, for decisions, of `decider`.

mod alarms;
mod annexed;
mod announce;
mod clock;
mod datapoints;
mod decider;
mod decisions;
mod edit;
mod error;
mod evaluation;
mod group_ids;
mod groups;
mod held_alarms;
mod history;
mod installation;
mod lookup;
mod manifests;
mod members;
mod metric_warnings;
mod overview;
mod policies;
mod reconciling;
mod retention;
mod rewind;
mod schedules;
mod services;
mod sign_ins;
mod tasks;
mod tokens;
mod webhooks;

use std::{collections::BTreeSet, sync::Arc};

pub use self::{
    annexed::{Changeset, Dossier, GroupChangeset},
    announce::LogQuota,
    clock::ClockReading,
    edit::{Saved, Write},
    error::{Error, Result},
    groups::Deleted,
    reconciling::{Claim, Claims, Lease, Nudges, Planned},
    rewind::{Pass, Sweep},
    tasks::{Task, Tasks},
    tokens::FirstToken,
    webhooks::Hook,
};
use self::{decider::Decider, lookup::Lookup};
use crate::{
    domain::{access::Grant, driver::Catalogue, id::GroupId, name::Name, secret::SecretHash},
    store::{self, Store},
};

/// Separate pools, so that neither a storm of alarms nor background work can take the connections
/// that operators need.
#[derive(Debug, Clone)]
pub struct Stores {
    pub alarms: Store,
    pub general: Store,
    pub background: Store,
    /// For datapoints on their way in.
    pub metrics: Store,
}

impl Stores {
    /// One for each of the decider's lanes, and one for each lookup.
    pub const ALARM_CONNECTIONS: u32 = decider::CONNECTIONS + 3;
    pub const GENERAL_CONNECTIONS: u32 = 6;
    pub const BACKGROUND_CONNECTIONS: u32 = 5;
    pub const METRIC_CONNECTIONS: u32 = 3;
}

#[derive(Clone)]
pub struct App(Arc<Inner>);

struct Inner {
    store: Store,
    background: Store,
    metrics: Store,
    catalogue: Catalogue,
    decider: Decider,
    tasks: Tasks,
    /// The admin token from the environment, which is stored nowhere.
    admin: Option<SecretHash>,
    grants: Lookup<SecretHash, Grant>,
    hooks: Lookup<SecretHash, store::webhooks::Found>,
    group_ids: Lookup<Name, GroupId>,
}

impl App {
    /// Starts the tasks behind the use cases. They end when the last clone is dropped.
    pub fn start(stores: &Stores, admin: Option<SecretHash>, catalogue: Catalogue) -> Self {
        let alarms = &stores.alarms;
        Self(Arc::new(Inner {
            store: stores.general.clone(),
            background: stores.background.clone(),
            metrics: stores.metrics.clone(),
            catalogue,
            decider: Decider::start(alarms.clone()),
            tasks: Tasks::default(),
            admin,
            grants: Lookup::start(alarms.clone(), |db, keys| {
                Box::pin(store::tokens::by_secret(db, keys))
            }),
            hooks: Lookup::start(alarms.clone(), |db, keys| {
                Box::pin(store::webhooks::by_secret(db, keys))
            }),
            group_ids: Lookup::start(alarms.clone(), |db, keys| {
                Box::pin(store::groups::ids(db, keys))
            }),
        }))
    }

    pub fn tasks(&self) -> &Tasks {
        &self.0.tasks
    }

    fn sources(&self) -> &BTreeSet<Name> {
        &self.0.catalogue.sources
    }

    fn store(&self) -> &Store {
        &self.0.store
    }
}
