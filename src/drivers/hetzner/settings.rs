//! The config keys of a `hetzner` driver.

use crate::{
    domain::{input::reader::Fields, value::seconds::Seconds},
    drivers::machines::{self, ListingTimes, choices},
    outbound::{Connection, Token},
};

#[derive(Debug, Clone)]
pub struct Settings {
    pub machines: machines::Settings,
    pub(super) connection: Connection,
    pub(super) servers: ServerSettings,
}

/// What every server gets.
#[derive(Debug, Clone)]
pub struct ServerSettings {
    pub ssh_keys: Vec<String>,
    /// Members are reached on the first.
    pub networks: Vec<u64>,
    pub firewalls: Vec<u64>,
    pub public_ipv4: bool,
    pub public_ipv6: bool,
}

impl Settings {
    /// A project may make 3,600 requests an hour. At this interval a page takes a tenth of them.
    const LISTING: ListingTimes = ListingTimes { interval: Seconds::new(10), lag: Seconds::new(5) };

    pub fn read(fields: &mut Fields<'_>, timeout: Seconds) -> Option<Self> {
        let machines = machines::Settings::read(fields, timeout, Self::LISTING);
        let connection = Connection::read(fields, Some("https://api.hetzner.cloud/v1"));
        if !fields.has("token") && !fields.has("token_file") {
            fields.fault("token", "or token_file is required");
        }
        let (token, servers) = (Token::read(fields), ServerSettings::read(fields));
        Some(Self { machines, connection: Connection { token, ..connection? }, servers })
    }
}

impl ServerSettings {
    fn read(fields: &mut Fields<'_>) -> Self {
        let settings = Self {
            ssh_keys: choices(fields, "ssh_keys"),
            networks: ids(fields, "networks", "network"),
            firewalls: ids(fields, "firewalls", "firewall"),
            public_ipv4: fields.optional("public_ipv4").unwrap_or(true),
            public_ipv6: fields.optional("public_ipv6").unwrap_or(true),
        };
        if !settings.public_ipv4 && !fields.has("networks") {
            let why = "is required when public_ipv4 is false, or members would have no address";
            fields.fault("networks", why);
        }
        if !settings.public_ipv4 && !settings.public_ipv6 && fields.has("firewalls") {
            fields.fault("firewalls", "guard only public addresses, and there are none: remove it");
        }
        settings
    }
}

fn ids(fields: &mut Fields<'_>, key: &'static str, command: &str) -> Vec<u64> {
    let given = choices(fields, key);
    given.iter().map(|id| id.parse::<u64>()).collect::<Result<_, _>>().unwrap_or_else(|_| {
        fields.fault(key, format!("must be ids, not names; see `hcloud {command} list`"));
        Vec::new()
    })
}
