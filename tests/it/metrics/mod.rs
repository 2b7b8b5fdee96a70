//! Metrics, built-in alarms and target tracking. The tests that use `world` need no server.

mod alarms;
mod datapoints;
mod docs;
mod evaluation;
mod flapping;
mod floors;
mod incomplete;
mod interplay;
mod misleading;
mod sources;
mod states;
mod tracking;
pub mod world;

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::Api;

pub fn with(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn change(amount: i64) -> Value {
    json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": amount})
}

pub fn cpu(group: &str) -> Value {
    json!({"name": "cpu", "labels": {"group": group}})
}

/// Fires `policy` when the group's `cpu` is at 70 or more for a second.
pub fn cpu_alarm(group: &str, policy: &str, more: &Value) -> Value {
    let actions = json!([{"group": group, "policy": policy}]);
    let alarm = json!({
        "metric": cpu(group), "period": 1, "comparison": ">=", "threshold": 70, "actions": actions,
    });
    with(alarm, more)
}

/// Gives a group's `cpu` a value for each second from now until a test would have given up.
pub async fn hold_cpu(api: &Api, group: &str, value: f64) {
    let point = |second| {
        let at = Utc::now() + TimeDelta::seconds(second);
        json!({"metric": "cpu", "labels": {"group": group}, "value": value, "at": at})
    };
    api.post("/v1/datapoints", json!({"items": (-2..200).map(point).collect::<Vec<_>>()}))
        .await
        .ok();
}

fn codes(resource: &Value) -> Vec<&str> {
    let warnings = resource["warnings"].as_array().unwrap().iter();
    warnings.map(|warning| warning["code"].as_str().unwrap()).collect()
}
