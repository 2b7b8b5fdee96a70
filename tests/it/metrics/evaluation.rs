//! Evaluation by running servers.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::{change, cpu, cpu_alarm, hold_cpu, with};
use crate::support::{Api, TestApp, eventually, eventually_eq};

async fn hot_group(api: &Api, group: &str) {
    api.group(group, json!({"min_size": 0, "max_size": 1000})).await;
    api.policy(group, "up", change(1)).await;
    hold_cpu(api, group, 90.0).await;
    api.put(&format!("/v1/alarms/{group}"), cpu_alarm(group, "up", &json!({}))).await.ok();
}

async fn grows_by(api: &Api, group: &str, more: u64) {
    let (path, size) = (format!("/v1/groups/{group}"), api.size(group).await + more);
    api.wait_for(&path, |group| group["desired_capacity"].as_u64() >= Some(size)).await;
}

fn time(value: &Value) -> DateTime<Utc> {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_pushed_value_picks_a_step_under_the_alarms_threshold() {
    let app = TestApp::start().await;
    let steps = json!({
        "adjustment_type": "PercentChangeInCapacity", "bounds": "relative", "cooldown": "1h",
        "steps": [
            {"lower_bound": 0, "upper_bound": 15, "scaling_adjustment": 15},
            {"lower_bound": 15, "scaling_adjustment": 30},
        ],
    });
    for (group, value, size) in [("a", 80.0, 23), ("b", 90.0, 26)] {
        app.group(group, json!({"min_size": 20, "max_size": 99})).await;
        app.policy(group, "cpu", steps.clone()).await;
        let path = format!("/v1/alarms/{group}");
        app.put(&path, cpu_alarm(group, "cpu", &json!({"period": 2}))).await.ok();
        hold_cpu(&app, group, value).await;
        app.wait_for(&path, |alarm| alarm["state"] == "alarm").await;
        // The state and the decision are one commit, so there is nothing more to wait for.
        assert_eq!(app.size(group).await, size);
        assert_eq!(app.get(&format!("{path}/datapoints")).await.ok()["items"][0]["average"], value);
    }
}

#[tokio::test]
async fn each_period_acts_once_across_replicas_and_a_crash() {
    let mut app = TestApp::start().await;
    let replica = app.replica().await;
    hot_group(&app, "web").await;
    app.group("queue", json!({"min_size": 0, "max_size": 9})).await;
    app.policy("queue", "track", json!({"target_value": 60, "metric": cpu("queue"), "period": 1}))
        .await;
    grows_by(&app, "web", 4).await;
    drop(replica);
    app.server.crash_and_restart().await;
    grows_by(&app, "web", 2).await;

    // A period's evaluation may come late, but never before its end: so there cannot have been
    // more evaluations than period ends.
    let most =
        |from: DateTime<Utc>, to: DateTime<Utc>| (to - from + TimeDelta::seconds(2)).num_seconds();
    let changes = app.history("web").await;
    let span = most(time(&changes[0]["at"]), time(&changes.last().unwrap()["at"]));
    assert!(i64::try_from(changes.len()).unwrap() <= span, "{changes:#?}");
    assert_eq!(app.all("/v1/alarms/web/transitions").await.len(), 1);
    let refusals = &app.history("queue").await[0];
    let span = most(time(&refusals["at"]), time(&refusals["last_at"]));
    assert!(refusals["count"].as_i64().unwrap() <= span, "{refusals}");
}

#[tokio::test]
async fn a_queue_wakes_its_group_and_the_window_survives_a_restart() {
    let mut app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 99})).await;
    let policy =
        json!({"target_value": 10, "per_member": false, "period": 1, "metric": cpu("web")});
    let hook = app.policy("web", "track", policy).await;
    hold_cpu(&app, "web", 45.0).await;
    eventually_eq(5, async || app.size("web").await).await;
    assert_eq!(app.history("web").await.last().unwrap()["actor"], "target-tracking");

    app.patch("/v1/groups/web/policies/track", json!({"metric": null})).await.ok();
    assert_eq!(app.alarm(&hook, json!({"value": 150})).await["to"], 15);
    app.post("/v1/groups/web/adjust", change(-10)).await.ok();
    app.server.crash_and_restart().await;
    let decision = app.alarm(&hook, json!({"value": 0})).await;
    assert_eq!(decision["to"], 5);
    assert!(
        decision["message"].as_str().unwrap().contains("a size of 15 was wanted"),
        "{decision}"
    );
}

#[tokio::test]
async fn a_value_that_a_cooldown_refused_is_acted_on_after_a_restart() {
    let mut app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 99, "cooldown": "1h"})).await;
    let policy = json!({"target_value": 10, "per_member": false, "scale_in_after": "2h"});
    let hook = app.policy("web", "track", policy).await;
    assert_eq!(app.alarm(&hook, json!({"value": 200})).await["reason"], "group_cooldown");
    app.server.crash_and_restart().await;
    app.patch("/v1/groups/web", json!({"cooldown": 0})).await.ok();
    eventually_eq(20, async || app.size("web").await).await;
}

#[tokio::test]
async fn an_alarm_at_fault_is_not_due_for_its_siblings_batches() {
    let app = TestApp::start().await;
    hot_group(&app, "web").await;
    let broken = "UPDATE alarms SET spec = '{}', due_at = '2000-01-01', attempt_at = '2000-01-01'";
    app.db.execute(broken).await;
    eventually_eq(true, async || {
        let query = sqlx::query_scalar::<_, bool>("SELECT due_at > now() FROM alarms");
        query.fetch_one(&mut app.db.connect().await).await.unwrap()
    })
    .await;
}

#[tokio::test]
async fn a_locked_group_or_a_broken_row_holds_up_no_other() {
    let app = TestApp::start().await;
    for group in ["locked", "bad-alarm", "bad-policy", "fine"] {
        hot_group(&app, group).await;
    }
    app.db.execute("UPDATE alarms SET spec = '{}' WHERE name = 'bad-alarm'").await;
    let of_group = "group_id = (SELECT id FROM groups WHERE name = 'bad-policy')";
    app.db.execute(format!("UPDATE policies SET rule = '{{}}' WHERE {of_group}")).await;
    let mut holder = app.db.connect().await;
    let lock = "BEGIN; SELECT FROM groups WHERE name = 'locked' FOR UPDATE";
    sqlx::raw_sql(lock).execute(&mut holder).await.unwrap();

    let before = app.size("locked").await;
    grows_by(&app, "fine", 3).await;
    assert_eq!(app.size("locked").await, before);
    drop(holder);
    grows_by(&app, "locked", 1).await;
}

#[tokio::test]
async fn alarms_of_one_group_are_decided_together_however_many_are_due() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    app.group("web", json!({"min_size": 0, "max_size": 99, "desired_capacity": 8})).await;
    app.policy("web", "down", change(-3)).await;
    app.policy("web", "up", with(change(1), &json!({"cooldown": "1h"}))).await;
    let off = json!({"actions_enabled": false});
    for policy in ["down", "up"] {
        replica.put(&format!("/v1/alarms/{policy}"), cpu_alarm("web", policy, &off)).await.ok();
    }
    hold_cpu(&app, "web", 90.0).await;
    // More than a batch of others fall due between the two.
    let crowd = "
        SELECT FROM alarms FOR UPDATE;
        INSERT INTO alarms (name, spec, state, state_reason, state_since, due_at, attempt_at)
        SELECT 'n' || n, spec || '{\"actions\": []}', 'ok', '', now(), '2001-01-01', '2001-01-01'
        FROM alarms, generate_series(1, 600) AS n WHERE name = 'up';
        UPDATE alarms SET spec = spec || '{\"actions_enabled\": true}', due_at = '2000-01-01',
            attempt_at = CASE name WHEN 'down' THEN '2000-01-01'::date ELSE '2002-01-01' END
        WHERE name IN ('up', 'down')";
    app.db.execute(crowd).await;

    let history = eventually(async || {
        let history = app.history("web").await;
        if history.len() >= 3 { Ok(history) } else { Err(history) }
    })
    .await;
    assert_eq!([&history[1]["reason"], &history[2]["reason"]], ["adjusted", "scale_out_firing"]);
    assert_eq!(app.size("web").await, 9);
}
