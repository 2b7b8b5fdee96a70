//! The AWS API, over HTTP. `interop::aws` has the real clients.

mod alarms;
pub mod client;
mod groups;
mod policies;
mod protocol;
mod scheduling;
mod targets;
