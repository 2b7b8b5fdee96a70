//! Finding an installation of Postgres.

use std::{
    cmp::Reverse,
    env, fs, iter,
    path::{Path, PathBuf},
};

use super::{
    Error,
    account::{Account, stdout_of},
};

pub const OVERRIDE: &str = "TIDEGATE_PG_BIN";
pub const OLDEST: u32 = 14;
pub const INSTALL: &str =
    "`apt install postgresql`, `dnf install postgresql-server` or `brew install postgresql@17`";

/// Where packages keep versions off the PATH: a folder, and how its entries' names begin.
const PLACES: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
];

#[derive(Debug)]
pub struct Binaries {
    dir: PathBuf,
    major: u32,
}

impl Binaries {
    /// An installation that can open `cluster`, whose major version is `wanted` if it exists.
    pub fn find(account: Account, cluster: &Path, wanted: Option<u32>) -> Result<Self, Error> {
        let fits = |it: &Self| wanted.is_none_or(|major| major == it.major);
        let found = match env::var_os(OVERRIDE).filter(|dir| !dir.is_empty()).map(PathBuf::from) {
            Some(dir) => {
                Some(Self::inspect(account, &dir).ok_or(Error::BadOverride(dir))?).filter(fits)
            }
            None => Self::installed(account).find(fits),
        };
        found.ok_or_else(|| match wanted {
            Some(major) => Error::OtherVersion { dir: cluster.to_owned(), major },
            None => Error::NotInstalled,
        })
    }

    pub fn path(&self, program: &str) -> PathBuf {
        self.dir.join(program)
    }

    /// Every usable installation: those that the user's PATH leads to, then the newest first.
    fn installed(account: Account) -> impl Iterator<Item = Self> {
        let inspect = move |dir: PathBuf| Self::inspect(account, &dir);
        let configured = stdout_of(account.command("pg_config").arg("--bindir")).map(PathBuf::from);
        let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let packaged = iter::once_with(move || {
            let mut all: Vec<_> = packaged_dirs().filter_map(inspect).collect();
            all.sort_by_key(|it| Reverse(it.major));
            all
        });
        configured.into_iter().chain(path).filter_map(inspect).chain(packaged.flatten())
    }

    fn inspect(account: Account, dir: &Path) -> Option<Self> {
        // Client-only packages have the folder but not the server.
        let postgres = dir.join("postgres").canonicalize().ok()?;
        let dir = postgres.parent().filter(|dir| dir.join("initdb").is_file())?.to_owned();
        let major = major_in(&stdout_of(account.command(&postgres).arg("--version"))?)?;
        (major >= OLDEST).then_some(Self { dir, major })
    }
}

fn packaged_dirs() -> impl Iterator<Item = PathBuf> {
    PLACES.into_iter().flat_map(|(parent, prefix)| {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join("bin"))
    })
}

/// The first number in `text`: 18 in `postgres (PostgreSQL) 18beta1`.
pub fn major_in(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
