//! Defining alarms and target policies.

use reqwest::Method;
use serde_json::{Value, json};

use super::{change, codes, cpu, cpu_alarm, with};
use crate::support::{Reply, TestApp};

const ALARM: &str = "/v1/alarms/hot";

async fn app() -> TestApp {
    let app = TestApp::start().await;
    for group in ["web", "other"] {
        app.group(group, json!({"min_size": 0, "max_size": 100, "desired_capacity": 10})).await;
        app.policy(group, "up", with(change(1), &json!({"cooldown": "1h"}))).await;
    }
    app
}

/// An alarm whose next evaluation is long after the test has ended.
async fn dormant(app: &TestApp, definition: Value) -> Value {
    let alarm =
        app.put(ALARM, with(definition, &json!({"treat_missing_data": "ignore"}))).await.ok();
    app.db.execute("UPDATE alarms SET (due_at, attempt_at) = ('3000-01-01', '3000-01-01')").await;
    alarm
}

#[tokio::test]
async fn what_is_read_can_be_written_and_only_an_edit_changes_the_etag() {
    let app = app().await;
    let definition = cpu_alarm("web", "up", &json!({"name": "hot", "evaluation_periods": "3"}));
    let made = app.post("/v1/alarms", definition.clone()).await;
    assert_eq!((made.status, &made.body["state"]), (201, &json!("insufficient_data")));
    assert_eq!(made.body["datapoints_to_alarm"], 3);
    app.post("/v1/alarms", definition).await.problem(409);
    assert_eq!(app.put(ALARM, made.body).await.headers["etag"], made.headers["etag"]);

    let edited = app.patch(ALARM, json!({"evaluation_periods": 2})).await.ok();
    assert_eq!((&edited["datapoints_to_alarm"], &edited["metric"]), (&json!(2), &cpu("web")));
    let stale = app.request(Method::DELETE, ALARM).header("if-match", &made.headers["etag"]);
    Reply::to(stale).await.problem(412);
    app.delete(ALARM).await.ok();
    app.get(ALARM).await.problem(404);

    let path = "/v1/groups/web/policies/track";
    let policy = app.put(path, json!({"target_value": 60, "metric": cpu("web")})).await.ok();
    assert_eq!(app.put(path, policy.clone()).await.ok(), policy);
    let simple = app.patch(path, with(change(1), &json!({"type": "simple"}))).await.ok();
    assert_eq!(simple["type"], "simple");
    assert_eq!(app.db.count("SELECT count(due_at) FROM policy_states").await, 0);
}

#[tokio::test]
async fn faults_name_their_fields() {
    let app = app().await;
    for (more, field) in [
        (json!({"period": 0}), "period"),
        (json!({"period": 59, "evaluation_periods": 31}), "period"),
        (json!({"period": "1h", "evaluation_periods": 25}), "period"),
        (json!({"evaluation_periods": 0}), "evaluation_periods"),
        (json!({"datapoints_to_alarm": 2}), "datapoints_to_alarm"),
        (json!({"threshold": null}), "threshold"),
        (json!({"metric": {"source": "prom"}}), "metric.query"),
        (json!({"metric": {"source": "prom", "query": "up"}}), "metric.source"),
        (json!({"actions": [{"group": "web", "policy": "upp"}]}), "actions[0].policy"),
        (json!({"actions": [{"group": "wbe", "policy": "up"}]}), "actions[0].group"),
    ] {
        assert_eq!(app.put(ALARM, cpu_alarm("web", "up", &more)).await.faulty_fields(), [field]);
    }
    for (more, field) in [
        (json!({"target_value": 0}), "target_value"),
        (json!({"tolerance": 10}), "tolerance"),
        (json!({"adjustment_type": "ExactCapacity"}), "adjustment_type"),
        (json!({"metric": {"source": "prom", "query": "up"}}), "metric.source"),
    ] {
        let put = app.put("/v1/groups/web/policies/t", with(json!({"target_value": 1}), &more));
        assert_eq!(put.await.faulty_fields(), [field]);
    }
}

#[tokio::test]
async fn offsets_are_spelled_out_under_the_alarms_threshold() {
    let app = app().await;
    let steps = json!({"adjustment_type": "PercentChangeInCapacity", "bounds": "relative", "steps": [
        {"lower_bound": 70, "upper_bound": 85, "scaling_adjustment": 15},
        {"lower_bound": 85, "scaling_adjustment": 30},
    ]});
    let path = "/v1/groups/web/policies/cpu";
    assert_eq!(codes(&app.put(path, steps).await.ok()), [""; 0]);
    let alarm = dormant(&app, cpu_alarm("web", "cpu", &json!({}))).await;
    let policy = app.get(path).await.ok();
    assert_eq!(policy["explanation"][0]["text"], "Add 15% when 140 <= value < 155");
    for resource in [alarm, policy] {
        assert_eq!(codes(&resource), ["bounds_look_absolute", "uncovered_range", "no_cooldown"]);
    }
}

#[tokio::test]
async fn a_forced_state_fires_once_and_holds_scale_ins_until_the_alarm_lets_go() {
    let app = app().await;
    let down = app.policy("web", "down", change(-1)).await;
    let force =
        |state| app.post("/v1/alarms/hot/state", json!({"state": state, "reason": "drill"}));
    dormant(&app, cpu_alarm("web", "up", &json!({}))).await;
    for _ in 0..2 {
        assert_eq!(force("ALARM").await.ok()["state_reason"], "set by token:admin: drill");
    }
    let history = app.history("web").await;
    assert_eq!((history.len(), &history[1]["actor"]), (2, &json!("alarm:hot")));
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "scale_out_firing");

    assert_eq!(app.patch(ALARM, json!({"actions_enabled": false})).await.ok()["state"], "alarm");
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "adjusted");

    app.patch(ALARM, json!({"actions_enabled": true})).await.ok();
    force("ok").await.ok();
    force("alarm").await.ok();
    let states = app.all("/v1/alarms/hot/transitions?limit=2").await;
    assert_eq!(states.iter().map(|it| &it["to"]).collect::<Vec<_>>(), ["alarm", "ok", "alarm"]);
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "scale_out_firing");
    app.delete(ALARM).await.ok();
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "adjusted");
}

#[tokio::test]
async fn each_alarm_without_its_policy_has_a_row_of_its_own() {
    let app = app().await;
    for name in ["a", "b"] {
        let alarm =
            cpu_alarm("web", "up", &json!({"period": "1h", "treat_missing_data": "ignore"}));
        app.put(&format!("/v1/alarms/{name}"), alarm).await.ok();
    }
    app.delete("/v1/groups/web/policies/up").await.ok();
    for (name, state) in [("a", "alarm"), ("b", "alarm"), ("a", "ok"), ("a", "alarm")] {
        app.post(&format!("/v1/alarms/{name}/state"), json!({"state": state})).await.ok();
    }
    let history = app.history("web").await;
    let rows: Vec<_> = history[1..].iter().map(|row| json!([row["actor"], row["count"]])).collect();
    assert_eq!(rows, [json!(["alarm:a", 2]), json!(["alarm:b", 1])]);
}

#[tokio::test]
async fn an_alarm_outlives_its_policy_and_says_so() {
    let app = app().await;
    dormant(&app, cpu_alarm("web", "up", &json!({}))).await;
    app.delete("/v1/groups/web/policies/up").await.ok();
    let alarm = app.post("/v1/alarms/hot/state", json!({"state": "alarm"})).await.ok();
    assert_eq!(codes(&alarm), ["unknown_policy"]);
    assert_eq!(app.history("web").await[1]["reason"], "unrouted");

    app.delete("/v1/groups/web").await.ok();
    assert_eq!(codes(&app.patch(ALARM, json!({"threshold": 1})).await.ok()), ["unknown_policy"]);
    app.group("web", json!({"min_size": 0, "max_size": 9, "cooldown": 60})).await;
    app.policy("web", "up", change(1)).await;
    assert_eq!(codes(&app.get(ALARM).await.ok()), [""; 0]);
}

#[tokio::test]
async fn a_confined_token_reaches_only_alarms_that_act_on_its_groups_alone() {
    let app = app().await;
    let team = app.as_token(json!({"name": "team", "role": "operator", "groups": ["web"]})).await;
    let both = json!([{"group": "web", "policy": "up"}, {"group": "other", "policy": "up"}]);
    for (name, actions) in [("both", both), ("none", json!([]))] {
        let definition = cpu_alarm("web", "up", &json!({"actions": actions}));
        let path = format!("/v1/alarms/{name}");
        team.put(&path, definition.clone()).await.problem(403);
        app.put(&path, definition).await.ok();
        team.put(&path, cpu_alarm("web", "up", &json!({}))).await.problem(403);
        team.delete(&path).await.problem(403);
        team.post(&format!("{path}/state"), json!({"state": "alarm"})).await.problem(403);
        for suffix in ["", "/transitions", "/datapoints"] {
            team.get(&format!("{path}{suffix}")).await.problem(403);
        }
    }
    for metric in [cpu("other"), json!({"source": "prom", "query": "up"})] {
        team.put(ALARM, cpu_alarm("web", "up", &json!({"metric": metric}))).await.problem(403);
        let target = json!({"target_value": 1, "metric": metric});
        team.put("/v1/groups/web/policies/t", target).await.problem(403);
    }
    team.put(ALARM, cpu_alarm("web", "up", &json!({}))).await.ok();
    assert_eq!((team.all("/v1/alarms").await.len(), app.all("/v1/alarms").await.len()), (1, 3));
}

#[tokio::test]
async fn a_webhook_drives_a_target_policy() {
    let app = app().await;
    let hook = app.policy("web", "track", json!({"target_value": 100})).await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "no_value");
    assert_eq!(app.alarm(&hook, json!({"value": 150})).await["to"], 15);
    assert_eq!(app.alarm(&hook, json!({"value": 10})).await["reason"], "no_change");
    app.patch("/v1/groups/web/policies/track", json!({"scale_in_after": 0})).await.ok();
    assert_eq!(app.alarm(&hook, json!({"value": 10})).await["to"], 2);
}
