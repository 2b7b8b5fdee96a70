//! Groups, their members and their pause.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{ADJUST, WEB, add, column, empty_group, web, with};
use crate::support::{Reply, TestApp, assert_has, time};

#[tokio::test]
async fn a_new_group_has_the_defaults_and_its_name_is_then_taken() {
    let app = TestApp::start().await;
    let group = json!({"name": "web", "min_size": 2, "max_size": 9});
    let created = app.post("/v1/groups", group.clone()).await;
    assert_eq!((created.status, created.headers["location"].to_str().unwrap()), (201, WEB));
    app.post("/v1/groups", with(group, json!({"max_size": 5}))).await.problem(409);

    assert_has(
        &app.get(WEB).await.ok(),
        json!({"name": "web", "min_size": 2, "max_size": 9, "desired_capacity": 2, "cooldown": 0,
            "scale_out_cooldown": null, "scale_in_cooldown": null, "on_limit": "clamp",
            "paused": [], "labels": {}, "last_adjustment": {"cause": "ExactCapacity : 2"},
            "cooldown_until": {"scale_out": null, "scale_in": null}, "warnings": []}),
    );
    assert_has(
        &app.history("web").await.into(),
        json!([{"outcome": "applied", "from": 0, "to": 2}]),
    );
}

#[tokio::test]
async fn creating_a_group_starts_its_cooldowns_unless_it_is_empty() {
    let app = TestApp::start().await;
    let cooling = with(empty_group(), json!({"cooldown": "1h", "scale_out_cooldown": "10m"}));
    let empty = app.group("empty", cooling.clone()).await;
    assert_has(&empty, json!({"last_adjustment": null, "cooldown_until": {"scale_out": null}}));

    let group = app.group("web", with(cooling, json!({"desired_capacity": 1}))).await;
    let left = |way| time(&group["cooldown_until"][way]) - time(&group["last_adjustment"]["at"]);
    assert_eq!([left("scale_out"), left("scale_in")], [10, 60].map(TimeDelta::minutes));
}

#[tokio::test]
async fn a_put_replaces_the_definition_but_keeps_the_size_and_the_pause() {
    let (app, _) = web(json!({"cooldown": 60, "labels": {"team": "a"}})).await;
    app.patch(WEB, json!({"desired_capacity": 7, "paused": ["scale_in"]})).await.ok();

    let kept = json!({"desired_capacity": 7, "paused": ["scale_in"], "cooldown": 0, "labels": {}});
    for more in [json!({"desired_capacity": 1}), json!({"desired_capacity": 5000, "paused": null})]
    {
        let replaced = app.put(WEB, with(empty_group(), more)).await;
        assert_eq!(replaced.status, 200);
        assert_has(&replaced.body, kept.clone());
    }
    let narrowed = app.group("web", json!({"min_size": 0, "max_size": 4, "paused": []})).await;
    assert_has(&narrowed, json!({"desired_capacity": 4, "paused": []}));
}

#[tokio::test]
async fn a_patch_changes_what_it_names_and_null_resets() {
    let (app, _) = web(json!({"cooldown": 60, "scale_in_cooldown": 5, "on_limit": "refuse"})).await;
    let patched = app.patch(WEB, json!({"scale_in_cooldown": null, "max_size": 8})).await.ok();
    assert_has(
        &patched,
        json!({"cooldown": 60, "scale_in_cooldown": null, "on_limit": "refuse", "max_size": 8}),
    );
    let reset = app.patch(WEB, json!({"cooldown": null, "on_limit": null})).await.ok();
    assert_has(&reset, json!({"cooldown": 0, "on_limit": "clamp"}));
    app.patch("/v1/groups/other", empty_group()).await.problem(404);
}

#[tokio::test]
async fn a_refused_edit_changes_nothing() {
    let (app, _) = web(json!({"max_size": 5})).await;
    let before = app.get(WEB).await.ok();
    for (edit, field) in [
        (json!({"min_size": 6}), "min_size"),
        (json!({"max_size": null}), "max_size"),
        (json!({"desired_capacity": 6}), "desired_capacity"),
        (json!({"name": "other"}), "name"),
        (json!({"paused": ["scale_in", "up"]}), "paused[1]"),
    ] {
        let edit = with(edit, json!({"cooldown": 9}));
        assert_eq!(app.patch(WEB, edit).await.faulty_fields(), [field]);
    }
    let outside = json!({"min_size": 1, "max_size": 2, "desired_capacity": 3});
    assert_eq!(app.put("/v1/groups/new", outside).await.faulty_fields(), ["desired_capacity"]);
    assert_eq!(app.all("/v1/groups").await, [before]);
}

#[tokio::test]
async fn new_limits_move_the_size_at_once_and_the_history_says_so() {
    let (app, _) = web(json!({"desired_capacity": 5, "cooldown": "1h"})).await;
    app.patch(WEB, json!({"max_size": 3})).await.ok();
    app.patch(WEB, json!({"min_size": 6, "max_size": 9})).await.ok();
    let history = app.history("web").await;
    assert_eq!(column(&history, "from"), json!([0, 5, 3]));
    assert_eq!(column(&history, "to"), json!([5, 3, 6]));
}

#[tokio::test]
async fn a_negative_cooldown_is_stored_as_none_with_a_warning() {
    let (app, _) = web(json!({})).await;
    let stored = |field: &str| json!({field: 0, "warnings": [{"code": "negative_cooldown"}]});
    for (field, value) in [
        ("cooldown", json!(-5)),
        ("scale_out_cooldown", json!("-5")),
        ("scale_in_cooldown", json!("-5m")),
    ] {
        assert_has(&app.patch(WEB, json!({field: value})).await.ok(), stored(field));
    }
    assert_has(&app.patch(super::UP, json!({"cooldown": -1})).await.ok(), stored("cooldown"));
}

#[tokio::test]
async fn a_pause_holds_policies_in_its_direction_and_never_operators() {
    let (app, up) = web(json!({"desired_capacity": 5, "paused": ["scale_out"]})).await;
    let down = app.policy("web", "down", add(-1)).await;
    assert_has(&app.alarm(&up, json!({})).await, json!({"reason": "paused", "to": 5}));
    assert_has(&app.alarm(&down, json!({})).await, json!({"reason": "adjusted", "to": 4}));
    assert_has(&app.post(ADJUST, add(2)).await.ok(), json!({"reason": "adjusted", "to": 6}));
    app.patch(WEB, json!({"paused": null})).await.ok();
    assert_has(&app.alarm(&up, json!({})).await, json!({"reason": "adjusted", "to": 7}));
}

#[tokio::test]
async fn members_are_numbered_from_zero_and_follow_the_size() {
    let (app, _) = web(json!({"desired_capacity": 12})).await;
    let names = async || column(&app.all("/v1/groups/web/members?limit=5").await, "name");
    assert_eq!(names().await, (0..12).map(|n| format!("web-{n}")).collect::<Value>());
    app.post(ADJUST, add(-10)).await.ok();
    assert_eq!(names().await, json!(["web-0", "web-1"]));
}

#[tokio::test]
async fn groups_are_listed_by_name_a_page_at_a_time() {
    let app = TestApp::start().await;
    for name in ["b", "a-1", "Z", "a.0"] {
        app.group(name, empty_group()).await;
    }
    let names = column(&app.all("/v1/groups?limit=1").await, "name");
    assert_eq!(names, json!(["Z", "a-1", "a.0", "b"]));
    assert_has(&app.get("/v1/groups?limit=4").await.ok(), json!({"next": null}));
}

#[tokio::test]
async fn a_deleted_group_leaves_nothing_but_its_history() {
    let (app, hook) = web(json!({"cooldown": "1h"})).await;
    app.alarm(&hook, json!({})).await;
    assert_eq!(app.delete(WEB).await.status, 204);
    app.delete(WEB).await.problem(404);
    assert_eq!(column(&app.all("/v1/activities").await, "group"), json!(["web"]));

    app.group("web", with(empty_group(), json!({"cooldown": "1h"}))).await;
    Reply::to(app.to_hook(&hook)).await.problem(401);
    assert!(app.all("/v1/groups/web/policies").await.is_empty());
    assert_has(&app.post(ADJUST, add(1)).await.ok(), json!({"from": 0, "to": 1}));
}
