//! Creating the cluster, and starting Postgres on it.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::time::sleep;

use super::{
    DATABASE, Error, ROLE,
    binaries::{self, Binaries},
    folder::{self, Folder},
    socket::Socket,
    tether::Tethered,
};

const CLUSTER: &str = "cluster";
/// `initdb` works here, so a cluster under its real name is always a finished one.
const UNFINISHED: &str = "cluster.new";
const CANNOT_CONNECT_NOW: &str = "57P03";

pub type Settings = Vec<(String, String)>;

#[derive(Debug)]
pub struct Cluster {
    folder: Folder,
    dir: PathBuf,
    binaries: Binaries,
    socket: Socket,
    settings: Settings,
}

impl Cluster {
    pub fn locate(folder: Folder, settings: Settings) -> Result<Self, Error> {
        let dir = folder.home.join(CLUSTER);
        let binaries = Binaries::find(folder.account, &dir, major_version(&dir)?)?;
        let port = match settings.iter().rfind(|(name, _)| name == "port") {
            Some((_, port)) => port.parse().map_err(|_| Error::BadPort(port.clone()))?,
            None => 5432,
        };
        let socket = Socket::choose(&folder, port);
        Ok(Self { folder, dir, binaries, socket, settings })
    }

    pub fn exists_in(data_dir: &Path) -> Result<bool, Error> {
        let dir = data_dir.join(folder::HOME).join(CLUSTER);
        dir.try_exists().map_err(Error::io("read", &dir))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn socket(&self) -> &Socket {
        &self.socket
    }

    pub fn client(&self, program: &str) -> Command {
        let mut command = self.folder.account.command(self.binaries.path(program));
        command
            .env("PGHOST", &self.socket.dir)
            .env("PGPORT", self.socket.port.to_string())
            .envs([("PGUSER", ROLE), ("PGDATABASE", DATABASE)]);
        command
    }

    pub async fn create_if_missing(&self) -> Result<(), Error> {
        if self.dir.exists() {
            return Ok(());
        }
        tracing::info!(dir = %self.dir.display(), "creating a private Postgres");
        let home = self.folder.vacant_home().await?;
        let unfinished = self.folder.home.join(UNFINISHED);
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished).map_err(Error::io("remove", &unfinished))?;
        }
        let args = ["--username", ROLE, "--auth=trust", "--encoding=UTF8", "--locale=C", "-D"];
        let args = args.map(OsString::from).into_iter();
        let args = args.chain([self.folder.for_child(UNFINISHED).into()]);
        let is_unsynced = self.settings.iter().any(|(name, is)| name == "fsync" && is == "off");
        let args = args.chain(is_unsynced.then(|| "--no-sync".into()));
        let exit = self.spawn("initdb", args, home)?.exit().await;
        if !exit.success {
            return Err(exit.report);
        }
        // Unless the rename reaches the disk, a power cut would leave live data looking unfinished.
        fs::rename(&unfinished, &self.dir)
            .and_then(|()| File::open(&self.folder.home)?.sync_all())
            .map_err(Error::io("create", &self.dir))
    }

    /// Starts Postgres and waits until it is ready, however long crash recovery takes.
    pub async fn launch(&self) -> Result<Tethered, Error> {
        let home = self.folder.vacant_home().await?;
        self.folder.account.private_dir(self.socket.path())?;
        let mut postgres = self.spawn("postgres", self.arguments(), home)?;
        tokio::select! {
            exit = postgres.exit() => Err(exit.report),
            ready = self.ready() => ready.map(|()| postgres).map_err(Error::Unusable),
        }
    }

    /// Waits for the last Postgres process to go, and clears up after it.
    pub async fn vacate(&self) -> Result<(), Error> {
        self.folder.vacant_home().await.map(|_home| self.socket.tidy())
    }

    fn spawn(
        &self,
        program: &'static str,
        args: impl IntoIterator<Item = OsString>,
        home: File,
    ) -> Result<Tethered, Error> {
        Tethered::spawn(self.folder.account, &self.binaries, program, args, home)
    }

    fn arguments(&self) -> Vec<OsString> {
        let port = self.socket.port.to_string();
        let ours = [
            ("fsync", "on"),
            ("listen_addresses", ""),
            ("port", &port),
            ("unix_socket_directories", &self.socket.dir),
            ("log_line_prefix", ""),
            // Details and statements quote stored values, and the log is relayed into ours.
            ("log_error_verbosity", "terse"),
            ("log_min_error_statement", "panic"),
        ];
        let theirs = self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut args = vec!["-D".into(), self.folder.for_child(CLUSTER).into()];
        for (name, value) in ours.into_iter().chain(theirs) {
            args.extend(["-c".into(), format!("{name}={value}").into()]);
        }
        args
    }

    async fn ready(&self) -> sqlx::Result<()> {
        let options = self.socket.connect_options().database("postgres");
        // A synchronous standby cannot have connected yet, so do not wait for one.
        let options = options.options([("synchronous_commit", "local")]);
        let mut connection = loop {
            match PgConnection::connect_with(&options).await {
                Err(error) if is_starting(&error) => sleep(Duration::from_millis(20)).await,
                connected => break connected?,
            }
        };
        let found = sqlx::query("SELECT FROM pg_database WHERE datname = $1").bind(DATABASE);
        if found.fetch_optional(&mut connection).await?.is_none() {
            let create = AssertSqlSafe(format!("CREATE DATABASE {DATABASE}"));
            sqlx::raw_sql(create).execute(&mut connection).await?;
        }
        connection.close().await
    }
}

fn is_starting(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() != io::ErrorKind::PermissionDenied,
        sqlx::Error::Database(error) => error.code().as_deref() == Some(CANNOT_CONNECT_NOW),
        _ => false,
    }
}

/// The version that made the cluster in `dir`, if there is one.
fn major_version(dir: &Path) -> Result<Option<u32>, Error> {
    if !dir.try_exists().map_err(Error::io("read", dir))? {
        return Ok(None);
    }
    let text = fs::read_to_string(dir.join("PG_VERSION")).unwrap_or_default();
    binaries::major_in(&text).map(Some).ok_or_else(|| Error::Damaged(dir.to_owned()))
}
