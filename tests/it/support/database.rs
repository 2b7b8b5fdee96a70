//! A database for each test, in one cluster for all of them.
//!
//! The cluster is a private Postgres, unless `TEST_DATABASE_URL` names one in which the tests may
//! create databases.

use std::{fs, path::PathBuf, process::Command};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tidegate::localdb::LocalDb;
use tokio::sync::OnceCell;
use url::Url;

const FOLDER_PREFIX: &str = "tidegate-tests-";

pub struct Database {
    pub url: String,
    name: String,
    cluster: &'static str,
}

impl Database {
    /// An empty database, which the first server to start on it migrates.
    pub async fn create() -> Self {
        let (cluster, name) =
            (started().await.0.as_str(), format!("test_{:016x}", rand::random::<u64>()));
        run(cluster, format!("CREATE DATABASE {name}")).await.unwrap();
        let mut url: Url = cluster.parse().unwrap();
        url.set_path(&name);
        Self { url: url.into(), name, cluster }
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.url).await.unwrap()
    }

    pub async fn execute(&self, sql: impl Into<String>) {
        run(&self.url, sql.into()).await.unwrap();
    }

    /// What `pg_dump` prints. For a cluster that is not ours, it must be on the `PATH`.
    pub async fn dump(&self, options: &[&str]) -> String {
        let private = started().await.1.as_ref();
        let mut command =
            private.map_or_else(|| Command::new("pg_dump"), |it| it.command("pg_dump"));
        let output = command.args(options).arg(&self.url).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The result of a query that gives one number.
    pub async fn count(&self, sql: impl Into<String>) -> i64 {
        let query = sqlx::query_scalar(AssertSqlSafe(sql.into()));
        query.fetch_one(&mut self.connect().await).await.unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let (cluster, sql) = (self.cluster, format!("DROP DATABASE {} WITH (FORCE)", self.name));
        // The test's runtime cannot be waited on from inside itself.
        let dropping = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(run(cluster, sql))
        });
        let _ = dropping.join();
    }
}

async fn run(url: &str, sql: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(url).await?;
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
    connection.close().await
}

/// The cluster's URL, and the cluster if it is ours.
async fn started() -> &'static (String, Option<LocalDb>) {
    static CLUSTER: OnceCell<(String, Option<LocalDb>)> = OnceCell::const_new();
    let start = async || {
        if let Ok(url) = std::env::var("TEST_DATABASE_URL") {
            return (url, None);
        }
        let db = LocalDb::start_with(&fresh_folder(), &[("max_connections", "400")]).await.unwrap();
        (db.url(), Some(db))
    };
    CLUSTER.get_or_init(start).await
}

/// A static is never dropped, so each run clears away the folders of runs that have ended.
fn fresh_folder() -> PathBuf {
    for entry in fs::read_dir(std::env::temp_dir()).unwrap().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let pid = name.strip_prefix(FOLDER_PREFIX).and_then(|pid| pid.parse().ok());
        let pid = pid.and_then(rustix::process::Pid::from_raw);
        let ended = |pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
        if pid.is_some_and(ended) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    std::env::temp_dir().join(format!("{FOLDER_PREFIX}{}", std::process::id()))
}
