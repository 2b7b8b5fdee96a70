//! Why the private Postgres could not be started or copied, and what to do about it.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::binaries::{INSTALL, OLDEST, OVERRIDE};

/// Each message is complete: it includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this user has no home folder to keep data in; name a folder with --data-dir")]
    NoDataDir,

    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    #[error(
        "another tidegate is using {0}, to serve or for a backup; wait for it, stop it, or give \
         this one its own --data-dir"
    )]
    InUse(PathBuf),

    #[error(
        "the Postgres that last used {0} is still shutting down; wait for it, or end its processes"
    )]
    StillRunning(PathBuf),

    #[error(
        "{0} is a link, or does not belong to the ordinary user who runs Postgres; move it away, \
         `chown -R` it to that user, or choose another --data-dir"
    )]
    NotOurs(PathBuf),

    #[error(
        "Postgres will not run as root, and there is no `postgres` or `nobody` user to run it as; \
         run tidegate as an ordinary user"
    )]
    NoAccount,

    #[error(
        "Postgres will not run as root, and other users cannot reach {0}; choose a --data-dir \
         such as /var/lib/tidegate, or run tidegate as an ordinary user"
    )]
    Unreachable(PathBuf),

    #[error(
        "found no Postgres {OLDEST} or newer; install it ({INSTALL}), set {OVERRIDE} to its bin \
         folder, or give `tidegate serve` a --database-url"
    )]
    NotInstalled,

    #[error(
        "{OVERRIDE} is {0}, which has no `initdb` and `postgres` of version {OLDEST} or newer that \
         an ordinary user can run; correct it or unset it"
    )]
    BadOverride(PathBuf),

    #[error(
        "{dir} holds data from Postgres {major}, and that version was not found; install it or \
         set {OVERRIDE} to its bin folder. To upgrade, run `tidegate backup` with that version \
         installed, and `tidegate restore` into a new --data-dir. The data is untouched"
    )]
    OtherVersion { dir: PathBuf, major: u32 },

    #[error(
        "{0} has no valid PG_VERSION file; restore the folder from a backup, or move it away to \
         start empty"
    )]
    Damaged(PathBuf),

    #[error("{0} holds no private Postgres; give the server's --data-dir")]
    NoData(PathBuf),

    #[error("{0} already holds data, which is untouched; move it away, or give a new --data-dir")]
    HasData(PathBuf),

    #[error("{0} is not a plain file; name a file to write the backup to")]
    NotAFile(PathBuf),

    #[error("the port setting must be a number up to 65535, not {0:?}")]
    BadPort(String),

    #[error("{program} stopped ({status}):\n{log}")]
    Exited { program: &'static str, status: String, log: String },

    #[error("the private Postgres started, but cannot be used: {0}")]
    Unusable(sqlx::Error),

    #[error("cannot start a thread to watch Postgres; check the limits on processes and files")]
    NoSupervisor,
}

impl Error {
    /// For `map_err`: "cannot `action` `path`".
    pub(super) fn io<E: Into<io::Error>>(
        action: &'static str,
        path: &Path,
    ) -> impl FnOnce(E) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause: cause.into() }
    }
}
