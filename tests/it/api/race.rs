//! Requests that race through two server processes.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{WEB, add, column, empty_group, with};
use crate::support::{Api, Hook, Reply, TestApp, eventually};

const ALARMS: usize = 200;
const ROUNDS: usize = 5;

/// Like any sender, it tries again after a 503. The key makes that safe.
async fn deliver(server: &Api, hook: &Hook, key: usize) -> Value {
    eventually(async || {
        let reply = Reply::to(server.to_hook(hook).header("idempotency-key", key)).await;
        if reply.status == 503 { Err(reply.body) } else { Ok(reply.ok()) }
    })
    .await
}

/// Sends every alarm at once, by both servers and two policies. Gives the answers and the history.
async fn race(servers: [&Api; 2], group: &str, cooldown: u32) -> (Vec<Value>, Vec<Value>) {
    let [first, second] = servers;
    first.group(group, with(empty_group(), json!({"cooldown": cooldown}))).await;
    let hooks = [first.policy(group, "a", add(1)).await, second.policy(group, "b", add(1)).await];
    // Open connections let the alarms reach both servers in the same instant.
    join_all((0..ALARMS).map(|n| servers[n % 2].get("/readyz"))).await;
    let decisions = join_all((0..ALARMS).map(|n| deliver(servers[n % 2], &hooks[n / 2 % 2], n)));
    (decisions.await, first.history(group).await)
}

fn applied(decisions: &[Value]) -> usize {
    decisions.iter().filter(|it| it["outcome"] == "applied").count()
}

#[tokio::test]
async fn with_a_cooldown_exactly_one_alarm_changes_the_group() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let group = format!("g{round}");
        let (decisions, history) = race([&app, &replica], &group, 60).await;
        let counts = history.iter().filter(|it| it["reason"] != "duplicate");
        let recorded: u64 = counts.map(|it| it["count"].as_u64().unwrap()).sum();
        rounds.push((applied(&decisions), applied(&history), app.size(&group).await, recorded));
    }
    assert_eq!(rounds, [(1, 1, 1, ALARMS as u64); ROUNDS]);
}

#[tokio::test]
async fn with_no_cooldown_every_alarm_counts_and_the_history_chains() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    for group in ["g0", "g1", "g2"] {
        let (_, mut history) = race([&app, &replica], group, 0).await;
        assert_eq!(app.size(group).await, ALARMS as u64);
        history.retain(|it| it["reason"] != "duplicate");
        assert_eq!(column(&history, "from"), (0..ALARMS).collect::<Value>());
        assert_eq!(column(&history, "to"), (1..=ALARMS).collect::<Value>());
    }
}

#[tokio::test]
async fn edits_among_alarms_lose_no_change() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    app.group("web", empty_group()).await;
    let hook = app.policy("web", "up", add(1)).await;
    let edits = async {
        for max in 500..520 {
            replica.patch(WEB, json!({"max_size": max})).await.ok();
        }
    };
    let alarms = async {
        for key in 0..40 {
            deliver(&app, &hook, key).await;
        }
    };
    tokio::join!(edits, alarms);
    assert_eq!(app.size("web").await, 40);
}

#[tokio::test]
async fn racing_puts_create_a_group_once() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let puts = [&app.api, &replica].repeat(3).into_iter();
    let puts = puts.map(|server| server.put(WEB, json!({"min_size": 2, "max_size": 9})));
    let mut statuses: Vec<_> = join_all(puts).await.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 201]);
    assert_eq!(app.history("web").await.len(), 1);
}
