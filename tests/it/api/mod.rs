//! The REST API and webhooks, against a real server.

mod decisions;
mod errors;
mod etags;
mod groups;
mod history;
mod idempotency;
mod input;
mod limits;
mod openapi;
mod policies;
mod race;
mod tokens;
mod webhooks;

use serde_json::{Value, json};

use crate::support::{Hook, TestApp};

pub const WEB: &str = "/v1/groups/web";
pub const UP: &str = "/v1/groups/web/policies/up";
pub const ADJUST: &str = "/v1/groups/web/adjust";
pub const EXECUTE: &str = "/v1/groups/web/policies/up/execute";

/// A simple policy, or a manual adjustment.
pub fn add(amount: i64) -> Value {
    json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": amount})
}

/// A group that starts empty, and so with no cooldown running.
pub fn empty_group() -> Value {
    json!({"min_size": 0, "max_size": 1000})
}

/// `base` with some more fields.
pub fn with(mut base: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("{more} is no object") };
    base.as_object_mut().unwrap().extend(more);
    base
}

/// A server with the empty group `web`, which has `more` fields, and its policy `up`, which adds 1.
pub async fn web(more: Value) -> (TestApp, Hook) {
    let app = TestApp::start().await;
    app.group("web", with(empty_group(), more)).await;
    let hook = app.policy("web", "up", add(1)).await;
    (app, hook)
}

/// One field of each item.
pub fn column(items: &[Value], field: &str) -> Value {
    items.iter().map(|item| item[field].clone()).collect()
}
