//! All SQL. Functions here read and write; none decides anything.
//!
//! Statements that serve a batch take one array for each column and `unnest` them, so a batch of
//! any size is one prepared statement and one round trip.

pub mod activities;
pub mod alarms;
mod columns;
pub mod datapoints;
mod error;
pub mod fleets;
pub mod groups;
pub mod installation;
pub mod known_alarms;
pub mod ledgers;
pub mod members;
pub mod memories;
pub mod policies;
pub mod polls;
mod pool;
pub mod receipts;
pub mod schedules;
pub mod tokens;
pub mod transitions;
pub mod webhooks;
mod writes;

pub use self::{
    error::{Error, Result},
    pool::{Session, Store, Transaction},
};

/// How many rows one statement of housekeeping deletes, so that none holds locks for long.
pub const PRUNE_CHUNK: u32 = 2000;
