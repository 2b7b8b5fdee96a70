//! The data folder and its two locks.
//!
//! ```text
//! <data folder>/     locked by tidegate, so that a second one is turned away
//!   postgres/        the home: locked by every Postgres process, so that we can wait them out
//!     cluster/       what Postgres calls its data directory
//! ```

use std::{
    fs::{self, File, TryLockError},
    path::{self, Path, PathBuf},
    time::Duration,
};

use tokio::time::{Instant, sleep};

use super::{
    Error,
    account::{self, Account},
    tether,
};

pub const HOME: &str = "postgres";

/// A tidegate that has just been killed takes a moment to lose its lock.
const TIDEGATE_PATIENCE: Duration = Duration::from_secs(2);
/// Postgres writes a checkpoint before it exits.
const POSTGRES_PATIENCE: Duration = Duration::from_mins(2);

#[derive(Debug)]
pub struct Folder {
    pub account: Account,
    pub home: PathBuf,
    /// False when root keeps its data inside a folder that is closed to `account`.
    pub reachable: bool,
}

impl Folder {
    /// Prepares `data_dir`, which is ours for as long as the returned file stays open.
    pub async fn claim(data_dir: &Path) -> Result<(Self, File), Error> {
        let dir = path::absolute(data_dir).map_err(Error::io("find", data_dir))?;
        if let Some(parent) = dir.parent() {
            fs::create_dir_all(parent).map_err(Error::io("create", parent))?;
        }
        account::create_dir(&dir, if account::is_root() { 0o711 } else { 0o700 })?;
        let dir = dir.canonicalize().map_err(Error::io("find", &dir))?;

        let claim = File::open(&dir).map_err(Error::io("open", &dir))?;
        if !lock(&claim, &dir, TIDEGATE_PATIENCE).await? {
            return Err(Error::InUse(dir));
        }

        Ok((Self::open(dir)?, claim))
    }

    /// The folder at a canonical path, whoever has claimed it.
    pub fn open(dir: PathBuf) -> Result<Self, Error> {
        let home = dir.join(HOME);
        let account = Account::for_home(&home)?;
        account.private_dir(&home)?;
        let reachable = account.can_enter(&home);
        if !reachable && !Path::new(tether::HOME).parent().is_some_and(Path::is_dir) {
            return Err(Error::Unreachable(dir));
        }
        Ok(Self { account, home, reachable })
    }

    /// The path by which a tethered program finds `name` in the home.
    pub fn for_child(&self, name: &str) -> PathBuf {
        if self.reachable { self.home.join(name) } else { Path::new(tether::HOME).join(name) }
    }

    /// Waits until no process of an earlier Postgres is left, and gives the home, open and locked.
    pub async fn vacant_home(&self) -> Result<File, Error> {
        let home = self.account.private_dir(&self.home)?;
        if lock(&home, &self.home, POSTGRES_PATIENCE).await? {
            Ok(home)
        } else {
            Err(Error::StillRunning(self.home.clone()))
        }
    }
}

/// Whether the lock was had in time.
async fn lock(file: &File, path: &Path, patience: Duration) -> Result<bool, Error> {
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(false),
            Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(20)).await,
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path)(cause)),
        }
    }
}
