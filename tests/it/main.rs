//! The one integration-test binary. Tests under `interop` need real peers, so they are marked
//! `#[ignore]` and run by `scripts/test --interop`.
#![cfg(test)]

mod drivers;
mod first_alarm;
mod interop;
mod localdb;
mod plan;
mod reconciler;
mod senders;
mod support;
