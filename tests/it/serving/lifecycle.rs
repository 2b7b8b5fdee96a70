//! Starting, stopping and being killed.

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{address, folder, is_healthy, refusal};
use crate::{
    api::{ADJUST, UP, add, web},
    support::{Api, Database, Launch, assert_has, eventually, eventually_eq},
};

#[tokio::test]
async fn cooldowns_survive_sigkill() {
    let (mut app, hook) = web(json!({"cooldown": "1h"})).await;
    app.patch(UP, json!({"cooldown": "2h"})).await.ok();
    let change = app.alarm(&hook, json!({})).await;
    app.server.crash_and_restart().await;

    let changed_at = crate::support::time(&change["at"]);
    for (refusal, reason, hours) in [
        (app.alarm(&hook, json!({})).await, "policy_cooldown", 2),
        (app.post(ADJUST, add(1)).await.ok(), "group_cooldown", 1),
    ] {
        let retry_at = changed_at + chrono::TimeDelta::hours(hours);
        assert_has(&refusal, json!({"reason": reason, "to": 1, "retry_at": retry_at}));
    }
}

#[tokio::test]
async fn sigterm_lets_a_request_in_flight_finish() {
    let (mut app, hook) = web(json!({})).await;
    let mut stream = TcpStream::connect(address(&app)).await.unwrap();
    let head = format!(
        "POST /v1/hooks/{} HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\
         Expect: 100-continue\r\n\r\n",
        hook.token
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut go_on = [0; 25];
    stream.read_exact(&mut go_on).await.unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");

    app.signal(Signal::TERM);
    eventually_eq(true, async || TcpStream::connect(address(&app)).await.is_err()).await;
    stream.write_all(b"{}").await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("\"applied\""), "{answer}");

    assert!(app.server.exited().await.success());
    assert!(!app.log().contains("did not finish"), "an idle connection held the server up");
    assert_eq!(app.replica().await.size("web").await, 1);
}

#[tokio::test]
async fn replicas_that_start_together_migrate_once_and_make_one_token() {
    let (db, folders) = (Database::create().await, [(); 4].map(|()| folder()));
    let launch = Launch::default().env("TIDEGATE_DATABASE_URL", &db.url);
    let start = |folder: &tempfile::TempDir| {
        launch.clone().env("TIDEGATE_DATA_DIR", folder.path().to_str().unwrap()).start()
    };
    let servers = join_all(folders.iter().map(start)).await;

    let read =
        |folder: &tempfile::TempDir| std::fs::read_to_string(folder.path().join("admin-token"));
    let tokens: Vec<_> = folders.iter().flat_map(read).collect();
    assert_eq!(tokens.len(), 1);
    for server in &servers {
        assert_eq!(Api::new(&server.url, tokens[0].trim()).all("/v1/tokens").await.len(), 1);
    }
    assert_eq!(db.count("SELECT count(*) FROM installation").await, 1);
}

#[tokio::test]
async fn health_passes_only_while_a_server_is_ready() {
    let (mut app, _) = web(json!({})).await;
    assert!(is_healthy(&app).await);
    app.signal(Signal::INT);
    assert!(app.server.exited().await.success());
    eventually(async || if is_healthy(&app).await { Err("it passes") } else { Ok(()) }).await;
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_and_says_what_to_write() {
    let (app, _) = web(json!({})).await;
    for (name, value, mend) in [
        ("TIDEGATE_LISTEN", address(&app), "--listen"),
        ("TIDEGATE_DATABASE_URL", "", "postgres://"),
        ("TIDEGATE_DATABASE_URL", "postgres://me:hunter2@127.0.0.1:port/db", "postgres://"),
        ("TIDEGATE_PUBLIC_URL", "ops.example", "https://"),
        ("TIDEGATE_HISTORY_RETENTION", "0", "30d"),
    ] {
        let said = refusal(&app.launch.clone().env(name, value)).await;
        assert!(said.contains(mend) && !said.contains("hunter2"), "{said}");
    }
}
