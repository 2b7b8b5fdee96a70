//! The one integration-test binary. Tests under `interop` need real peers, so they are marked
//! `#[ignore]` and run by `scripts/test --interop`.
#![cfg(test)]

mod api;
mod architecture;
mod alerts;
mod drivers;
mod first_alarm;
mod interop;
mod localdb;
mod rules;
mod manual;
mod schedules;
mod senders;
mod serving;
mod support;
