//! A plan is a read, and an apply locks only what it changes.

use futures_util::future::join_all;
use serde_json::json;

use super::{alarm, group, policy, run, with};
use crate::{
    edits::lock_web,
    reconciler::provider::Provider,
    support::{TestApp, assert_has},
};

#[tokio::test]
async fn a_locked_group_holds_up_no_plan_and_no_apply_that_leaves_it_as_it_is() {
    let app = TestApp::start().await;
    let file = |web: u32, db: u32| {
        let web = with(group("web", 1, web), "policies", json!([policy("up", 1)]));
        let busy = with(alarm("busy", "web", "up"), "threshold", json!(db));
        json!({"owner": "me", "groups": [web, group("db", 1, db)], "alarms": [busy]})
    };
    run(&app, "apply -f -", file(5, 5)).await.gives(0, &[]);
    let _holder = lock_web(&app).await;

    run(&app, "plan -f - --prune", file(6, 6)).await.gives(2, &["3 to update"]);
    run(&app, "apply -f - --prune", file(5, 6)).await.gives(0, &["2 updated"]);
    run(&app, "apply -f -", file(6, 7))
        .await
        .gives(1, &["another transaction is holding the group"]);
    assert_has(&app.get("/v1/groups/db").await.ok(), json!({"max_size": 6}));
}

#[tokio::test]
async fn racing_manifests_take_effect_whole_though_each_changes_another_group() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let sized = |a, b| json!({"manifest": {"groups": [group("a", 0, a), group("b", 0, b)]}});
    for _ in 0..10 {
        app.post("/v1/apply", sized(1, 2)).await.ok();
        let racing = [app.post("/v1/apply", sized(1, 1)), replica.post("/v1/apply", sized(2, 2))];
        assert!(join_all(racing).await.iter().all(|reply| reply.status == 200));
        let groups = app.all("/v1/groups").await;
        assert_eq!(groups[0]["max_size"], groups[1]["max_size"]);
    }
}

#[tokio::test]
async fn a_viewer_may_plan_and_is_told_what_applying_needs() {
    let provider = Provider::start().await;
    let app = TestApp::start_with(|launch| launch.config(&provider.config(""))).await;
    let viewer = app.as_token(json!({"name": "eyes", "role": "viewer"})).await;
    let bare = json!({"groups": [group("web", 0, 2)]});
    let driven = |name| json!({"groups": [with(group("web", 0, 2), "driver", json!(name))]});

    run(&viewer, "plan -f -", &bare).await.gives(2, &["needs a token with the role operator.\n"]);
    let why = "the role admin, since it changes the driver, launch or load_balancers of web";
    run(&viewer, "plan -f -", driven("fleet")).await.gives(2, &[why]);
    let plan = run(&app, "plan -f - --json", driven("fleet")).await;
    assert_has(&plan.gives(2, &[]).json(), json!({"needs": {"role": "admin", "held": true}}));
    run(&viewer, "apply -f -", &bare).await.gives(1, &["the role operator"]);
    assert!(app.all("/v1/groups").await.is_empty());

    let confined = app.as_token(json!({"name": "ci", "role": "viewer", "groups": ["web"]})).await;
    let guess = run(&confined, "plan -f -", driven("other")).await;
    assert!(!guess.gives(1, &["the role admin"]).err.contains("fleet"), "{}", guess.err);
    let sender = app.as_token(json!({"name": "mouth", "role": "sender"})).await;
    run(&sender, "plan -f -", &bare).await.gives(1, &["the role viewer"]);
}
