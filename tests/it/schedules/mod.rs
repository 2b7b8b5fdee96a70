//! Schedules: the rules on a `LoadedGroup` with a pretend clock, and then the real server.

mod api;
mod calendar;
mod docs;
mod edits;
mod properties;
pub mod rig;
mod rules;
mod server;
