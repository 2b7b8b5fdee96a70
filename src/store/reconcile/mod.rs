//! The reconciler's leases and state, which are in the table `fleets`, and members.

pub mod leases;
pub mod members;
pub mod services;
pub mod states;
