//! Tokens: their roles, their reach and their life.

use reqwest::Method;
use serde_json::{Value, json};

use super::{ADJUST, EXECUTE, UP, WEB, add, column, empty_group, web, with};
use crate::support::{Api, Reply, TestApp, assert_has, time};

/// Every operation on the group `web`, in an order in which each can succeed.
fn group_operations(webhook: i64) -> Vec<(Method, String, Value)> {
    let (webhooks, webhook) = (format!("{UP}/webhooks"), format!("{UP}/webhooks/{webhook}"));
    let lists = ["members", "activities", "policies"].map(|list| format!("{WEB}/{list}"));
    let reads = lists.into_iter().chain([WEB.into(), UP.into(), webhooks.clone(), webhook.clone()]);
    let writes = [
        (Method::PUT, WEB.into(), empty_group()),
        (Method::PATCH, WEB.into(), json!({})),
        (Method::POST, ADJUST.into(), add(1)),
        (Method::POST, format!("{WEB}/policies"), with(add(1), json!({"name": "new"}))),
        (Method::PUT, UP.into(), add(2)),
        (Method::PATCH, UP.into(), json!({})),
        (Method::POST, EXECUTE.into(), json!({"dry_run": true})),
        (Method::POST, webhooks, json!({})),
        (Method::DELETE, webhook, json!({})),
        (Method::DELETE, UP.into(), json!({})),
        (Method::DELETE, WEB.into(), json!({})),
        (Method::POST, "/v1/groups".into(), with(empty_group(), json!({"name": "web"}))),
    ];
    reads.map(|path| (Method::GET, path, json!({}))).chain(writes).collect()
}

async fn check(api: &Api, allowed: bool, (method, path, body): (Method, String, Value)) {
    println!("{method} {path}");
    let reply = Reply::to(api.request(method, &path).json(&body)).await;
    if allowed {
        reply.ok()
    } else {
        reply.problem(403)
    };
}

#[tokio::test]
async fn each_role_may_do_its_part_and_no_more() {
    let app = TestApp::start().await;
    app.group("web", empty_group()).await;
    for (role, reads, operates, administers) in [
        ("sender", false, false, false),
        ("viewer", true, false, false),
        ("operator", true, true, false),
        ("admin", true, true, true),
    ] {
        let api = app.as_token(json!({"name": role, "role": role})).await;
        for operation in group_operations(app.policy("web", "up", add(1)).await.id) {
            check(&api, if operation.0 == Method::GET { reads } else { operates }, operation).await;
        }
        for path in ["/v1/groups", "/v1/activities", "/metrics"] {
            check(&api, reads, (Method::GET, path.into(), json!({}))).await;
        }
        for (method, path) in [
            (Method::POST, "/v1/tokens"),
            (Method::GET, "/v1/tokens"),
            (Method::GET, "/v1/tokens/1"),
            (Method::DELETE, "/v1/tokens/1"),
        ] {
            let body = json!({"name": "more", "role": "admin"});
            check(&api, administers, (method, path.into(), body)).await;
        }
    }
}

#[tokio::test]
async fn a_confined_token_neither_touches_nor_sees_other_groups() {
    let (app, hook) = web(json!({"desired_capacity": 1})).await;
    let api = app.as_token(json!({"name": "db", "role": "admin", "groups": ["db"]})).await;
    assert!(api.all("/v1/activities").await.is_empty());
    api.group("db", json!({"min_size": 1, "max_size": 2})).await;
    for operation in group_operations(hook.id) {
        check(&api, false, operation).await;
    }
    assert_eq!(column(&api.all("/v1/groups").await, "name"), json!(["db"]));
    assert_eq!(column(&api.all("/v1/activities").await, "group"), json!(["db"]));
    // Whether another group exists is not given away, and no wider token can be made.
    api.get("/v1/groups/missing").await.problem(403);
    api.post("/v1/tokens", json!({"name": "wide", "role": "admin"})).await.problem(403);

    let nowhere = json!({"name": "none", "role": "viewer", "groups": []});
    assert_eq!(app.post("/v1/tokens", nowhere).await.faulty_fields(), ["groups"]);
}

#[tokio::test]
async fn a_token_is_shown_once_notes_its_use_and_dies_on_every_replica() {
    let app = TestApp::start().await;
    let made = app.post("/v1/tokens", json!({"name": "ci", "role": "viewer"})).await.ok();
    let (secret, path) = (made["token"].as_str().unwrap(), format!("/v1/tokens/{}", made["id"]));
    let listed = Value::from(app.all("/v1/tokens").await);
    assert_has(&listed, json!([{"name": "ci", "role": "viewer", "last_used_at": null}]));
    assert!(!listed.to_string().contains(secret));
    let stored = format!(
        "SELECT count(*) FROM tokens t WHERE t::text || encode(secret_hash, 'escape') ~ '{secret}'"
    );
    assert_eq!(app.db.count(stored).await, 0);

    let replica = app.replica().await;
    let ci = Api::new(&replica.url, secret);
    ci.get("/v1/groups").await.ok();
    assert!(time(&app.get(&path).await.ok()["last_used_at"]) > time(&made["created_at"]));

    assert_eq!(app.delete(&path).await.status, 204);
    ci.get("/v1/groups").await.problem(401);
    app.delete(&path).await.problem(404);
}

#[tokio::test]
async fn a_token_expires() {
    let app = TestApp::start().await;
    let until = |time: &str| json!({"name": "ci", "role": "viewer", "expires_at": time});
    for time in ["2001-01-01T00:00:00Z", "tomorrow", "9999-12-31T23:59:60Z"] {
        assert_eq!(app.post("/v1/tokens", until(time)).await.faulty_fields(), ["expires_at"]);
    }
    let ci = app.as_token(until("2999-01-01T02:00:00+02:00")).await;
    assert_eq!(app.all("/v1/tokens").await[0]["expires_at"], "2999-01-01T00:00:00Z");
    ci.get("/v1/groups").await.ok();
    app.db.execute("UPDATE tokens SET expires_at = now()").await;
    ci.get("/v1/groups").await.problem(401);
}
