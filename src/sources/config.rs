//! The `[sources.NAME]` tables of the server's config.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    domain::{
        auth::secret::Secret,
        input::{fault::Faults, reader::Fields},
        value::{keyword::keywords, name::Name, seconds::Seconds},
    },
    outbound::{Connection, Token, period},
};

const DEFAULT_TIMEOUT: Seconds = Seconds::new(5);

keywords! {
    pub enum SourceKind {
        Prometheus = "prometheus",
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct SourceConfig {
    pub(super) connection: Connection,
    pub(super) basic: Option<(String, Secret)>,
    pub(super) tenant: Option<Name>,
    pub(super) timeout: Seconds,
}

impl TryFrom<Value> for SourceConfig {
    type Error = Faults;

    fn try_from(table: Value) -> Result<Self, Faults> {
        Fields::read_value(&table, |fields| {
            fields.optional::<SourceKind>("kind");
            let (connection, token) = (Connection::read(fields, None), Token::read(fields));
            for (given, needed) in [("username", "password"), ("password", "username")] {
                if fields.has(given) && !fields.has(needed) {
                    fields.fault(needed, format!("is required with {given}"));
                }
            }
            let basic = fields.optional("username").zip(fields.optional("password"));
            if basic.is_some() && token.is_some() {
                fields.fault("username", "cannot be given with a token; keep one of them");
            }
            let tenant = fields.optional("tenant");
            let timeout = period(fields, "timeout").unwrap_or(DEFAULT_TIMEOUT);
            Some(Self { connection: Connection { token, ..connection? }, basic, tenant, timeout })
        })
    }
}
