//! Removing, quarantining and speaking for one member, through each front end.

use serde_json::{Value, json};

use super::{definition, reaches, resize, settled_group, start};
use crate::{
    audit::Trail,
    cli::run,
    dashboard::tab::Tab,
    support::{Api, assert_has, time},
};

const WEB: &str = "/v1/groups/web";

fn member(number: u32) -> String {
    format!("{WEB}/members/web-{number}")
}

async fn has_reason(api: &Api, number: u32, reason: &str) -> Value {
    api.wait_for(&member(number), |it| it["reason"] == reason).await
}

async fn members_token(api: &Api) -> Api {
    api.as_token(json!({"name": "worker", "role": "member", "groups": ["web"]})).await
}

/// The history's rows about one member, each as its actor and reason.
async fn story(api: &Api, number: u32) -> Vec<String> {
    let rows = api.all(&format!("{WEB}/activities?member=web-{number}")).await;
    let line =
        |row: &Value| [&row["actor"], &row["reason"]].map(|it| it.as_str().unwrap()).join(" ");
    rows.iter().rev().map(line).collect()
}

#[track_caller]
fn says(problem: &Value, words: &str) {
    assert!(problem["detail"].as_str().unwrap().contains(words), "{problem}");
}

#[tokio::test]
async fn a_removed_member_is_replaced_unless_the_group_shrinks() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 3, json!({"min_size": 2, "cooldown": "1h"})).await;
    let mut trail = Trail::from_now(&app).await;
    let removed = app.delete(&member(0)).await;
    assert_eq!(removed.status, 202);
    assert_has(&removed.body, json!({"state": "draining", "reason": "draining"}));
    provider.serves("web", 1..4).await;
    assert_eq!(story(&app, 0).await, ["token:admin member_removed"]);

    // Being busy keeps it there for the repeat.
    app.patch(&member(1), json!({"busy": true})).await.ok();
    let shrink = |number| format!("{}?shrink=true", member(number));
    app.delete(&shrink(1)).await.ok();
    says(&app.delete(&shrink(1)).await.problem(409), "no longer counts");
    says(&app.delete(&shrink(2)).await.problem(409), "min_size");
    app.delete(&member(1)).await.ok();
    assert_eq!(trail.headlines().await, ["deleted member web-0", "deleted member web-1"]);
    let changes = app.all(&format!("{WEB}/activities?outcome=applied")).await;
    assert_eq!(changes[0]["message"], "web scaled in from 3 to 2: an operator removed web-1");

    has_reason(&app, 1, "busy").await;
    app.delete(&format!("{}?force=true", member(1))).await.ok();
    provider.serves("web", [2, 3]).await;
    assert_eq!(story(&app, 1).await.last().unwrap(), "reconciler member_forced");
}

#[tokio::test]
async fn quarantine_is_bounded_audited_and_outlasts_its_groups_deletion() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 1, json!({"max_size": 1})).await;
    let mut trail = Trail::from_now(&app).await;
    app.patch(&member(0), json!({"quarantined": true})).await.ok();
    let changes = json!([{"field": "quarantined", "from": false, "to": true}]);
    assert_has(&trail.news().await.into(), json!([{ "changes": changes }]));
    app.wait_for(&member(0), |it| it["message"] == "it is quarantined").await;
    assert_eq!(provider.site("web").listed, ["web-1"]);
    assert!(reaches(&app, "web", 1).await["trouble"].is_null());
    let why = run(&app, "why web").ends(0, &["web-0: it is quarantined.", "from false to true"]);
    assert!(!why.out.contains("went wrong"), "{}", why.out);
    run(&app, "member list web").ends(0, &["web-0  quarantined"]);
    assert_eq!(app.get(&member(0)).await.ok()["state"], "draining");

    says(&app.patch(&member(1), json!({"quarantined": true})).await.problem(409), "max_size");
    says(&app.delete(&format!("{WEB}?members=delete")).await.problem(409), "quarantine");
    app.patch(&member(0), json!({"quarantined": false})).await.ok();
    provider.serves("web", [0]).await;
    assert_eq!(
        story(&app, 0).await,
        ["token:admin member_quarantined", "token:admin member_returned"]
    );
}

#[tokio::test]
async fn a_members_token_reports_for_its_own_group_and_does_nothing_else() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 2, json!({})).await;
    settled_group(&app, "api", 1, json!({})).await;
    let unconfined = app.post("/v1/tokens", json!({"name": "worker", "role": "member"})).await;
    assert_eq!(unconfined.faulty_fields(), ["groups"]);
    let worker = members_token(&app).await;
    let mut trail = Trail::from_now(&app).await;

    worker.patch("/v1/groups/api/members/api-0", json!({"busy": true})).await.problem(403);
    for field in ["protected", "quarantined"] {
        worker.patch(&member(1), json!({ field: true, "busy": true })).await.problem(403);
    }
    assert_eq!(worker.get(&member(1)).await.ok()["busy"], false);
    worker.patch(&member(1), json!({"busy": true})).await.ok();
    resize(&app, "web", 1).await;
    provider.serves("web", [1]).await;

    resize(&app, "web", 0).await;
    has_reason(&worker, 1, "busy").await;
    assert_eq!(worker.patch(&member(1), json!({"busy": false})).await.ok()["state"], "draining");
    provider.serves("web", []).await;
    assert_eq!(trail.headlines().await, [""; 0]);
}

#[tokio::test]
async fn any_replica_completes_a_hook_and_a_late_call_misses_a_successor() {
    let (app, provider) = start().await;
    let hooks = json!({"before_ready": {"timeout": "10m"}, "before_delete": {}});
    app.group("web", definition(1, json!({"hooks": hooks, "repair": {"after": 0}}))).await;
    let first = has_reason(&app, 0, "before_ready").await;
    let replica = app.replica().await;
    let worker = members_token(&replica.api).await;
    let call = |number, hook: &str, verb: &str| format!("{}/hooks/{hook}/{verb}", member(number));

    let beat = worker.post(&call(0, "before_ready", "heartbeat"), json!({})).await.ok();
    assert!(time(&beat["hook"]["deadline"]) > time(&first["hook"]["deadline"]));
    says(
        &worker.post(&call(0, "before_delete", "complete"), json!({})).await.problem(409),
        "not waiting",
    );
    worker.post(&call(0, "after_lunch", "complete"), json!({})).await.problem(404);
    worker.post(&call(0, "before_ready", "complete"), json!({"result": "abandon"})).await.ok();

    has_reason(&app, 0, "before_delete").await;
    worker.post(&call(0, "before_delete", "complete"), json!({})).await.ok();
    let second = has_reason(&app, 1, "before_ready").await;
    assert_eq!(provider.site("web").listed, [""; 0]);
    let of = |member: &Value| json!({"created_at": member["created_at"]});
    says(
        &worker.post(&call(1, "before_ready", "complete"), of(&first)).await.problem(409),
        "a later one",
    );
    worker.post(&call(1, "before_ready", "complete"), of(&second)).await.ok();
    provider.serves("web", [1]).await;
    assert_eq!(story(&app, 1).await, ["reconciler member_waiting", "token:worker hook_completed"]);
}

#[tokio::test]
async fn a_patch_that_asks_for_a_state_is_told_the_right_call() {
    let (app, _provider) = start().await;
    settled_group(&app, "web", 1, json!({})).await;
    for state in ["draining", "ready", "deleted"] {
        let problem = app.patch(&member(0), json!({ "state": state })).await.problem(422);
        says(&problem, "DELETE /v1/groups/web/members/web-0");
    }
    let other = json!({"name": "web-7", "address": "10.0.0.1"});
    assert_eq!(app.patch(&member(0), other).await.faulty_fields(), ["name", "address"]);

    let mut answer = app.get(&member(0)).await.ok();
    assert!(answer["age"].as_u64() < Some(600) && answer["created_at"].is_string());
    answer["protected"] = json!(true);
    assert_eq!(app.patch(&member(0), answer.clone()).await.ok()["protected"], true);
    answer["state"] = json!("draining");
    assert_eq!(app.patch(&member(0), answer).await.faulty_fields(), ["state"]);

    app.patch(WEB, json!({"hands_off": true})).await.ok();
    says(&app.delete(&member(0)).await.problem(409), "hands_off");
    says(&app.patch(&member(0), json!({"quarantined": true})).await.problem(409), "hands_off");
}

#[tokio::test]
async fn groups_without_named_members_refuse_it_all() {
    let (app, _provider) = start().await;
    let fields = json!({"busy_timeout": 60, "hooks": {"before_ready": {}}});
    for (driver, why) in [(Value::Null, "no driver"), (json!("service"), "scaled by count")] {
        app.group("web", json!({"min_size": 0, "max_size": 3, "driver": driver})).await;
        assert_eq!(app.patch(WEB, fields.clone()).await.faulty_fields(), ["busy_timeout", "hooks"]);
        says(&app.delete(&member(0)).await.problem(409), why);
        says(&app.patch(&member(0), json!({"busy": true})).await.problem(409), why);
    }
}

#[tokio::test]
async fn the_groups_fields_are_checked_merged_audited_and_exported() {
    let (app, _provider) = start().await;
    settled_group(&app, "web", 0, json!({})).await;
    let bad = json!({
        "before_ready": {"timeout": "49h"}, "before_delete": {"on_timeout": "abandon"}, "after": {},
    });
    assert_eq!(
        app.patch(WEB, json!({ "hooks": bad })).await.faulty_fields(),
        ["hooks.after", "hooks.before_ready.timeout", "hooks.before_delete.on_timeout"]
    );
    assert!(!run(&app, "export").ok().out.contains("hooks"));

    let mut trail = Trail::from_now(&app).await;
    app.patch(WEB, json!({"busy_timeout": "2h", "hooks": {"before_ready": {"timeout": 60}}}))
        .await
        .ok();
    let changes = json!([{"field": "busy_timeout", "from": 3600, "to": 7200}, {"field": "hooks"}]);
    assert_has(&trail.news().await.into(), json!([{ "changes": changes }]));
    let more = json!({"before_ready": {"on_timeout": "continue"}, "before_delete": {}});
    let group = app.patch(WEB, json!({ "hooks": more })).await.ok();
    let hook = |timeout| json!({"timeout": timeout, "on_timeout": "continue"});
    assert_eq!(group["hooks"], json!({"before_ready": hook(60), "before_delete": hook(3600)}));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, run(&app, "export").ok().out).unwrap();
    app.patch(WEB, json!({"busy_timeout": null, "hooks": null})).await.ok();
    run(&app, &format!("apply -f {}", file.path().display())).ok();
    assert_has(&app.get(WEB).await.ok(), json!({"busy_timeout": 7200, "hooks": group["hooks"]}));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_has_every_action() {
    let (app, provider) = start().await;
    app.group("web", definition(3, json!({"hooks": {"before_ready": {}}}))).await;
    has_reason(&app, 2, "before_ready").await;
    run(&app, "member list web").ends(0, &["AGE", "before_ready"]);
    run(&app, "member heartbeat web web-0 before_ready").ends(0, &["times out in 1h"]);
    for number in 0..3 {
        run(&app, &format!("member complete web web-{number} before_ready")).ok();
    }
    run(&app, "member complete web web-0 before_ready --abandon").ends(1, &["waits no longer"]);
    for (verb, field, value) in [
        ("busy", "busy", true),
        ("idle", "busy", false),
        ("quarantine", "quarantined", true),
        ("return", "quarantined", false),
    ] {
        run(&app, &format!("member {verb} web web-0")).ok();
        assert_eq!(app.get(&member(0)).await.ok()[field], value, "{verb}");
    }
    provider.serves("web", 0..3).await;
    run(&app, "member delete web web-1 --shrink").ends(0, &["one lower"]);
    provider.serves("web", [0, 2]).await;
}

#[tokio::test]
async fn the_dashboard_has_every_action() {
    let (app, provider) = start().await;
    app.group("web", definition(2, json!({"hooks": {"before_ready": {}}}))).await;
    has_reason(&app, 1, "before_ready").await;
    let mut tab = Tab::signed_in(&app).await;
    let page = tab.get("/groups/web?member=web-0").await;
    page.shows("It waits for its before_ready hook").shows("Complete its hook").shows("Quarantine");
    let viewer = app.as_token(json!({"name": "viewer", "role": "viewer"})).await;
    Tab::signed_in(&viewer).await.get("/groups/web?member=web-0").await.lacks("Quarantine");

    assert_eq!(page.between(r#"name="created_at" value=""#, "\"").len(), 1);
    let earlier = [
        ("member", "web-0"),
        ("action", "complete"),
        ("hook", "before_ready"),
        ("created_at", "2020-01-01T00:00:00+00:00"),
    ];
    tab.post("/groups/web/members", &earlier).await.shows("this is a later one");

    let mut press = async |name: &str, action: &str| {
        let form = [("member", name), ("action", action), ("hook", "before_ready")];
        tab.post("/groups/web/members", &form).await
    };
    for (name, action) in [("web-0", "heartbeat"), ("web-0", "complete"), ("web-1", "complete")] {
        assert_eq!(press(name, action).await.location(), "/groups/web#members");
    }
    press("web-0", "abandon").await.shows("Not done: web-0 waits no longer");
    for (action, field, value) in [
        ("protect", "protected", true),
        ("unprotect", "protected", false),
        ("busy", "busy", true),
        ("idle", "busy", false),
        ("quarantine", "quarantined", true),
        ("return", "quarantined", false),
    ] {
        press("web-0", action).await.location();
        assert_eq!(app.get(&member(0)).await.ok()[field], value, "{action}");
    }
    provider.serves("web", 0..2).await;
    press("web-0", "shrink").await.location();
    provider.serves("web", [1]).await;
    press("web-1", "remove").await.location();
    assert_eq!(
        (app.size("web").await, app.get(&member(1)).await.ok()["state"].take()),
        (1, json!("draining"))
    );
}
