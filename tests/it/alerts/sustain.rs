//! Held alarms, acted on by real servers.

use serde_json::{Value, json};

use super::{batch, change, firing, instant, resolved, steps};
use crate::support::{Api, TestApp, eventually_eq};

const WEB: &str = "/v1/groups/web";
const HELD: &str = "/v1/groups/web/held-alarms";

async fn start(more: Value) -> TestApp {
    let app = TestApp::start().await;
    app.group("web", super::with(json!({"min_size": 0, "max_size": 100}), more)).await;
    app
}

async fn changes(api: &Api) -> Vec<Value> {
    api.history("web").await.into_iter().filter(|it| it["outcome"] == "applied").collect()
}

/// Waits until no replica has any reason left to wake the group.
async fn at_rest(app: &TestApp) {
    eventually_eq(0, async || app.db.count("SELECT count(due_at) FROM groups").await).await;
}

#[tokio::test]
async fn two_replicas_act_once_after_each_cooldown_up_to_the_cap() {
    let app = start(json!({})).await;
    let replica = app.replica().await;
    let hook = app.policy("web", "cpu", steps(json!({"cooldown": 1, "sustain": "1h"}))).await;
    replica.alarm(&hook, batch([firing("a", 90, 0)])).await;
    at_rest(&app).await;

    let history = app.history("web").await;
    assert_eq!(history.iter().map(|it| &it["to"]).collect::<Vec<_>>(), [3, 6, 9]);
    for pair in history.windows(2) {
        assert!((instant(&pair[1]["at"]) - instant(&pair[0]["at"])).num_seconds() >= 1);
        assert_eq!((&pair[1]["actor"], &pair[1]["value"]), (&json!("held-alarm"), &json!(90)));
    }
    assert_eq!(app.all(HELD).await[0]["changes_left"], 0);
}

#[tokio::test]
async fn an_alarm_that_met_a_cooldown_is_acted_on_after_a_crash() {
    let mut app = start(json!({"min_size": 1, "cooldown": "1h"})).await;
    let up = change(1, json!({"cooldown": 1, "sustain": "2h", "sustain_max_changes": 1}));
    let hook = app.policy("web", "up", up).await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "group_cooldown");

    // The hour passes while the server is frozen, so only its successor can act.
    app.signal(rustix::process::Signal::STOP);
    let hour_passes = "UPDATE groups SET due_at = due_at - interval '1 hour', \
                       changed_at = changed_at - interval '1 hour', \
                       change_settled_at = change_settled_at - interval '1 hour'";
    app.db.execute(hour_passes).await;
    app.server.crash_and_restart().await;
    at_rest(&app).await;
    assert_eq!(app.size("web").await, 2);
}

#[tokio::test]
async fn an_unpause_or_an_edit_has_the_alarm_decided_again() {
    let app = start(json!({"paused": ["scale_out"]})).await;
    let up = change(1, json!({"cooldown": "1h", "sustain": "2h", "sustain_max_changes": 2}));
    let hook = app.policy("web", "up", up).await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "paused");

    app.patch(WEB, json!({"paused": []})).await.ok();
    eventually_eq(1, async || app.size("web").await).await;
    app.patch("/v1/groups/web/policies/up", json!({"cooldown": 1})).await.ok();
    at_rest(&app).await;
    assert_eq!(changes(&app).await.len(), 2);
}

#[tokio::test]
async fn a_scale_in_waits_until_the_scale_out_alarm_resolves_expires_or_is_dropped() {
    let app = start(json!({"max_size": 9, "desired_capacity": 9, "paused": ["scale_out"]})).await;
    let held = json!({"cooldown": 1, "sustain": "1h"});
    let up = app.policy("web", "up", change(1, held.clone())).await;
    let down = app.policy("web", "down", change(-1, held)).await;

    for (way, size) in [("resolve", 8), ("drop", 7), ("expire", 6)] {
        app.alarm(&up, batch([firing(way, 90, 0)])).await;
        assert_eq!(app.alarm(&down, json!({})).await["reason"], "scale_out_firing");
        match way {
            "resolve" => app.alarm(&up, batch([resolved(way, 0, 1)])).await,
            "drop" => {
                let held = app.all(HELD).await;
                let id = &held.iter().find(|it| it["policy"] == "up").unwrap()["id"];
                app.delete(&format!("{HELD}/{}", id.as_str().unwrap())).await.ok()
            }
            _ => app.patch("/v1/groups/web/policies/up", json!({"sustain": 2})).await.ok(),
        };
        at_rest(&app).await;
        assert_eq!(app.size("web").await, size, "{way}");
    }
}

#[tokio::test]
async fn an_operator_sees_what_is_held_and_can_drop_it() {
    let app = start(json!({})).await;
    let hook = app.policy("web", "cpu", steps(json!({"cooldown": "1h", "sustain": "2h"}))).await;
    let applied = app.alarm(&hook, batch([firing("a/b?", 75, 0)])).await;

    let viewer = app.as_token(json!({"name": "eyes", "role": "viewer"})).await;
    let [held] = viewer.all(HELD).await.try_into().unwrap();
    let facts = ["policy", "fingerprint", "value", "changes_left"].map(|field| &held[field]);
    assert_eq!(json!(facts), json!(["cpu", "a/b?", 75, 2]));
    let hours = |time| (instant(time) - instant(&applied["at"])).num_hours();
    assert_eq!((hours(&held["outlook"]["retry_at"]), hours(&held["expires_at"])), (1, 2));

    let path = format!("{HELD}/{}", held["id"].as_str().unwrap());
    assert_eq!(viewer.get(&path).await.ok()["fingerprint"], "a/b?");
    viewer.delete(&path).await.problem(403);
    assert_eq!(app.delete(&path).await.status, 204);
    app.delete(&path).await.problem(404);
    at_rest(&app).await;
    assert_eq!(app.history("web").await[1]["actor"], "token:admin");
}

#[tokio::test]
async fn a_hold_that_runs_out_unused_says_so_in_the_history() {
    let app = start(json!({"paused": ["scale_out"]})).await;
    let up = app.policy("web", "up", change(1, json!({"cooldown": 1, "sustain": 1}))).await;
    assert_eq!(app.alarm(&up, json!({})).await["reason"], "paused");
    let expired = |page: &serde_json::Value| page["items"][0]["reason"] == "expired";
    let page = app.wait_for("/v1/groups/web/activities", expired).await;
    assert_eq!(page["items"][0]["count"], 1);
    assert!(app.all(HELD).await.is_empty());
}
