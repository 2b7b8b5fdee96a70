//! All SQL. Functions here read and write; none decides anything.
//!
//! Statements that serve a batch take one array for each column and `unnest` them, so a batch of
//! any size takes the same few round trips.

pub mod activities;
pub mod alarms;
pub mod annexes;
pub mod audit;
pub mod clock;
mod columns;
mod connect;
pub mod datapoints;
pub mod edits;
mod error;
pub mod fleets;
pub mod groups;
pub mod installation;
pub mod known_alarms;
pub mod ledgers;
pub mod members;
pub mod memories;
pub mod opening;
pub mod overview;
pub mod owners;
pub mod policies;
mod pool;
pub mod receipts;
pub mod reconcile_states;
pub mod retention;
pub mod rewind;
mod rows;
pub mod sampled_queries;
pub mod schedules;
pub mod schema;
pub mod services;
pub mod sign_ins;
pub mod size_changes;
pub mod tokens;
mod transaction;
pub mod transitions;
pub mod webhooks;
mod writes;

pub use self::{
    error::{Error, Result},
    pool::{Session, Store},
    transaction::Transaction,
};
