//! The simulator and a real server decide the same.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::{Desk, alarm, down, minutes, up, web, with};
use crate::support::{TestApp, assert_has, eventually};

/// A decision without what tells the time, which a cooldown's message does too.
fn timeless(decision: &Value) -> Value {
    let mut decision = decision.clone();
    let cooling = !decision["retry_at"].is_null();
    for field in ["at", "retry_at", "activity_id"].into_iter().chain(cooling.then_some("message")) {
        *decision.get_mut(field).unwrap() = Value::Null;
    }
    decision
}

fn simulated(manifest: &Value, values: &[f64]) -> Vec<Value> {
    let report = Desk::new(manifest, &minutes(values)).report(&[]);
    report["decisions"].as_array().unwrap().iter().map(timeless).collect()
}

#[tokio::test]
async fn samples_are_decided_as_webhooks_are() {
    let down = with(down(), &json!({"cooldown": "1h"}));
    let values = [75.0, 95.0, 10.0, 10.0, 90.0, 95.0, 70.0];
    let app = TestApp::start().await;
    app.group("web", web(&json!({}))["groups"][0].clone()).await;
    let hooks =
        (app.policy("web", "up", up()).await, app.policy("web", "down", down.clone()).await);
    let mut real = Vec::new();
    for value in values {
        let hook = if value >= 70.0 { &hooks.0 } else { &hooks.1 };
        real.push(timeless(&app.alarm(hook, json!({"value": value})).await));
    }
    assert_eq!(simulated(&web(&json!({"policies": [up(), down]})), &values), real);
    assert_eq!(real.last().unwrap()["reason"], "at_limit");
}

#[tokio::test]
async fn a_built_in_alarm_walks_a_group_to_its_limit_by_the_same_steps() {
    let app = TestApp::start().await;
    app.group("web", web(&json!({}))["groups"][0].clone()).await;
    app.policy("web", "up", up()).await;
    let at = |second| Utc::now() + TimeDelta::seconds(second);
    let items: Vec<_> =
        (0..200).map(|it| json!({"metric": "cpu", "value": 92.5, "at": at(it)})).collect();
    app.post("/v1/datapoints", json!({"items": items})).await.ok();
    app.put("/v1/alarms/cpu", alarm("cpu", &json!({"period": 1}))).await.ok();
    let history = eventually(async || {
        let history = app.history("web").await;
        if history.len() > 4 { Ok(history) } else { Err(history) }
    })
    .await;

    let alarms = json!({"alarms": [alarm("cpu", &json!({}))]});
    let simulated = simulated(&with(web(&json!({"policies": [up()]})), &alarms), &[92.5; 4]);
    let reasons: Vec<_> = simulated.iter().map(|it| &it["reason"]).collect();
    assert_eq!(reasons, ["adjusted", "adjusted", "clamped", "at_limit"]);
    // The history starts with the group's creation, and its entries have more fields.
    for (simulated, real) in simulated.into_iter().zip(&history[1..]) {
        assert_has(&timeless(real), simulated);
    }
}
