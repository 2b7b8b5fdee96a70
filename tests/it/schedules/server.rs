//! Schedules on the real clock.

use chrono::{DateTime, TimeDelta, Utc};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{TestApp, eventually_eq};

const ONE: &str = "/v1/groups/web/schedules/one";

/// Far enough ahead to be set up first, even on a busy machine.
fn soon() -> DateTime<Utc> {
    Utc::now() + TimeDelta::seconds(4)
}

async fn passed(time: DateTime<Utc>) {
    eventually_eq(true, async || Utc::now() > time).await;
}

/// Who did what after the group's creation.
async fn story(app: &TestApp) -> Value {
    let history = app.history("web").await.into_iter().skip(1);
    history.map(|it| json!([it["actor"], it["reason"], it["to"], it["count"]])).collect()
}

#[tokio::test]
async fn two_replicas_run_it_once_and_sending_it_again_changes_nothing() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    app.group("web", json!({"min_size": 1, "max_size": 10, "cooldown": "1h"})).await;
    let definition = json!({"at": soon(), "desired_capacity": 7});
    let made = app.put(ONE, definition.clone()).await;
    eventually_eq(7, async || replica.size("web").await).await;
    assert_eq!(story(&app).await, json!([["schedule:one", "adjusted", 7, 1]]));

    app.patch("/v1/groups/web", json!({"desired_capacity": 2})).await.ok();
    let again = replica.put(ONE, definition).await;
    assert_eq!(again.headers["etag"], made.headers["etag"]);
    assert_eq!(
        (&again.body["last_run_at"], &again.body["warnings"]),
        (&made.body["at"], &json!([]))
    );
    assert_eq!((app.size("web").await, app.history("web").await.len()), (2, 3));
}

#[tokio::test]
async fn a_server_that_was_down_joins_the_window_late() {
    let mut app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    let at = soon();
    app.put(ONE, json!({"at": at, "duration": "1h", "min_size": 4})).await.ok();
    app.signal(Signal::KILL);
    passed(at).await;
    app.server.crash_and_restart().await;
    eventually_eq(json!([["schedule:one", "clamped", 4, 1]]), async || story(&app).await).await;
}

#[tokio::test]
async fn an_alarm_meets_the_limits_of_its_time_though_the_timer_is_late() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 5});
    let (hook, at) = (app.policy("web", "up", up).await, soon());
    app.put(ONE, json!({"at": at, "duration": "1h", "min_size": 2, "max_size": 3})).await.ok();
    app.db.execute("UPDATE groups SET due_at = NULL").await;
    passed(at).await;

    let decision = app.alarm(&hook, json!({})).await;
    assert_eq!((&decision["from"], &decision["to"]), (&json!(2), &json!(3)));
    assert_eq!(story(&app).await[0], json!(["schedule:one", "clamped", 2, 1]));
}

#[tokio::test]
async fn the_end_of_a_window_frees_a_held_alarm() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 5,
        "cooldown": "1h", "sustain": "1h"});
    let hook = app.policy("web", "up", up).await;
    let at = soon() - TimeDelta::hours(1);
    app.put(ONE, json!({"at": at, "duration": "1h", "max_size": 1})).await.ok();
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "at_limit");
    eventually_eq(6, async || app.size("web").await).await;
    assert_eq!(app.history("web").await.pop().unwrap()["actor"], "held-alarm");
}

#[tokio::test]
async fn an_alarm_between_edges_does_not_read_the_schedules() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 5});
    let (hook, at) = (app.policy("web", "up", up).await, Utc::now() - TimeDelta::hours(1));
    app.put(ONE, json!({"at": at, "duration": "9h", "max_size": 3})).await.ok();
    app.db.execute("ALTER TABLE schedules RENAME TO out_of_reach").await;
    assert_eq!(app.alarm(&hook, json!({})).await["to"], 3);
}
