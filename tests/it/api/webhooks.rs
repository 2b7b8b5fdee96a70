//! Secret URLs that fire a policy.

use reqwest::Method;
use serde_json::{Value, json};

use super::{WEB, add, column, empty_group, web};
use crate::support::{Reply, TestApp, assert_has, time};

const WEBHOOKS: &str = "/v1/groups/web/policies/up/webhooks";

#[tokio::test]
async fn the_secret_is_shown_once_and_stored_nowhere() {
    let (app, _) = web(json!({})).await;
    let made = Reply::to(app.request(Method::POST, WEBHOOKS)).await;
    assert_eq!((made.status, made.headers["cache-control"].to_str().unwrap()), (201, "no-store"));
    let token = made.body["token"].as_str().unwrap();
    assert_eq!(made.body["url"], format!("{}/v1/hooks/{token}", app.url));

    let read = app.get(made.headers["location"].to_str().unwrap()).await.ok();
    let listed = app.all(&format!("{WEBHOOKS}?limit=1")).await;
    assert_eq!(listed[1], read);
    assert!(!read.to_string().contains(token));
    let stored = format!(
        "SELECT count(*) FROM webhooks w WHERE w::text || encode(secret_hash, 'escape') ~ '{token}'"
    );
    assert_eq!(app.db.count(stored).await, 0);
}

#[tokio::test]
async fn the_secret_may_be_in_the_path_or_a_header_and_the_body_may_be_empty() {
    let (app, hook) = web(json!({})).await;
    let bare = || app.anonymous(Method::POST, "/v1/hooks");
    let requests = [
        app.to_hook(&hook),
        app.to_hook(&hook).body("{}"),
        bare().bearer_auth(&hook.token).body(r#"{"state": "alarm"}"#),
        bare().basic_auth("anybody", Some(&hook.token)),
    ];
    for (request, size) in requests.into_iter().zip(1..) {
        assert_eq!(Reply::to(request).await.ok()["to"], size);
    }
    Reply::to(bare()).await.problem(401);
    Reply::to(bare().bearer_auth(app.token())).await.problem(401);
    Reply::to(app.anonymous(Method::GET, "/v1/groups").bearer_auth(&hook.token)).await.problem(401);
    // A chat program that previews a pasted URL must not scale anything.
    app.get(&format!("/v1/hooks/{}", hook.token)).await.problem(405);
    assert_eq!(app.size("web").await, 4);
}

#[tokio::test]
async fn only_the_state_alarm_scales() {
    let (app, hook) = web(json!({})).await;
    for (state, reason) in [("ok", "resolved"), ("INSUFFICIENT_DATA", "no_data")] {
        let decision = app.alarm(&hook, json!({"state": state})).await;
        assert_has(&decision, json!({"outcome": "ignored", "reason": reason, "to": 0}));
    }
    assert_eq!(column(&app.history("web").await, "reason"), json!(["resolved", "no_data"]));
}

#[tokio::test]
async fn a_revoked_webhook_stops_on_every_replica_and_spares_the_others() {
    let (app, old) = web(json!({})).await;
    let (replica, new) = (app.replica().await, app.policy("web", "up", add(1)).await);
    replica.alarm(&old, json!({})).await;
    app.policy("web", "other", add(1)).await;
    app.delete(&format!("/v1/groups/web/policies/other/webhooks/{}", old.id)).await.problem(404);

    assert_eq!(app.delete(&format!("{WEBHOOKS}/{}", old.id)).await.status, 204);
    Reply::to(replica.to_hook(&old)).await.problem(401);
    assert_eq!(replica.alarm(&new, json!({})).await["to"], 2);
}

#[tokio::test]
async fn a_webhook_shows_when_it_last_heard_and_why_it_rejected_that() {
    let (app, hook) = web(json!({})).await;
    let read = async || app.get(&format!("{WEBHOOKS}/{}", hook.id)).await.ok();
    assert_has(&read().await, json!({"last_received_at": null, "last_error": null}));

    for (body, status, words) in [("{", 400, "not JSON"), (r#"{"va\u0000lue": 1}"#, 422, "value")] {
        Reply::to(app.to_hook(&hook).body(body)).await.problem(status);
        assert!(read().await["last_error"].as_str().unwrap().contains(words));
    }
    let decision = app.alarm(&hook, json!({})).await;
    let webhook = read().await;
    assert_has(&webhook, json!({"last_error": null}));
    assert!(time(&webhook["last_received_at"]) >= time(&decision["at"]));
    assert_eq!(decision["from"], 0);

    let ignored = Value::from(app.all(&format!("{WEB}/activities?outcome=ignored")).await);
    let counts = ignored.as_array().unwrap().iter().map(|row| row["count"].as_i64().unwrap());
    assert_eq!(counts.sum::<i64>(), 2);
    assert_has(&ignored[0], json!({"reason": "unreadable", "policy": "up", "from": 0, "to": 0}));
    assert!(ignored[0]["message"].as_str().unwrap().contains("va lue"), "{ignored}");
}

#[tokio::test]
async fn the_url_comes_from_the_public_url_or_else_from_the_request() {
    let app = TestApp::start().await;
    app.group("web", empty_group()).await;
    app.policy("web", "up", add(1)).await;
    let public = app.launch.clone().env("TIDEGATE_PUBLIC_URL", "https://ops.example/scale/");
    let public = public.start().await;
    for (server, base) in
        [(&app.api, "https://proxy.example"), (&public, "https://ops.example/scale")]
    {
        let request = server.request(Method::POST, WEBHOOKS).header("host", "proxy.example");
        let made = Reply::to(request.header("x-forwarded-proto", "https")).await.ok();
        assert_eq!(made["url"], format!("{base}/v1/hooks/{}", made["token"].as_str().unwrap()));
    }
}
