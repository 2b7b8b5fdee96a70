//! The config keys of an `openstack` driver.

use crate::{
    domain::{
        auth::secret::Secret,
        input::reader::Fields,
        reconcile::driver::machine::Identifier,
        value::{keyword::keywords, seconds::Seconds},
    },
    drivers::machines::{self, ListingTimes, choices},
    outbound::{Connection, secret::SecretKey},
};

const SECRET: SecretKey =
    SecretKey::new("application_credential_secret", "application_credential_secret_file");

keywords! {
    /// Which of a service's addresses in the catalog to use.
    pub enum Interface {
        Public = "public",
        Internal = "internal",
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub machines: machines::Settings,
    pub(super) keystone: KeystoneSettings,
    pub(super) servers: ServerSettings,
}

#[derive(Debug, Clone)]
pub struct KeystoneSettings {
    pub connection: Connection,
    pub credential_id: String,
    pub credential_secret: Secret,
    pub region: Option<String>,
    pub interface: Interface,
}

/// What every server gets.
#[derive(Debug, Clone)]
pub struct ServerSettings {
    pub networks: Vec<String>,
    /// A name, since Nova lists a server's addresses by the names of their networks.
    pub address_network: Option<String>,
    pub security_groups: Vec<String>,
    pub key_name: Option<String>,
    pub config_drive: bool,
}

impl Settings {
    /// Nova lists a server once it has accepted it, but may work on a request after we have given up.
    const LISTING: ListingTimes = ListingTimes { interval: Seconds::new(5), lag: Seconds::new(15) };

    pub fn read(fields: &mut Fields<'_>, timeout: Seconds) -> Option<Self> {
        let machines = machines::Settings::read(fields, timeout, Self::LISTING);
        let (keystone, servers) = (KeystoneSettings::read(fields), ServerSettings::read(fields));
        Some(Self { machines, keystone: keystone?, servers })
    }
}

impl KeystoneSettings {
    fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let connection = Connection::read(fields, None);
        let id = fields.required("application_credential_id").map(|Identifier(id)| id);
        let secret = SECRET.required(fields);
        Some(Self {
            region: one(fields, "region"),
            interface: fields.optional("interface").unwrap_or(Interface::Public),
            connection: connection?,
            credential_id: id?,
            credential_secret: secret?,
        })
    }
}

impl ServerSettings {
    fn read(fields: &mut Fields<'_>) -> Self {
        let networks = choices(fields, "networks");
        if !networks.iter().all(|network| super::names::is_uuid(network)) {
            fields.fault("networks", "must be ids, not names; see `openstack network list`");
        }
        if networks.len() > 1 && !fields.has("address_network") {
            let why =
                "is required with several networks: name the one on which members are reached";
            fields.fault("address_network", why);
        }
        Self {
            networks,
            address_network: one(fields, "address_network"),
            security_groups: choices(fields, "security_groups"),
            key_name: one(fields, "key_name"),
            config_drive: fields.optional("config_drive").unwrap_or(false),
        }
    }
}

fn one(fields: &mut Fields<'_>, key: &'static str) -> Option<String> {
    fields.optional(key).map(|Identifier(one)| one)
}
