//! `examples/nginx`, run as its README says, under traffic.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    process::{Child, Command},
    sync::Mutex,
    time::Duration,
};

use futures_util::future::join_all;
use reqwest::Client;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::peer::free_ports;
use crate::{
    reconciler::reaches,
    support::{Api, TestApp, eventually, eventually_eq},
};

const CLIENTS: usize = 4;
/// A request takes 50 ms, so a client stops within minutes whatever happens.
const MOST_REQUESTS: usize = 3000;

/// Stopped with SIGTERM, since SIGKILL would leave its workers running.
struct Nginx(Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

/// A copy of the example that listens on `port`. Removing it stops its workers.
fn copy_example(port: u16) -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::create_dir(dir.path().join("run")).unwrap();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/nginx");
    for file in fs::read_dir(example).unwrap().flatten().filter(|it| it.path().is_file()) {
        let text = fs::read_to_string(file.path()).unwrap().replace(":8000", &format!(":{port}"));
        let text = text.replace("examples/nginx", dir.path().to_str().unwrap());
        fs::write(dir.path().join(file.file_name()), text).unwrap();
    }
    dir
}

/// Runs one of the README's `sh` blocks, after the first, which sets up what the others use.
async fn follow_readme(api: &Api, block: usize) {
    let readme = include_str!("../../../examples/nginx/README.md");
    let blocks: Vec<_> = readme.split("```").filter_map(|it| it.strip_prefix("sh\n")).collect();
    let script = [blocks[0], if block > 0 { blocks[block] } else { "" }].concat();
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-ec", &script]).env("TIDEGATE_URL", &api.url).env("TIDEGATE_TOKEN", api.token());
    let output = shell.env("no_proxy", "*").output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn no_request_fails_from_two_members_to_six_and_back() {
    let [port] = free_ports();
    let dir = copy_example(port);
    let mut nginx = Command::new("nginx");
    nginx.arg("-p").arg(dir.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
    let _nginx = Nginx(nginx.spawn().unwrap());
    let config = fs::read_to_string(dir.path().join("tidegate.toml")).unwrap();
    let app = TestApp::start_with(|launch| launch.config(&config)).await;

    // A reload closes idle connections, which a client could be about to use.
    let client = Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
    let client = client.timeout(Duration::from_secs(20)).build().unwrap();
    let get = async || {
        let response = client.get(format!("http://127.0.0.1:{port}")).send().await?;
        response.error_for_status()?.text().await
    };
    follow_readme(&app, 0).await;
    reaches(&app, "web", 2).await;
    eventually(&get).await;

    let (answered_by, done) = (Mutex::new(BTreeSet::new()), CancellationToken::new());
    let traffic = async || {
        for _ in (0..MOST_REQUESTS).take_while(|_| !done.is_cancelled()) {
            let name = get().await.unwrap();
            answered_by.lock().unwrap().insert(name);
        }
    };
    let served_by = async |members| {
        answered_by.lock().unwrap().clear();
        eventually_eq(members, async || answered_by.lock().unwrap().len()).await;
    };
    let scaling = async {
        served_by(2).await;
        follow_readme(&app, 1).await;
        served_by(6).await;
        follow_readme(&app, 2).await;
        reaches(&app, "web", 2).await;
        served_by(2).await;
        done.cancel();
    };
    tokio::join!(join_all((0..CLIENTS).map(|_| traffic())), scaling);

    follow_readme(&app, 3).await;
    eventually_eq(404, async || app.get("/v1/groups/web").await.status).await;
}
