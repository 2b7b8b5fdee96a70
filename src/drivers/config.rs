//! The `[drivers.NAME]` and `[load_balancers.NAME]` tables of the server's config.

use std::num::NonZeroU32;

use serde::Deserialize;
use serde_json::Value;

use super::{
    balancers::{haproxy::Haproxy, nginx},
    docker, ec2, hetzner, kubernetes,
    member_secrets::MemberSecrets,
    nomad, openstack, probe, protocol,
};
use crate::{
    domain::{
        input::{fault::Faults, reader::Fields},
        reconcile::driver::{GroupPatterns, Mode},
        value::{keyword::keywords, name::Name, seconds::Seconds},
    },
    outbound::{Connection, period},
};

const DEFAULT_TIMEOUT: Seconds = Seconds::new(30);
const DEFAULT_POLL_INTERVAL: Seconds = Seconds::new(10);

keywords! {
    pub enum DriverKind {
        Command = "command",
        Http = "http",
        Docker = "docker",
        Swarm = "swarm",
        Kubernetes = "kubernetes",
        Nomad = "nomad",
        Ec2 = "ec2",
        OpenStack = "openstack",
        Hetzner = "hetzner",
    }
}

keywords! {
    pub enum LoadBalancerKind {
        Command = "command",
        Http = "http",
        Nginx = "nginx",
        Haproxy = "haproxy",
    }
}

/// One `[drivers.NAME]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct DriverConfig {
    pub(super) settings: Settings,
    pub(super) timeout: Seconds,
    pub(super) poll_interval: Seconds,
    pub(super) probe: Option<probe::Settings>,
    pub(super) calls_per_minute: Option<NonZeroU32>,
    pub(super) replica: Option<Name>,
    pub(super) operator_groups: GroupPatterns,
}

/// The keys that depend on a driver's `kind`.
#[derive(Debug, Clone)]
pub(super) enum Settings {
    Custom(Mode, protocol::Settings, MemberSecrets),
    Docker(Box<docker::Settings>),
    Swarm(Connection),
    Kubernetes(kubernetes::Settings),
    Nomad(nomad::Settings),
    Ec2(Box<ec2::Settings>),
    OpenStack(Box<openstack::Settings>),
    Hetzner(Box<hetzner::Settings>),
}

impl Settings {
    fn mode(&self) -> Mode {
        match self {
            Self::Custom(mode, ..) => *mode,
            Self::Docker(_) | Self::Ec2(_) | Self::OpenStack(_) | Self::Hetzner(_) => Mode::Members,
            Self::Swarm(_) | Self::Kubernetes(_) | Self::Nomad(_) => Mode::Count,
        }
    }
}

impl TryFrom<Value> for DriverConfig {
    type Error = Faults;

    fn try_from(table: Value) -> Result<Self, Faults> {
        Fields::read_value(&table, |fields| {
            let Some(kind) = fields.required("kind") else {
                fields.ignore_others();
                return None;
            };
            let timeout = period(fields, "timeout").unwrap_or(DEFAULT_TIMEOUT);
            let poll_interval = period(fields, "poll_interval").unwrap_or(DEFAULT_POLL_INTERVAL);
            let calls_per_minute = calls_per_minute(fields);
            let replica = fields.optional("replica");
            let operator_groups = fields.optional("operator_groups").unwrap_or_default();
            let probe = fields.optional("probe");
            let settings = match kind {
                DriverKind::Command => custom(fields, protocol::command)?,
                DriverKind::Http => custom(fields, protocol::http)?,
                DriverKind::Docker => {
                    Settings::Docker(Box::new(docker::Settings::read(fields, timeout)?))
                }
                DriverKind::Swarm => Settings::Swarm(docker::engine(fields)?),
                DriverKind::Kubernetes => Settings::Kubernetes(kubernetes::Settings::read(fields)?),
                DriverKind::Nomad => Settings::Nomad(nomad::Settings::read(fields)?),
                DriverKind::Ec2 => Settings::Ec2(Box::new(ec2::Settings::read(fields, timeout)?)),
                DriverKind::OpenStack => {
                    Settings::OpenStack(Box::new(openstack::Settings::read(fields, timeout)?))
                }
                DriverKind::Hetzner => {
                    Settings::Hetzner(Box::new(hetzner::Settings::read(fields, timeout)?))
                }
            };
            if fields.has("probe") && settings.mode() == Mode::Count {
                let why = "does nothing with a driver that scales by count, whose platform checks \
                           its own members: remove it";
                fields.fault("probe", why);
            }
            Some(Self {
                settings,
                timeout,
                poll_interval,
                probe,
                calls_per_minute,
                replica,
                operator_groups,
            })
        })
    }
}

/// One `[load_balancers.NAME]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct LoadBalancerConfig {
    pub(super) settings: BalancerSettings,
    pub(super) timeout: Seconds,
    pub(super) operator_groups: GroupPatterns,
}

/// The keys that depend on a load balancer's `kind`.
#[derive(Debug, Clone)]
pub(super) enum BalancerSettings {
    Custom(protocol::Settings),
    Nginx(nginx::Settings),
    Haproxy(Haproxy),
}

impl TryFrom<Value> for LoadBalancerConfig {
    type Error = Faults;

    fn try_from(table: Value) -> Result<Self, Faults> {
        Fields::read_value(&table, |fields| {
            let Some(kind) = fields.required("kind") else {
                fields.ignore_others();
                return None;
            };
            let timeout = period(fields, "timeout").unwrap_or(DEFAULT_TIMEOUT);
            let operator_groups = fields.optional("operator_groups").unwrap_or_default();
            let settings = match kind {
                LoadBalancerKind::Command => BalancerSettings::Custom(protocol::command(fields)?),
                LoadBalancerKind::Http => BalancerSettings::Custom(protocol::http(fields)?),
                LoadBalancerKind::Nginx => BalancerSettings::Nginx(nginx::Settings::read(fields)?),
                LoadBalancerKind::Haproxy => BalancerSettings::Haproxy(Haproxy::read(fields)?),
            };
            Some(Self { settings, timeout, operator_groups })
        })
    }
}

fn calls_per_minute(fields: &mut Fields<'_>) -> Option<NonZeroU32> {
    const KEY: &str = "calls_per_minute";
    let calls = NonZeroU32::new(fields.optional(KEY)?);
    if calls.is_none() {
        fields.fault(KEY, "must be at least 1; leave it out for no limit");
    }
    calls
}

/// Reads a driver that speaks the protocol.
fn custom(
    fields: &mut Fields<'_>,
    transport: fn(&mut Fields<'_>) -> Option<protocol::Settings>,
) -> Option<Settings> {
    let mode = fields.optional("mode").unwrap_or(Mode::Members);
    let secrets = MemberSecrets::read(fields);
    if mode == Mode::Count && fields.has("secrets") {
        fields.fault("secrets", "does nothing with a driver that scales by count: remove it");
    }
    Some(Settings::Custom(mode, transport(fields)?, secrets))
}
