//! `tidegate demo`: what its story claims, and that it leaves nothing behind.

use std::{
    fs::{self, File, Permissions},
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

use crate::{
    dashboard::tab::Tab,
    support::{Api, Launch, eventually},
};

/// Longer than the demo's own patience, so that it is the demo that says what went wrong.
const PATIENCE: Duration = Duration::from_mins(3);

struct Demo {
    child: Child,
    lines: Option<Lines<BufReader<ChildStdout>>>,
    printed: String,
    /// Its `TMPDIR`.
    temporary: TempDir,
    /// Postgres's home folder, which is locked for as long as any of its processes lives.
    home: Option<File>,
}

impl Demo {
    fn start(launch: Launch, args: &[&str]) -> Self {
        let temporary = TempDir::new_in("/tmp").unwrap();
        fs::set_permissions(&temporary, Permissions::from_mode(0o755)).unwrap();
        let launch = launch.env("TMPDIR", temporary.path().to_str().unwrap());
        let mut command = Command::from(launch.command());
        command.arg("demo").args(args).process_group(0).kill_on_drop(true);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = Some(BufReader::new(child.stdout.take().unwrap()).lines());
        Self { child, lines, printed: String::new(), temporary, home: None }
    }

    /// Reads on to a line that has `words`, and gives what follows them in it.
    async fn says(&mut self, words: &str) -> String {
        loop {
            let line = timeout(PATIENCE, self.lines.as_mut().unwrap().next_line()).await;
            let Some(line) = line.expect(words).unwrap() else {
                let errors = self.errors().await;
                panic!("it ended before saying {words:?}:\n{}{errors}", self.printed);
            };
            self.printed.extend([line.as_str(), "\n"]);
            if let Some((_, rest)) = line.split_once(words) {
                return rest.trim().to_owned();
            }
        }
    }

    /// Waits until members run. Gives the API, and the path of the dashboard's link.
    async fn opens(&mut self) -> (Api, String) {
        let folder = PathBuf::from(self.says("a private Postgres in").await);
        assert_eq!(self.left(), std::slice::from_ref(&folder));
        let (link, token) = (self.says("dashboard:").await, self.says("Sign in with:").await);
        self.says("2 members are ready").await;
        let home = self.home.insert(File::open(folder.join("postgres")).unwrap());
        assert!(home.try_lock().is_err(), "the lock does not show that Postgres runs");
        let (url, path) = link.split_at(link.find("/groups/").unwrap());
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
        (Api::new(url, &token), path.to_owned())
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap()
    }

    /// Members share the demo's stderr, so its end also shows that the last of them has gone.
    async fn errors(&mut self) -> String {
        let (mut stderr, mut errors) = (self.child.stderr.take().unwrap(), String::new());
        let read = timeout(PATIENCE, stderr.read_to_string(&mut errors)).await;
        read.expect("the demo or a member is still running").unwrap();
        errors
    }

    fn left(&self) -> Vec<PathBuf> {
        fs::read_dir(&self.temporary).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Gives its stderr.
    async fn leaves_nothing(mut self, code: i32) -> String {
        let errors = self.errors().await;
        assert_eq!(self.child.wait().await.unwrap().code(), Some(code), "{errors}");
        assert!(self.home.iter().all(|home| home.try_lock().is_ok()), "Postgres is still running");
        assert_eq!(self.left(), [] as [PathBuf; 0]);
        errors
    }
}

fn numbers<const N: usize>(text: &str) -> [u32; N] {
    let words = text.split([' ', ',', '.']).filter_map(|word| word.parse().ok());
    words.collect::<Vec<_>>().try_into().unwrap()
}

#[tokio::test]
async fn the_story_happens_whatever_the_users_own_settings_are() {
    let (own_database, own_folder) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), TempDir::new().unwrap());
    let taken = own_database.local_addr().unwrap().to_string();
    let launch = Launch::on(&format!("postgres://me@{taken}/mine"))
        .env("TIDEGATE_DATA_DIR", own_folder.path().to_str().unwrap())
        .env("TIDEGATE_LISTEN", &taken)
        .env("TIDEGATE_URL", format!("http://{taken}"))
        .env("http_proxy", format!("http://{taken}"))
        .env("TIDEGATE_LOG", "debug")
        .config("this is no TOML");
    let mut demo = Demo::start(launch, &["--exit"]);
    demo.opens().await;

    demo.says("| shop scaled out").await;
    demo.says("5 members are ready").await;

    demo.says("points to a shared cause").await;
    let [answered, sent] = numbers(&demo.says("still answered").await);
    assert!(sent / 2 < answered && answered < sent, "only checkouts fail: {answered} of {sent}");
    demo.says("| the mass failure of shop is over").await;
    demo.says("The same 5 processes are ready again").await;

    let [by_old, by_new, failed] = numbers(&demo.says("All 5 members run v2").await);
    assert!(by_old > 0 && by_new > 0 && failed == 0, "{}", demo.printed);

    demo.says("| shop scaled in").await;
    demo.says("2 members are left").await;
    demo.says("The demo has ended").await;
    assert_eq!(demo.leaves_nothing(0).await, "");

    own_database.set_nonblocking(true).unwrap();
    assert!(own_database.accept().is_err(), "something called the user's own address");
    assert_eq!(fs::read_dir(&own_folder).unwrap().count(), 0);
}

#[tokio::test]
async fn its_link_and_token_open_the_dashboard_and_ctrl_c_leaves_nothing() {
    let mut demo = Demo::start(Launch::default(), &[]);
    let (api, path) = demo.opens().await;
    let page = Tab::signed_in(&api).await.get(&path).await;
    page.shows("shop-1").shows("traffic: target 10 for each member");
    kill_process_group(demo.pid(), Signal::INT).unwrap();
    demo.says("The demo has ended").await;
    demo.leaves_nothing(0).await;
}

#[tokio::test]
async fn other_signals_and_a_closed_pipe_leave_nothing() {
    for signal in [Some(Signal::TERM), Some(Signal::HUP), None] {
        let mut demo = Demo::start(Launch::default(), &[]);
        demo.opens().await;
        match signal {
            Some(signal) => kill_process(demo.pid(), signal).unwrap(),
            None => demo.lines = None,
        }
        demo.leaves_nothing(0).await;
    }
}

#[tokio::test]
async fn sigkill_leaves_the_folder_and_no_process() {
    let mut demo = Demo::start(Launch::default(), &[]);
    demo.opens().await;
    kill_process(demo.pid(), Signal::KILL).unwrap();
    demo.errors().await;
    eventually(async || demo.home.as_ref().unwrap().try_lock()).await;
    assert_eq!(demo.left().len(), 1);
}

#[tokio::test]
async fn a_story_that_cannot_go_on_fails_and_leaves_nothing() {
    let mut demo = Demo::start(Launch::default(), &[]);
    let (api, _) = demo.opens().await;
    api.delete("/v1/groups/shop?members=keep").await.ok();
    let errors = demo.leaves_nothing(1).await;
    assert!(errors.starts_with("error: ") && errors.contains("shop"), "{errors}");
}

#[tokio::test]
async fn without_postgres_it_says_so_and_leaves_nothing() {
    let demo = Demo::start(Launch::default().env("TIDEGATE_PG_BIN", "/nowhere"), &[]);
    let errors = demo.leaves_nothing(1).await;
    assert!(errors.starts_with("error: TIDEGATE_PG_BIN is /nowhere"), "{errors}");
}
