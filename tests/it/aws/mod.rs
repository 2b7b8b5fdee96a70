//! The AWS API, over HTTP. `interop::aws` has the real clients.

mod alarms;
pub mod client;
mod groups;
mod odd_values;
mod policies;
mod protocol;
mod scheduling;
mod targets;
