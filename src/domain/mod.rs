//! The rules. Pure and synchronous: no clock, SQL, HTTP or tokio.
//!
//! [`decide`] turns a group, a policy, a reading and the time into a ruling. [`ledger`] holds one
//! group while requests are decided in order, and notes what must be written.

pub mod access;
pub mod access_key;
pub mod activity;
pub mod adjustment;
pub mod alarm;
pub mod annex;
pub mod audit;
pub mod aws;
pub mod clock;
pub mod comparison;
pub mod cooldown;
pub mod decide;
pub mod decision;
pub mod digest;
pub mod driver;
pub mod edit;
pub mod fault;
pub mod field;
pub mod group;
pub mod id;
pub mod keyword;
pub mod known_alarm;
pub mod labels;
pub mod ledger;
pub mod limits;
pub mod manifest;
pub mod member;
pub mod metric;
pub mod name;
pub mod notification;
pub mod number;
pub mod open;
pub mod overview;
pub mod page;
pub mod plan;
pub mod policy;
pub mod policy_set;
pub mod portion;
pub mod reader;
pub mod request;
pub mod schedule;
pub mod seconds;
pub mod secret;
pub mod simulation;
pub mod size;
pub mod steps;
pub mod target;
pub mod timeline;
pub mod token;
pub mod view;
pub mod warning;
pub mod webhook;

/// An instant. Every one that decides anything comes from the database's clock.
pub type Time = chrono::DateTime<chrono::Utc>;

/// Makes a property test try the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}
