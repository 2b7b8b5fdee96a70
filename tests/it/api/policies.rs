//! Defining policies.

use serde_json::{Value, json};

use super::{UP, add, column, web, with};
use crate::support::{Reply, assert_has};

const POLICIES: &str = "/v1/groups/web/policies";

fn stepped() -> Value {
    json!({"adjustment_type": "PercentChangeInCapacity", "comparison": ">=", "threshold": 70,
        "bounds": "relative", "steps": [
            {"lower_bound": 15, "scaling_adjustment": 30},
            {"lower_bound": 0, "upper_bound": 15, "scaling_adjustment": 15}]})
}

#[tokio::test]
async fn a_new_policy_has_the_defaults_and_its_name_is_then_taken() {
    let (app, _) = web(json!({})).await;
    let down = with(add(-1), json!({"name": "down"}));
    let created = app.post(POLICIES, down.clone()).await;
    assert_eq!(created.status, 201);
    assert_has(
        &app.get(created.headers["location"].to_str().unwrap()).await.ok(),
        json!({"name": "down", "type": "simple", "scaling_adjustment": -1, "cooldown": 0,
            "enabled": true, "honor_group_cooldown": true, "last_adjustment": null}),
    );
    app.post(POLICIES, down.clone()).await.problem(409);
    app.post("/v1/groups/other/policies", down).await.problem(404);
    let listed = app.all(&format!("{POLICIES}?limit=1")).await;
    assert_eq!(column(&listed, "name"), json!(["down", "up"]));
}

#[tokio::test]
async fn steps_come_back_ascending_and_spelled_out() {
    let (app, _) = web(json!({})).await;
    assert_has(
        &app.put(UP, stepped()).await.ok(),
        json!({"type": "step", "warnings": [],
            "steps": [{"lower_bound": 0, "upper_bound": 15}, {"lower_bound": 15, "upper_bound": null}],
            "explanation": [
                {"from": 70, "to": 85, "text": "Add 15% when 70 <= value < 85"},
                {"from": 85, "to": null, "text": "Add 30% when 85 <= value"}]}),
    );
    let moved = app.patch(UP, json!({"threshold": 50})).await.ok();
    assert_has(&moved, json!({"explanation": [{"from": 50, "to": 65}, {"from": 65}]}));
    let unplaced = app.patch(UP, json!({"threshold": null})).await.ok();
    assert_has(&unplaced, json!({"explanation": [{"from": null, "to": null}, {"from": null}]}));
}

#[tokio::test]
async fn an_edit_is_checked_as_a_whole_and_a_refused_one_changes_nothing() {
    let (app, _) = web(json!({})).await;
    let before = app.put(UP, stepped()).await.ok();
    for (edit, field) in [
        (json!({"comparison": "<"}), "steps"),
        (json!({"bounds": null}), "bounds"),
        (json!({"scaling_adjustment": 1}), "scaling_adjustment"),
    ] {
        assert_eq!(app.patch(UP, edit).await.faulty_fields(), [field]);
    }
    assert_eq!(app.get(UP).await.ok(), before);
    app.patch(&format!("{POLICIES}/other"), add(1)).await.problem(404);
}

#[tokio::test]
async fn a_replaced_policy_keeps_its_webhook_and_its_running_cooldown() {
    let (app, hook) = web(json!({})).await;
    app.alarm(&hook, json!({})).await;
    let replaced = app.put(UP, with(add(5), json!({"cooldown": "1h"}))).await.ok();
    assert_has(&replaced, json!({"last_adjustment": {"cause": "ChangeInCapacity : 1"}}));
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "policy_cooldown");

    app.patch(UP, json!({"cooldown": null, "enabled": false})).await.ok();
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "disabled");
    app.put(UP, add(5)).await.ok();
    assert_eq!(app.alarm(&hook, json!({})).await["to"], 6);
}

#[tokio::test]
async fn a_deleted_policy_takes_its_webhooks_and_leaves_the_groups_cooldown() {
    let (app, hook) = web(json!({"cooldown": "1h"})).await;
    app.alarm(&hook, json!({})).await;
    assert_eq!(app.delete(UP).await.status, 204);
    app.get(UP).await.problem(404);

    let new = app.policy("web", "up", add(1)).await;
    Reply::to(app.to_hook(&hook)).await.problem(401);
    assert_eq!(app.alarm(&new, json!({})).await["reason"], "group_cooldown");
}

#[tokio::test]
async fn the_alarms_threshold_comes_before_the_policys() {
    let (app, hook) = web(json!({"desired_capacity": 100})).await;
    app.put(UP, stepped()).await.ok();
    let own = app.alarm(&hook, json!({"value": 60})).await;
    assert_has(&own, json!({"reason": "no_matching_step", "threshold": 70}));
    let sent = app.alarm(&hook, json!({"value": 60, "threshold": 40})).await;
    assert_has(&sent, json!({"to": 130, "value": 60, "threshold": 40}));
}
