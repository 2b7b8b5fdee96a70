//! The private Postgres that `serve` runs when it is given no database.
//!
//! It is a real server from the installed binaries, with fsync on. It listens only on a unix
//! socket in a folder closed to other users, which is why it needs no password. It never outlives
//! this process, however this process ends: see `tether`.

mod account;
mod backup;
mod binaries;
mod cluster;
mod error;
mod folder;
mod socket;
mod supervisor;
mod tether;

use std::{
    fs::File,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    thread,
};

use sqlx::postgres::PgConnectOptions;
use tokio::sync::oneshot;
use tracing::instrument::WithSubscriber;

use self::cluster::Cluster;
pub use self::{
    backup::{back_up, restore},
    error::Error,
};

const ROLE: &str = "tidegate";
const DATABASE: &str = "tidegate";

/// Where data is kept when the user names no folder.
pub fn default_data_dir() -> Result<PathBuf, Error> {
    if account::is_root() {
        return Ok(PathBuf::from("/var/lib/tidegate"));
    }
    dirs::data_local_dir().map(|dir| dir.join("tidegate")).ok_or(Error::NoDataDir)
}

/// A running Postgres. Dropping it begins a shutdown; [`Self::stop`] also waits for the end.
#[derive(Debug)]
pub struct LocalDb {
    cluster: Arc<Cluster>,
    /// Nothing is ever sent: dropping it is the signal.
    keep_running: oneshot::Sender<()>,
    stopped: oneshot::Receiver<Option<File>>,
}

impl LocalDb {
    /// Starts the Postgres in `data_dir`, creating it if need be, and waits until it accepts
    /// connections. If it dies later, it is started again.
    pub async fn start(data_dir: &Path) -> Result<Self, Error> {
        Self::start_with(data_dir, &[]).await
    }

    /// As [`Self::start`], with `postgresql.conf` settings that override ours.
    ///
    /// With `listen_addresses` set, every connection from loopback is trusted, replication too.
    pub async fn start_with(data_dir: &Path, settings: &[(&str, &str)]) -> Result<Self, Error> {
        let data_dir = data_dir.to_owned();
        let settings = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let (report, started) = oneshot::channel();
        let (keep_running, stop) = oneshot::channel();
        let (running, stopped) = oneshot::channel();
        let supervise = supervisor::run(data_dir, settings, report, stop).with_current_subscriber();

        // A thread of its own lets set-up block, and lets Postgres outlive the caller's runtime.
        thread::Builder::new()
            .name("localdb".into())
            .spawn(move || {
                match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                    Ok(runtime) => drop(running.send(runtime.block_on(supervise))),
                    Err(error) => tracing::error!(%error, "cannot supervise Postgres"),
                }
            })
            .map_err(|_| Error::NoSupervisor)?;

        let cluster = started.await.map_err(|_| Error::NoSupervisor)??;
        Ok(Self { cluster, keep_running, stopped })
    }

    /// How to reach the `tidegate` database, whatever the `PG*` variables say.
    pub fn connect_options(&self) -> PgConnectOptions {
        self.cluster.socket().connect_options()
    }

    /// The same database as a URL, for sqlx, `psql` or `pg_dump`. It holds no secret.
    pub fn url(&self) -> String {
        self.cluster.socket().url()
    }

    /// The folder that Postgres calls its data directory.
    pub fn cluster_dir(&self) -> &Path {
        self.cluster.dir()
    }

    /// One of this installation's programs, such as `psql`, set to run as the cluster's owner and
    /// to connect to the `tidegate` database. It starts in `/`, so give it absolute paths.
    pub fn command(&self, program: &str) -> Command {
        self.cluster.client(program)
    }

    /// Shuts Postgres down cleanly, ending any open sessions, and releases the data folder.
    pub async fn stop(self) {
        self.stop_keeping_claim().await;
    }

    /// The data folder stays ours for as long as the file is open.
    async fn stop_keeping_claim(self) -> Option<File> {
        drop(self.keep_running);
        self.stopped.await.ok().flatten()
    }
}
