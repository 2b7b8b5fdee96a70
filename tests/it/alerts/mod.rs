//! What becomes of alerts once they are read: repeats, routing and held alarms.
//!
//! `repeats`, `refired`, `holds` and `due` run the rules on a clock of their own. The rest use real servers.

mod deliveries;
mod due;
mod holds;
mod refired;
mod repeats;
pub mod rig;
mod routing;
mod sustain;

use chrono::TimeDelta;
use serde_json::{Value, json};
use tidegate::domain::Time;

use crate::api::with;

/// So many seconds after an instant in the past.
fn time(seconds: i64) -> Time {
    "2020-01-06T09:00:00Z".parse::<Time>().unwrap() + TimeDelta::seconds(seconds)
}

/// A simple policy.
pub fn change(by: i64, more: Value) -> Value {
    with(json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": by}), more)
}

/// A policy that adds 1 from a value of 70, and 3 from 85.
fn steps(more: Value) -> Value {
    let steps = json!([
        {"lower_bound": 70, "upper_bound": 85, "scaling_adjustment": 1},
        {"lower_bound": 85, "scaling_adjustment": 3},
    ]);
    with(json!({"adjustment_type": "ChangeInCapacity", "bounds": "absolute", "steps": steps}), more)
}

/// One of Alertmanager's alerts.
fn firing(fingerprint: &str, value: u32, starts: i64) -> Value {
    json!({
        "status": "firing", "fingerprint": fingerprint, "startsAt": time(starts),
        "annotations": {"value": value.to_string()},
    })
}

fn resolved(fingerprint: &str, starts: i64, ends: i64) -> Value {
    with(firing(fingerprint, 99, starts), json!({"status": "resolved", "endsAt": time(ends)}))
}

fn labelled(alert: Value, group: &str, policy: &str) -> Value {
    with(alert, json!({"labels": {"scaling_group": group, "scaling_policy": policy}}))
}

fn batch(alerts: impl IntoIterator<Item = Value>) -> Value {
    json!({"version": "4", "alerts": Vec::from_iter(alerts)})
}

/// A native alarm that says when its state changed.
pub fn event(state: &str, at: i64) -> Value {
    json!({"alarm_id": "cpu", "state": state, "at": time(at)})
}

/// A time in an answer.
fn instant(value: &Value) -> Time {
    value.as_str().unwrap().parse().unwrap()
}
