//! Real Prometheus and Alertmanager, set up from the files in `docs/senders/alertmanager.md`.

use std::{
    fs,
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use axum::{Router, routing::get};
use reqwest::Method;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::peer::{Peer, free_ports};
use crate::{
    manual::Page,
    support::{Api, TestApp, eventually, eventually_eq},
};

/// Starts a peer in `folder`, on loopback, with the config file that has its name.
async fn start(program: &str, flags: &[&str], folder: &Path, port: u16) -> (Peer, Api) {
    let api = Api::new(&format!("http://127.0.0.1:{port}"), "");
    let name = program.trim_start_matches("prometheus-");
    let mut command = Command::new(program);
    command.current_dir(folder).args(flags).args([
        format!("--config.file={name}.yml"),
        format!("--web.listen-address=127.0.0.1:{port}"),
        format!("--web.external-url={}", api.url),
    ]);
    let mut peer = Peer::start(&mut command);
    peer.wait_for(api.anonymous(Method::GET, "/-/ready")).await;
    (peer, api)
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn a_rising_metric_grows_the_group_until_its_alert_resolves() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 1000})).await;
    let policy = json!({
        "adjustment_type": "ChangeInCapacity", "bounds": "relative",
        "cooldown": 2, "sustain": "1h", "sustain_max_changes": 1000,
        "steps": [
            {"lower_bound": 0, "upper_bound": 15, "scaling_adjustment": 1},
            {"lower_bound": 15, "scaling_adjustment": 3},
        ],
    });
    app.put("/v1/groups/web/policies/up", policy).await.ok();
    let sender = app.as_token(json!({"name": "alertmanager", "role": "sender"})).await;

    let cpu = Arc::new(AtomicU32::new(20));
    let gauge = Arc::clone(&cpu);
    let metrics = async move || format!("cpu_percent {}.5\n", gauge.load(Ordering::Relaxed));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = listener.local_addr().unwrap();
    let serving = axum::serve(listener, Router::new().route("/metrics", get(metrics)));
    let _exporter = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));

    let folder = tempfile::tempdir().unwrap();
    for yaml in Page::read("docs/senders/alertmanager.md").blocks("yaml") {
        let name = yaml.lines().next().unwrap().trim_start_matches("# ");
        let yaml = yaml.replace("http://tidegate.example:8080", &app.url);
        fs::write(folder.path().join(name), yaml.replace("<token>", sender.token())).unwrap();
    }
    let [alertmanager, prometheus] = free_ports();
    let at = |address: String| json!([{"targets": [address]}]);
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yml"],
        "alerting": {"alertmanagers": [{"static_configs": at(format!("127.0.0.1:{alertmanager}"))}]},
        "scrape_configs": [{"job_name": "web", "static_configs": at(target.to_string())}],
    });
    fs::write(folder.path().join("prometheus.yml"), config.to_string()).unwrap();
    let flags = ["--storage.path=alerts", "--cluster.listen-address="];
    let _alertmanager = start("prometheus-alertmanager", &flags, folder.path(), alertmanager).await;
    let (_prometheus, prometheus) =
        start("prometheus", &["--storage.tsdb.path=samples"], folder.path(), prometheus).await;
    let found = |it: &serde_json::Value| it["data"]["activeAlertmanagers"][0].is_object();
    prometheus.wait_for("/api/v1/alertmanagers", found).await;
    prometheus
        .wait_for("/api/v1/query?query=cpu_percent", |it| it["data"]["result"][0].is_object())
        .await;
    assert_eq!(app.size("web").await, 0);

    cpu.store(91, Ordering::Relaxed);
    eventually(async || (app.size("web").await >= 6).then_some(()).ok_or("it has not grown twice"))
        .await;
    // Every notification is in the history, so none came between these two.
    let history = app.history("web").await;
    let facts = |n: usize| json!(["actor", "value", "threshold", "to"].map(|it| &history[n][it]));
    assert_eq!(facts(0), json!(["token:alertmanager", 91.5, 70, 3]));
    assert_eq!(facts(1), json!(["held-alarm", 91.5, 70, 6]));

    cpu.store(20, Ordering::Relaxed);
    app.wait_for("/v1/groups/web/held-alarms", |held| held["items"] == json!([])).await;
    // Once the cooldown is over, only the resolve keeps the group from growing.
    let rehearse = json!({"value": 91.5, "threshold": 70, "dry_run": true});
    eventually_eq(json!("adjusted"), async || {
        app.post("/v1/groups/web/policies/up/execute", rehearse.clone()).await.ok()["reason"].take()
    })
    .await;
    assert_eq!(app.db.count("SELECT count(due_at) FROM groups").await, 0);
    assert_eq!(app.history("web").await.last().unwrap()["reason"], "resolved");
}
