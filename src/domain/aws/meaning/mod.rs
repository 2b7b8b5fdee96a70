//! What AWS's settings mean in tidegate's terms.
//!
//! The AWS API and the import of templates both read them through here, since a template's properties
//! have the names of the API's parameters. Faults name parameters as AWS does. A reader takes what
//! it knows and leaves the rest: the API refuses that, and an import reports it.

pub mod alarm;
mod expression;
pub mod hook;
pub mod launch;
pub mod metric;
pub mod metric_name;
pub mod policy;
mod predefined;
mod predictive;
pub mod replacing;
pub mod schedule;
pub mod target;
pub mod termination;
pub mod traffic;

use crate::domain::value::seconds::Seconds;

pub const DEFAULT_COOLDOWN: Seconds = Seconds::new(300);
const MINUTE: Seconds = Seconds::new(60);

/// Reads a `DefaultInstanceWarmup`, in which -1 stands for none.
pub fn warmup(seconds: i64) -> Result<Option<Seconds>, &'static str> {
    (seconds != -1).then(|| seconds.try_into()).transpose()
}
