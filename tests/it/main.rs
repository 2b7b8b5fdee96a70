//! The one integration-test binary. Tests under `interop` need real peers, so they are marked
//! `#[ignore]` and run by `scripts/test --interop`.
#![cfg(test)]

mod alerts;
mod api;
mod architecture;
mod audit;
mod aws;
mod batching;
mod bounds;
mod cli;
mod clocks;
mod closed_loop;
mod dashboard;
mod demo;
mod drivers;
mod edits;
mod events;
mod faults;
mod first_alarm;
mod forecast;
mod guards;
mod interop;
mod isolation;
mod localdb;
mod manifests;
mod manual;
mod metrics;
mod overload;
mod plan;
mod promises;
mod reconciler;
mod rules;
mod schedules;
mod senders;
mod sentences;
mod serving;
mod simulate;
mod support;
