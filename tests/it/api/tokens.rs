//! The life of a token. `guards::roles` has what each may do.

use serde_json::{Value, json};

use crate::support::{Api, TestApp, assert_has, time};

#[tokio::test]
async fn a_token_is_confined_to_some_groups_and_cannot_tell_which_others_exist() {
    let app = TestApp::start().await;
    let within = |groups: &[&str]| json!({"name": "team", "role": "admin", "groups": groups});
    assert_eq!(app.post("/v1/tokens", within(&[])).await.faulty_fields(), ["groups"]);
    app.as_token(within(&["db"])).await.get("/v1/groups/missing").await.problem(403);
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
