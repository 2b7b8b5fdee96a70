//! Making real members match a group's size.
//!
//! - A *driver* starts and stops members. In *members* mode it is told which, and in *count* mode
//!   only how many.
//! - A *listing* is a driver's answer to what runs.
//! - A *member* is one container, machine or process. `plan` chooses which to start and stop.

pub mod driver;
pub mod member;
pub mod plan;
