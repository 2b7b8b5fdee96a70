//! The private Postgres, against the real binaries.
//!
//! A test that needs its own environment, or a process to kill, runs itself again: see [`Host`].

use std::{
    env,
    fs::{self, Permissions},
    net::TcpListener,
    os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink},
    path::{Path, PathBuf},
    pin::pin,
    process::Stdio,
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};
use sqlx::{Connection, PgConnection, postgres::PgConnectOptions};
use tempfile::TempDir;
use tidegate::localdb::{Error, LocalDb, default_data_dir};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStderr, Command},
    signal::unix::{SignalKind, signal},
    time::{sleep, timeout},
};

const PATIENCE: Duration = Duration::from_mins(2);
const HOST_DIR: &str = "TEST_LOCALDB_HOST_DIR";
const NOBODY: u32 = 65534;
const FILL: &str = "CREATE TABLE kept AS SELECT 'safe' AS word";
const CHECKPOINTER: &str =
    "SELECT pid::text FROM pg_stat_activity WHERE backend_type = 'checkpointer'";
const READ: &str = "SELECT word FROM kept";

fn folder(mode: u32) -> TempDir {
    let dir = TempDir::new_in("/tmp").unwrap();
    fs::set_permissions(&dir, Permissions::from_mode(mode)).unwrap();
    dir
}

/// Leaves a file in the home folder of `data_dir`, as an earlier run might have.
fn leave(data_dir: &Path, file: &str, text: &str) -> PathBuf {
    let home = data_dir.join("postgres");
    let file = home.join(file);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, text).unwrap();
    if geteuid().is_root() {
        chown(home, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    file
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o777
}

async fn run(options: &PgConnectOptions, sql: &'static str) -> Option<String> {
    let mut connection = PgConnection::connect_with(options).await.unwrap();
    sqlx::query_scalar(sql).fetch_optional(&mut connection).await.unwrap()
}

async fn ask(db: &LocalDb, sql: &'static str) -> String {
    run(&db.connect_options(), sql).await.unwrap_or_default()
}

fn output(db: &LocalDb, program: &str, args: &[&str]) -> String {
    let output = db.command(program).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn pid_file(data_dir: &Path) -> PathBuf {
    data_dir.join("postgres/cluster/postmaster.pid")
}

fn postmaster(data_dir: &Path) -> Pid {
    let text = fs::read_to_string(pid_file(data_dir)).unwrap();
    Pid::from_raw(text.lines().next().unwrap().parse().unwrap()).unwrap()
}

async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(PATIENCE, wait).await.unwrap();
}

/// Another process, standing where `tidegate serve` does. It starts a Postgres, fills it, and on
/// SIGINT reads the data back before it stops.
struct Host {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl Host {
    /// Runs the calling test again, in a process group of its own.
    fn spawn(data_dir: &Path, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
        command.env(HOST_DIR, data_dir).process_group(0).kill_on_drop(true);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = configure(&mut command).spawn().unwrap();
        Self { log: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    /// Every test that spawns a host calls this first. In the host, it never returns.
    async fn take_over() {
        let Some(dir) = env::var_os(HOST_DIR) else { return };
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).init();
        let mut interrupt = signal(SignalKind::interrupt()).unwrap();
        match LocalDb::start(dir.as_ref()).await {
            Ok(db) => {
                ask(&db, FILL).await;
                eprintln!("serving {}", ask(&db, CHECKPOINTER).await);
                interrupt.recv().await;
                eprintln!("drained: {}", ask(&db, READ).await);
                db.stop().await;
            }
            Err(error) => eprintln!("refused: {error}"),
        }
        std::process::exit(0);
    }

    /// Reads on to the next line that contains `text`.
    async fn says(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Some(line) = timeout(PATIENCE, self.log.next_line()).await.unwrap().unwrap() {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("the host ended without saying {text:?}: {seen:#?}");
    }

    fn signal_group(&self, signal: Signal) {
        let group = Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap();
        kill_process_group(group, signal).unwrap();
    }

    async fn drains(mut self) {
        self.signal_group(Signal::INT);
        self.says("drained: safe").await;
        assert!(self.child.wait().await.unwrap().success());
    }
}

#[tokio::test]
async fn is_durable_and_private_and_keeps_its_data() {
    let dir = folder(0o755);
    let data_dir = dir.path().join("new/my data+100%");
    let db = LocalDb::start(&data_dir).await.unwrap();
    let settings = "SELECT concat_ws('|', datname, datcollate, current_setting('server_encoding'),
        current_setting('fsync'), current_setting('listen_addresses'))
        FROM pg_database WHERE datname = current_database()";
    assert_eq!(ask(&db, settings).await, "tidegate|C|UTF8|on|");
    assert_eq!(mode(db.connect_options().get_socket().unwrap()), 0o700);
    assert_ne!(fs::metadata(db.cluster_dir()).unwrap().uid(), 0);

    ask(&db, FILL).await;
    assert_eq!(run(&db.url().parse().unwrap(), READ).await.unwrap(), "safe");
    assert!(output(&db, "pg_dump", &[&db.url()]).contains("safe"));
    db.stop().await;
    assert!(!pid_file(&data_dir).exists());

    let db = LocalDb::start(&data_dir).await.unwrap();
    assert_eq!(ask(&db, READ).await, "safe");
    db.stop().await;
}

#[tokio::test]
async fn a_second_start_is_refused_and_leaves_the_first_alone() {
    let dir = folder(0o755);
    let db = LocalDb::start(dir.path()).await.unwrap();
    let first = postmaster(dir.path());
    assert!(matches!(LocalDb::start(dir.path()).await, Err(Error::InUse(_))));
    assert_eq!(ask(&db, "SELECT 'up'").await, "up");
    assert_eq!(postmaster(dir.path()), first);
    db.stop().await;
}

#[tokio::test]
async fn a_path_unfit_for_a_socket_gets_a_short_checked_folder() {
    for name in ["long".repeat(40), "a,b \"c\" $d".to_owned()] {
        let dir = folder(0o755);
        let data_dir = dir.path().join(name);
        let db = LocalDb::start(&data_dir).await.unwrap();
        let socket = db.connect_options().get_socket().unwrap().clone();
        assert_eq!(mode(&socket), 0o700);
        assert_eq!(output(&db, "psql", &["-Atc", "SELECT 7", &db.url()]), "7");
        db.stop().await;
        assert!(!socket.exists());

        symlink(dir.path(), &socket).unwrap();
        let planted = LocalDb::start(&data_dir).await;
        fs::remove_file(&socket).unwrap();
        assert!(matches!(planted, Err(Error::NotOurs(_))), "{planted:?}");
        assert_eq!(mode(dir.path()), 0o755);
    }
}

#[tokio::test]
async fn works_inside_a_closed_folder_without_opening_it() {
    let dir = folder(0o700);
    let db = LocalDb::start(dir.path()).await.unwrap();
    ask(&db, FILL).await;
    assert_eq!(output(&db, "psql", &["-Atc", "CHECKPOINT", "-c", READ]), "CHECKPOINT\nsafe");
    assert_eq!(mode(dir.path()), 0o700);
    db.stop().await;
    assert!(!pid_file(dir.path()).exists());
}

#[tokio::test]
async fn a_half_finished_initdb_is_done_again() {
    let dir = folder(0o755);
    leave(dir.path(), "cluster.new/PG_VERSION", "15\n");
    let db = LocalDb::start(dir.path()).await.unwrap();
    assert_eq!(ask(&db, "SELECT 'up'").await, "up");
    db.stop().await;
}

#[tokio::test]
async fn data_that_cannot_be_opened_is_explained_and_kept() {
    for (version, advice) in [("99\n", "tidegate backup"), ("", "from a backup")] {
        let dir = folder(0o755);
        let file = leave(dir.path(), "cluster/PG_VERSION", version);
        let error = LocalDb::start(dir.path()).await.unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
        assert_eq!(fs::read_to_string(&file).unwrap(), version);
    }
}

#[tokio::test]
async fn a_folder_with_other_contents_keeps_its_owner() {
    let dir = folder(0o755);
    let home = dir.path().join("postgres");
    fs::create_dir_all(home.join("notes")).unwrap();
    let started = LocalDb::start(dir.path()).await;
    assert_eq!(matches!(started, Err(Error::NotOurs(_))), geteuid().is_root());
    assert_eq!(fs::metadata(&home).unwrap().uid(), geteuid().as_raw());
    if let Ok(db) = started {
        db.stop().await;
    }
}

#[tokio::test]
async fn a_failed_start_quotes_postgres() {
    let dir = folder(0o755);
    let error = LocalDb::start_with(dir.path(), &[("max_connections", "many")]).await.unwrap_err();
    assert!(error.to_string().contains("\"max_connections\": \"many\""), "{error}");
}

#[tokio::test]
async fn settings_allow_loopback_and_replication() {
    let dir = folder(0o755);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let settings =
        [("listen_addresses", "127.0.0.1"), ("port", &port), ("synchronous_standby_names", "late")];
    let db = timeout(PATIENCE, LocalDb::start_with(dir.path(), &settings)).await.unwrap().unwrap();
    assert_eq!(ask(&db, "SHOW port").await, port);

    let copy = dir.path().join("postgres/copy");
    let args = ["-h", "127.0.0.1", "--checkpoint=fast", "--no-sync", "-D", copy.to_str().unwrap()];
    output(&db, "pg_basebackup", &args);
    assert!(copy.join("PG_VERSION").exists());
    db.stop().await;
}

#[test]
fn outlives_the_thread_and_runtime_that_started_it() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let dir = folder(0o755);
    let start = || runtime().block_on(LocalDb::start(dir.path())).unwrap();
    let db = thread::scope(|scope| scope.spawn(start).join().unwrap());
    assert_eq!(runtime().block_on(ask(&db, "SELECT 'up'")), "up");
    runtime().block_on(db.stop());
}

#[tokio::test]
async fn sigkill_leaves_no_postgres_behind() {
    Host::take_over().await;
    let dir = folder(0o755);
    let mut host = Host::spawn(dir.path(), |host| host);
    host.says("serving").await;
    host.signal_group(Signal::KILL);
    until(|| !pid_file(dir.path()).exists()).await;
}

#[tokio::test]
async fn a_start_straight_after_sigkill_waits_for_the_old_postgres() {
    Host::take_over().await;
    let dir = folder(0o755);
    let mut host = Host::spawn(dir.path(), |host| host);
    let serving = host.says("serving").await;
    let checkpointer = Pid::from_raw(serving["serving ".len()..].parse().unwrap()).unwrap();
    let old = postmaster(dir.path());
    // Postgres cannot finish shutting down while its checkpointer is frozen.
    kill_process(checkpointer, Signal::STOP).unwrap();
    host.signal_group(Signal::KILL);

    let mut start = pin!(LocalDb::start(dir.path()));
    let early = timeout(Duration::from_secs(1), &mut start).await;
    kill_process(checkpointer, Signal::CONT).unwrap();
    assert!(early.is_err(), "{early:?}");
    let db = start.await.unwrap();
    assert_ne!(postmaster(dir.path()), old);
    assert_eq!(ask(&db, READ).await, "safe");
    db.stop().await;
}

#[tokio::test]
async fn ctrl_c_spares_postgres_in_a_relative_folder() {
    Host::take_over().await;
    let dir = folder(0o755);
    let mut host = Host::spawn(Path::new("./my data"), |host| host.current_dir(&dir));
    host.says("serving").await;
    assert!(pid_file(&dir.path().join("my data")).exists());
    host.drains().await;
}

#[tokio::test]
async fn a_postgres_that_dies_is_restarted_with_back_off() {
    Host::take_over().await;
    let dir = folder(0o700);
    let mut host = Host::spawn(dir.path(), |host| host);
    host.says("serving").await;
    for pause in ["retry_in=100ms", "retry_in=200ms"] {
        kill_process(postmaster(dir.path()), Signal::KILL).unwrap();
        host.says(pause).await;
        host.says("is up again").await;
    }
    host.drains().await;
}

#[tokio::test]
async fn pg_variables_are_ignored() {
    Host::take_over().await;
    let dir = folder(0o755);
    let nowhere = dir.path().join("nowhere");
    let mut host = Host::spawn(dir.path(), |host| {
        host.envs(["PGHOST", "PGDATA", "PGSSLROOTCERT"].map(|name| (name, &nowhere))).envs([
            ("PGPORT", "1"),
            ("PGUSER", "stranger"),
            ("PGDATABASE", "other"),
            ("PGSSLMODE", "verify-full"),
            ("PGOPTIONS", "-c default_transaction_read_only=on -c search_path=other"),
        ])
    });
    host.says("serving").await;
    host.drains().await;
}

#[tokio::test]
async fn an_override_that_is_empty_or_too_old_is_refused() {
    Host::take_over().await;
    let (dir, empty, old) = (folder(0o755), folder(0o755), folder(0o755));
    for program in ["postgres", "initdb"] {
        let path = old.path().join(program);
        fs::write(&path, "#!/bin/sh\necho 'postgres (PostgreSQL) 13.9'\n").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    }
    for bin in [empty, old] {
        let mut host = Host::spawn(dir.path(), |host| host.env("TIDEGATE_PG_BIN", bin.path()));
        let refusal = host.says("refused: TIDEGATE_PG_BIN").await;
        assert!(refusal.contains("14 or newer"), "{refusal}");
    }
}

#[test]
fn the_default_folder_suits_the_user() {
    let parent =
        if geteuid().is_root() { "/var/lib".into() } else { dirs::data_local_dir().unwrap() };
    assert_eq!(default_data_dir().unwrap(), parent.join("tidegate"));
}
