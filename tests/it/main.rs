//! The one integration-test binary. Tests under `interop` need real peers, so they are marked
//! `#[ignore]` and run by `scripts/test --interop`.
#![cfg(test)]

mod batching;
mod drivers;
mod faults;
mod first_alarm;
mod interop;
mod localdb;
mod overload;
mod senders;
mod support;
