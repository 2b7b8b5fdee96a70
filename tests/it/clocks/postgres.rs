//! A Postgres whose clock the test sets, through libfaketime. No other process is affected.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use tidegate::localdb::LocalDb;

use crate::{faults::postgres::url, interop::peer::free_ports, support::eventually};

pub struct Postgres {
    pub url: String,
    process: Child,
    dir: TempDir,
}

impl Postgres {
    pub async fn start() -> Self {
        let library = env::var("TEST_LIBFAKETIME").expect("scripts/test --interop sets this");
        let dir = TempDir::new_in("/tmp").unwrap();
        fs::set_permissions(&dir, Permissions::from_mode(0o755)).unwrap();
        let made = LocalDb::start(dir.path()).await.unwrap();
        let (mut command, cluster) = (made.command("postgres"), made.cluster_dir().to_owned());
        made.stop().await;

        let [port] = free_ports();
        fs::write(dir.path().join("offset"), "+0").unwrap();
        command.arg("-D").arg(cluster).args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
        command
            .env("LD_PRELOAD", library)
            .env("FAKETIME_TIMESTAMP_FILE", dir.path().join("offset"));
        command.envs([("FAKETIME_NO_CACHE", "1"), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")]);
        let process = command.stderr(Stdio::null()).spawn().unwrap();
        let postgres = Self { url: url(port), process, dir };
        eventually(async || PgConnection::connect(&postgres.url).await).await;
        postgres
    }

    /// Makes the clock this many hours fast.
    pub fn set_clock(&self, hours: i32) {
        let next = self.dir.path().join("next");
        fs::write(&next, format!("{hours:+}h")).unwrap();
        fs::rename(next, self.dir.path().join("offset")).unwrap();
    }

    /// The number of rows in `FROM {rows}`.
    pub async fn count(&self, rows: &str) -> i64 {
        eventually(async || {
            let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {rows}")));
            query.fetch_one(&mut PgConnection::connect(&self.url).await?).await
        })
        .await
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::QUIT);
        let _ = self.process.wait();
    }
}
