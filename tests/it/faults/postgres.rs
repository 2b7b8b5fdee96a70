//! A Postgres of a test's own, on a loopback port, which may be crashed.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use rustix::process::{Pid, Signal, kill_process};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tidegate::localdb::LocalDb;

use crate::{
    interop::peer::{free_ports, output},
    support::eventually,
};

pub struct Postgres {
    pub port: u16,
    db: LocalDb,
    dir: TempDir,
}

/// How to reach Postgres, or what stands in front of it, at a port.
pub fn url(port: u16) -> String {
    format!("postgres://tidegate@127.0.0.1:{port}/tidegate?sslmode=disable")
}

impl Postgres {
    pub async fn start() -> Self {
        let dir = TempDir::new_in("/tmp").unwrap();
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
        Self::start_in(dir).await
    }

    async fn start_in(dir: TempDir) -> Self {
        let [port] = free_ports();
        let settings = [("listen_addresses", "127.0.0.1"), ("port", &port.to_string())];
        Self { port, db: LocalDb::start_with(dir.path(), &settings).await.unwrap(), dir }
    }

    /// A copy of this one, which follows it.
    pub async fn standby(&self) -> Self {
        let empty = Self::start().await;
        let cluster = empty.db.cluster_dir().to_owned();
        let dir = empty.stop().await;
        fs::remove_dir_all(&cluster).unwrap();
        let options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--pgdata"];
        output(self.db.command("pg_basebackup").args(options).arg(cluster));
        Self::start_in(dir).await
    }

    /// What a statement gives, as psql prints it.
    pub fn ask(&self, sql: &str) -> String {
        output(self.db.command("psql").args(["-XAtc", sql]))
    }

    pub fn back_up(&self, file: &Path) {
        output(
            self.db.command("pg_dump").arg("--format=custom").stdout(File::create(file).unwrap()),
        );
    }

    pub fn restore(&self, file: &Path) {
        let options = ["--single-transaction", "--no-owner", "--dbname=tidegate"];
        output(self.db.command("pg_restore").args(options).stdin(File::open(file).unwrap()));
    }

    /// SIGKILL for the postmaster. Another is started, and recovers from the log.
    pub fn kill(&self) {
        let file = fs::read_to_string(self.db.cluster_dir().join("postmaster.pid")).unwrap();
        kill(file.lines().next().unwrap());
    }

    /// SIGKILL for one process, upon which the postmaster aborts all the others and recovers.
    pub fn kill_checkpointer(&self) {
        kill(&self.ask("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"));
    }

    /// Does `crash`, and returns once Postgres has been down and has come up again.
    pub async fn survive(&self, crash: impl FnOnce(&Self)) {
        let connect = async || PgConnection::connect(&url(self.port)).await;
        let mut witness = eventually(connect).await;
        crash(self);
        eventually(async || witness.ping().await.err().ok_or("Postgres is still up")).await;
        eventually(connect).await;
    }

    pub async fn stop(self) -> TempDir {
        self.db.stop().await;
        self.dir
    }
}

fn kill(pid: &str) {
    kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}
