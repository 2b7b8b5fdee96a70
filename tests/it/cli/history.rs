//! Reading and following the history.

use std::{
    fs,
    process::{Child, Stdio},
};

use serde_json::{Value, json};
use sqlx::Connection;
use tempfile::NamedTempFile;

use super::{client, run};
use crate::support::{TestApp, eventually};

struct Follower(Child, NamedTempFile);

impl Follower {
    /// Waits for the nth line, and gives each line's reason and count.
    async fn after(&self, lines: usize) -> Vec<String> {
        let text = eventually(async || {
            let text = fs::read_to_string(&self.1).unwrap();
            if text.matches('\n').count() >= lines { Ok(text) } else { Err(text) }
        });
        let brief =
            |entry: Value| format!("{} {}", entry["reason"].as_str().unwrap(), entry["count"]);
        text.await.lines().map(|line| brief(serde_json::from_str(line).unwrap())).collect()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[tokio::test]
async fn following_misses_and_repeats_nothing() {
    let mut app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 2})).await;
    run(&app, "scale web 1").ok();
    run(&app, "scale web 2").ok();
    let file = NamedTempFile::new().unwrap();
    let mut command = client(&app, "history web --follow --json -n 1");
    let child = command.stdout(file.reopen().unwrap()).stderr(Stdio::null()).spawn().unwrap();
    let follower = Follower(child, file);
    follower.after(1).await;
    run(&app, "scale web +1").ends(3, &[]);
    follower.after(2).await;

    // Only the database can make an entry grow whatever the hour, and commit one late.
    let mut db = sqlx::PgConnection::connect(&app.db.url).await.unwrap();
    let grow = "UPDATE activities SET count = 2 WHERE reason = 'at_limit'";
    sqlx::query(grow).execute(&mut db).await.unwrap();
    follower.after(3).await;
    let late = "INSERT INTO activities (id, at, last_at, count, group_id, changes, outcome, reason,
                                        message, actor) OVERRIDING SYSTEM VALUE
                SELECT 0, at - interval '5s', at - interval '5s', 1, group_id, 0, 'ignored', 'test',
                       'late', actor FROM activities WHERE reason = 'at_limit'";
    sqlx::query(late).execute(&mut db).await.unwrap();
    follower.after(4).await;

    app.server.crash_and_restart().await;
    run(&app, "scale web 0").ok();
    let expected = ["adjusted 1", "at_limit 1", "at_limit 2", "test 1", "adjusted 1"];
    assert_eq!(follower.after(5).await, expected);
}

#[tokio::test]
async fn filters_pick_entries_and_the_newest_comes_last() {
    let app = TestApp::start().await;
    for group in ["api", "web"] {
        app.group(group, json!({"min_size": 0, "max_size": 2})).await;
    }
    app.policy(
        "web",
        "up",
        json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 2}),
    )
    .await;
    run(&app, "scale api 1").ok();
    run(&app, "fire web up").ok();
    run(&app, "scale web +1").ends(3, &[]);
    for (flags, expected) in [
        ("", json!(["api", "web", "web"])),
        ("api", json!(["api"])),
        ("--policy up", json!(["web"])),
        ("--outcome applied", json!(["api", "web"])),
        ("-n 2", json!(["web", "web"])),
        ("--since 1h", json!(["api", "web", "web"])),
        ("--until 1h", json!([])),
    ] {
        let found = run(&app, &format!("history --json {flags}")).json();
        let groups: Value =
            found["items"].as_array().unwrap().iter().map(|it| it["group"].clone()).collect();
        assert_eq!(groups, expected, "{flags}");
    }
    run(&app, "history -n 1").ends(0, &["at_limit", "raise --limit"]);
}
