//! What a row says, and what leaves none.

use serde_json::{Value, json};
use tidegate::domain::{
    edit::audit::{AuditAction, sentence},
    value::extensible::Extensible,
};

use super::Trail;
use crate::{
    api::{ADJUST, UP, WEB, add, empty_group, web, with},
    reconciler::{provider::Provider, reaches},
    support::{TestApp, assert_has, eventually_eq},
};

#[tokio::test]
async fn a_row_says_who_changed_which_fields_from_what_to_what() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10, "desired_capacity": 8})).await;
    let night = app.as_token(json!({"name": "night-shift", "role": "operator"})).await;
    let id = app.all("/v1/tokens").await[0]["id"].clone();
    let mut trail = Trail::from_now(&app).await;

    night.patch(WEB, json!({"max_size": 4, "min_size": 1, "paused": ["scale_in"]})).await.ok();
    let row = json!({
        "actor": "token:night-shift", "token_id": id, "via": "api",
        "action": "edited", "kind": "group", "group": "web", "name": "web",
        "changes": [{"field": "max_size", "from": 10, "to": 4}, {"field": "paused", "from": [], "to": ["scale_in"]}],
    });
    assert_has(&trail.news().await.into(), json!([row]));

    let group = json!({"name": "web", "min_size": 1, "max_size": 4});
    app.post("/v1/apply", json!({"manifest": {"owner": "me", "groups": [group]}})).await.ok();
    let row =
        json!({"token_id": null, "via": "manifest", "changes": [{"field": "owner", "to": "me"}]});
    assert_has(&trail.news().await.into(), json!([row]));
}

#[tokio::test]
async fn refusals_dry_runs_repeats_and_decisions_leave_no_row() {
    let (app, hook) = web(json!({})).await;
    let mut trail = Trail::from_now(&app).await;
    let past = json!({"name": "sale", "at": "2020-01-01T00:00:00Z", "min_size": 2});
    let manifest =
        json!({"groups": [with(empty_group(), json!({"name": "new", "schedules": [past]}))]});

    app.patch(WEB, json!({"min_size": 9, "max_size": 1})).await.problem(422);
    app.post("/v1/groups", with(empty_group(), json!({"name": "web"}))).await.problem(409);
    app.post("/v1/apply", json!({"manifest": manifest, "dry_run": true})).await.ok();
    app.post("/v1/apply", json!({"manifest": manifest, "strict": true})).await.ok();
    for path in [WEB, UP] {
        app.put(path, app.get(path).await.ok()).await.ok();
    }
    app.alarm(&hook, json!({})).await;
    app.post(ADJUST, add(1)).await.ok();
    assert_eq!(trail.news().await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_deleted_group_leaves_its_definitions_behind() {
    let (app, hook) = web(json!({})).await;
    let mut trail = Trail::from_now(&app).await;
    app.delete(WEB).await.ok();
    let webhook = format!("deleted webhook {}", hook.id);
    assert_eq!(trail.headlines().await, [&webhook, "deleted policy up", "deleted group web"]);

    let rows = app.all("/v1/audit?group=web").await;
    let amount = json!({"field": "scaling_adjustment", "from": 1, "to": null});
    assert_eq!(rows.len(), 6);
    assert!(rows[1]["changes"].as_array().unwrap().contains(&amount), "{}", rows[1]);
}

#[tokio::test]
async fn a_group_whose_members_go_first_is_recorded_once_when_that_is_asked_for() {
    let provider = Provider::start().await;
    let app = TestApp::start_with(|launch| launch.config(&provider.config(""))).await;
    app.group("web", json!({"min_size": 1, "max_size": 1, "driver": "fleet"})).await;
    app.put(&format!("{WEB}/policies/up"), add(1)).await.ok();
    reaches(&app, "web", 1).await;
    let mut trail = Trail::from_now(&app).await;

    for _ in 0..2 {
        app.patch(&format!("{WEB}/members/web-0"), json!({"protected": true})).await.ok();
    }
    assert_eq!(app.delete(&format!("{WEB}?members=delete")).await.status, 202);
    eventually_eq(404, async || app.get(WEB).await.status).await;
    assert_eq!(
        trail.headlines().await,
        ["edited member web-0", "deleted policy up", "deleted group web"]
    );
    let (rows, limit) =
        (app.all("/v1/audit").await, json!({"field": "max_size", "from": 1, "to": null}));
    assert!(rows[0]["changes"].as_array().unwrap().contains(&limit), "{}", rows[0]);
}

#[tokio::test]
async fn no_row_holds_a_secret() {
    let config = "drivers.idle = { kind = 'command', command = ['false'], replica = 'absent' }";
    let app = TestApp::start_with(|launch| launch.config(config)).await;
    for password in ["hunter2", "hunter3"] {
        let launch = json!({"env": {"PASSWORD": password}, "user_data": password});
        app.group("web", with(empty_group(), json!({"driver": "idle", "launch": launch}))).await;
    }
    let hook = app.policy("web", "up", add(1)).await;
    let viewer = app.as_token(json!({"name": "eyes", "role": "viewer"})).await;

    let rows = app.all("/v1/audit").await;
    assert_eq!(rows.len(), 5);
    assert_has(&rows[3]["changes"], json!([{"to": {"env": {"PASSWORD": "(hidden)"}}}]));
    let stored = app.db.dump(&["--table=audit"]).await;
    for secret in ["hunter", &hook.token, viewer.token(), "secret_hash"] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[test]
fn a_sentence_names_the_keys_that_differ_however_long_the_rest_is() {
    let labels = |tier| json!({"about": "x".repeat(100), "tier": tier});
    let (from, to, hidden) = (labels("a"), labels("b"), json!({"env": {"A": "(hidden)"}}));
    let changes = [("labels", &from, &to), ("launch", &hidden, &hidden)];
    assert_eq!(
        sentence(AuditAction::Edited, &Extensible::read("group"), "web", changes),
        r#"edited the group web: labels.tier from "a" to "b", launch changed"#
    );
}

#[tokio::test]
async fn a_leap_second_is_stored() {
    let app = TestApp::start().await;
    let token = json!({"name": "ci", "role": "viewer", "expires_at": "2130-06-30T23:59:60.5Z"});
    assert_eq!(app.post("/v1/tokens", token).await.ok()["expires_at"], "2130-07-01T00:00:00.500Z");
}

#[tokio::test]
async fn the_trail_has_a_retention_of_its_own() {
    let app = TestApp::start_with(|launch| launch.env("TIDEGATE_HISTORY_RETENTION", "1s")).await;
    for name in ["ancient", "old"] {
        app.group(name, json!({"min_size": 1, "max_size": 1})).await;
    }
    let age = "UPDATE audit SET at = at - make_interval(days => CASE name WHEN 'old' THEN 364 ELSE 367 END)";
    app.db.execute(age).await;
    app.wait_for("/v1/activities", |page| page["items"] == json!([])).await;
    let page = app.wait_for("/v1/audit", |page| page["items"][1].is_null()).await;
    assert_has(&page["items"], json!([{"name": "old"}]));

    let brief = app.launch.clone().env("TIDEGATE_AUDIT_RETENTION", "30d").start().await;
    brief.wait_for("/v1/audit", |page| page["items"] == json!([])).await;
}
