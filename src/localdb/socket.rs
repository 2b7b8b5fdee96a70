//! Where Postgres listens, and how to say so to each kind of client.

use std::{env, fs, os::unix::ffi::OsStrExt, path::Path};

use sha2::{Digest, Sha256};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::{DATABASE, ROLE, folder::Folder};

/// A socket's path may have 103 bytes on macOS and 107 on Linux.
const LONGEST_DIR: usize = 103 - "/.s.PGSQL.65535".len();

/// sqlx always forwards `PGOPTIONS`. The last value wins, so these undo what could do harm.
const SESSION_DEFAULTS: [(&str, &str); 8] = [
    ("default_transaction_isolation", "read committed"),
    ("default_transaction_read_only", "off"),
    ("idle_in_transaction_session_timeout", "0"),
    ("lock_timeout", "0"),
    ("role", "none"),
    ("search_path", "public"),
    ("statement_timeout", "0"),
    ("synchronous_commit", "on"),
];

#[derive(Debug)]
pub struct Socket {
    pub dir: String,
    pub port: u16,
    temporary: bool,
}

impl Socket {
    /// In the home if its path will do, else in a short folder named after it.
    pub fn choose(folder: &Folder, port: u16) -> Self {
        // Postgres and libpq both read the folder as a list, with commas and quotes.
        let plain = |dir: &str| !dir.contains(|c: char| c == ',' || c == '"' || c.is_control());
        match folder.home.to_str() {
            Some(home) if folder.reachable && home.len() <= LONGEST_DIR && plain(home) => {
                Self { dir: home.to_owned(), port, temporary: false }
            }
            _ => {
                let digest = hex::encode(Sha256::digest(folder.home.as_os_str().as_bytes()));
                let dir = format!("/tmp/tidegate-{}-{digest:.16}", folder.account.uid());
                Self { dir, port, temporary: true }
            }
        }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.dir)
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass()
            .socket(&self.dir)
            .port(self.port)
            .username(ROLE)
            .database(DATABASE)
            .application_name("tidegate")
            .ssl_mode(PgSslMode::Disable);
        if env::var_os("PGOPTIONS").is_some() { options.options(SESSION_DEFAULTS) } else { options }
    }

    pub fn url(&self) -> String {
        let dir: String = url::form_urlencoded::byte_serialize(self.dir.as_bytes()).collect();
        // Only forms spell a space as "+".
        let dir = dir.replace('+', "%20");
        format!("postgres://{ROLE}@{dir}:{}/{DATABASE}?sslmode=disable", self.port)
    }

    pub fn tidy(&self) {
        if self.temporary {
            fs::remove_dir(&self.dir).ok();
        }
    }
}
