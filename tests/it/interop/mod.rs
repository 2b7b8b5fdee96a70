//! Tests against real peers, which `scripts/test --interop` installs and runs.

mod alertmanager;
mod docker;
mod engine;
mod kubernetes;
mod nomad;
pub mod peer;
mod prometheus_source;
mod registry;
mod schemathesis;
mod swarm;
mod zabbix;
