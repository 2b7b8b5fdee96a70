//! The config of an `ec2` driver.

use std::collections::BTreeMap;

use super::credentials;
use crate::{
    domain::{
        input::reader::Fields,
        reconcile::driver::machine::Identifier,
        value::{keyword::keywords, seconds::Seconds},
    },
    drivers::machines::{self, ListingTimes, choices},
    outbound::Connection,
};

const LISTING: ListingTimes = ListingTimes { interval: Seconds::new(2), lag: Seconds::new(20) };

/// EC2 takes 50, and tidegate's own need up to 13.
const MOST_TAGS: usize = 32;

keywords! {
    /// Which of an instance's addresses is the member's.
    pub enum AddressKind {
        Private = "private",
        Public = "public",
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub machines: machines::Settings,
    pub(super) connection: Connection,
    pub(super) region: String,
    pub(super) credentials: credentials::Source,
    pub(super) instances: Instances,
}

/// What all of the driver's instances have in common.
#[derive(Debug, Clone)]
pub struct Instances {
    /// Whether a placement's zone is the id of a subnet.
    pub has_subnets: bool,
    pub security_groups: Vec<String>,
    pub key_name: Option<String>,
    pub instance_profile: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub address: AddressKind,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>, timeout: Seconds) -> Option<Self> {
        let region = region(fields);
        let connection =
            Connection::read(fields, Some(&endpoint(region.as_deref().unwrap_or("none"))));
        let credentials = credentials::Source::read(fields);

        let mut machines = machines::Settings::read(fields, timeout, LISTING);
        let has_subnets = fields.has("subnets");
        if has_subnets && fields.has("zones") {
            fields.fault("zones", "cannot be given with subnets, each of which has its zone");
        }
        machines.zones.extend(choices(fields, "subnets"));
        let instances = Instances {
            has_subnets,
            security_groups: choices(fields, "security_groups"),
            key_name: fields.optional("key_name").map(|Identifier(name)| name),
            instance_profile: fields.optional("instance_profile").map(|Identifier(name)| name),
            tags: tags(fields),
            address: fields.optional("address").unwrap_or(AddressKind::Private),
        };
        Some(Self {
            machines,
            connection: connection?,
            region: region?,
            credentials: credentials?,
            instances,
        })
    }
}

/// It becomes a part of a host's name.
fn region(fields: &mut Fields<'_>) -> Option<String> {
    let region: String = fields.required("region")?;
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if !(1..=63).contains(&region.len()) || !region.bytes().all(is_plain) {
        fields.fault("region", "must be the code of a region, such as \"eu-west-1\"");
        return None;
    }
    Some(region)
}

fn endpoint(region: &str) -> String {
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("https://ec2.{region}.amazonaws.com{country}")
}

fn tags(fields: &mut Fields<'_>) -> BTreeMap<String, String> {
    let tags: BTreeMap<String, String> = fields.optional("tags").unwrap_or_default();
    if tags.keys().any(|key| key == "Name" || key.starts_with("tidegate.")) {
        fields.fault(
            "tags",
            "cannot have Name or a key that starts with \"tidegate.\", which the driver sets",
        );
    }
    if tags.len() > MOST_TAGS {
        fields.fault("tags", format!("must be at most {MOST_TAGS}"));
    }
    tags
}
