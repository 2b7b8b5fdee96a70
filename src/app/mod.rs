//! Use cases: the only way to change anything, whichever front end asks.
//!
//! Each checks the caller's grant and is one transaction. One that changes a definition goes
//! through `edit`, and one that asks for a decision through `decider`.

mod alarms;
mod announce;
mod audit;
mod aws;
mod clock;
mod compute;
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
mod open_group;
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

use tokio::sync::Semaphore;

pub use self::{
    announce::LogQuota,
    aws::GroupDetails,
    clock::ClockReading,
    compute::compute,
    error::{Error, Result},
    reconciling::{Claim, Claims, Lease, Nudges, Planned},
    retention::Retention,
    rewind::{Pass, Sweep},
    tasks::{Task, Tasks},
    tokens::FirstToken,
    webhooks::Hook,
};
use self::{decider::Decider, edit::EditQueue, lookup::Lookup};
use crate::{
    domain::{
        driver::Catalogue, edit::Describe, id::GroupId, name::Name, secret::SecretHash,
        token::Token,
    },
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
    describe: Describe,
    edit_queue: EditQueue,
    plans: Semaphore,
    decider: Decider,
    tasks: Tasks,
    /// The admin token from the environment, which is stored nowhere.
    admin: Option<SecretHash>,
    tokens: Lookup<SecretHash, Token>,
    hooks: Lookup<SecretHash, store::webhooks::Found>,
    group_ids: Lookup<Name, GroupId>,
}

impl App {
    /// Starts the tasks behind the use cases. They end when the last clone is dropped.
    pub fn start(
        stores: &Stores,
        admin: Option<SecretHash>,
        catalogue: Catalogue,
        describe: Describe,
    ) -> Self {
        let alarms = &stores.alarms;
        Self(Arc::new(Inner {
            store: stores.general.clone(),
            background: stores.background.clone(),
            metrics: stores.metrics.clone(),
            catalogue,
            describe,
            edit_queue: EditQueue::default(),
            plans: Semaphore::new(edit::PLANS_AT_ONCE),
            decider: Decider::start(alarms.clone()),
            tasks: Tasks::default(),
            admin,
            tokens: Lookup::start(alarms.clone(), |db, keys| {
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
