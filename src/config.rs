//! The settings of `tidegate serve`.

mod aws;
mod env;
mod file;
mod outside;
mod postgres_tls;

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, bail};
use sqlx::postgres::PgConnectOptions;
use url::Url;

pub use self::{env::is_set, file::ConfigFile, outside::Outside};
use crate::domain::{auth::secret::Secret, value::name::Name};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";

pub const DATABASE_URL: &str = "TIDEGATE_DATABASE_URL";

/// Where in the data folder the first admin token is kept.
pub const TOKEN_FILE: &str = "admin-token";

const URL_PARAMETERS: [&str; 13] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "user",
];

#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The address to serve on
    #[arg(long, env = "TIDEGATE_LISTEN", default_value = DEFAULT_LISTEN, value_name = "IP:PORT")]
    pub listen: SocketAddr,

    /// The Postgres to use [default: run a private one]
    #[arg(long, env = DATABASE_URL, hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,

    /// Where the private Postgres and the first admin token are kept [default: the platform's data folder]
    #[arg(long, env = "TIDEGATE_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,

    /// The base of webhook URLs [default: from each request]
    #[arg(long, env = "TIDEGATE_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    pub public_url: Option<Url>,

    /// A TOML file that names drivers, load balancers and metric sources; SIGHUP reloads it
    #[arg(long, env = "TIDEGATE_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// This replica's name, for drivers that only one replica can reach
    #[arg(long, env = "TIDEGATE_REPLICA", value_name = "NAME")]
    pub replica: Option<Name>,

    /// How long the history is kept
    #[arg(
        long, env = "TIDEGATE_HISTORY_RETENTION", default_value = "30d", value_name = "DURATION",
        value_parser = retention,
    )]
    pub history_retention: Duration,

    /// How long the audit trail is kept
    #[arg(
        long, env = "TIDEGATE_AUDIT_RETENTION", default_value = "366d", value_name = "DURATION",
        value_parser = retention,
    )]
    pub audit_retention: Duration,

    /// How log lines are written [default: text on a terminal, else json]
    #[arg(long, env = "TIDEGATE_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

impl Settings {
    /// For a short-lived server on a private Postgres, whatever the environment says.
    pub fn private(listen: SocketAddr, data_dir: PathBuf) -> Self {
        let day = Duration::from_hours(24);
        Self {
            listen,
            database_url: None,
            data_dir: Some(data_dir),
            public_url: None,
            config: None,
            replica: None,
            history_retention: day,
            audit_retention: day,
            log_format: None,
        }
    }

    /// Parsed here and not by clap, whose errors would quote the password.
    pub fn database(&self) -> anyhow::Result<Option<PgConnectOptions>> {
        const HINT: &str = "the database URL must look like postgres://user:password@host/database";
        let given = self.database_url.clone().map(Secret::new);
        let Some(url) = env::or_file(DATABASE_URL, given)? else { return Ok(None) };
        let url = url.expose();
        // An empty one is an error too: a missing secret must not start an empty private database.
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            bail!(HINT);
        }
        // sqlx would log an unknown parameter's value, and go on without a misspelt `sslmode`.
        let url: Url = url.parse().context(HINT)?;
        let known = |name: &str| URL_PARAMETERS.contains(&name) || name.starts_with("options[");
        if let Some((name, _)) = url.query_pairs().find(|(name, _)| !known(name)) {
            let choices = URL_PARAMETERS.join(", ");
            bail!("the database URL has the unknown parameter {name:?}; the choices are {choices}");
        }
        let options = url.as_str().parse().context(HINT)?;
        postgres_tls::as_libpq(options, &url).map(Some)
    }
}

pub fn data_dir(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    Ok(given.map_or_else(crate::localdb::default_data_dir, Ok)?)
}

/// There is no flag for it, since other users can read a command line.
pub fn admin_token() -> anyhow::Result<Option<Secret>> {
    env::secret("TIDEGATE_ADMIN_TOKEN")
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    let plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.query().is_none()
            && url.fragment().is_none()
    };
    text.parse().ok().filter(plain).ok_or("write a URL such as https://tidegate.example.com")
}

fn retention(text: &str) -> Result<Duration, &'static str> {
    let length = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    let sensible = Duration::from_secs(1)..=Duration::from_hours(100 * 366 * 24);
    length
        .ok()
        .filter(|length| sensible.contains(length))
        .ok_or("write a duration such as 30d, from 1s to 100y")
}

/// An address at which this machine reaches a server that listens on `listen`.
pub fn reachable(mut listen: SocketAddr) -> SocketAddr {
    if listen.ip().is_unspecified() {
        let v4 = listen.is_ipv4();
        listen.set_ip(if v4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    listen
}
