//! Webhooks: who may post, what is read, and what counts once across replicas and restarts.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{batch, change, event, firing, resolved, steps};
use crate::{
    senders::Payload,
    support::{Api, Hook, Reply, TestApp, eventually, eventually_eq},
};

/// A new empty group, and a webhook that adds one member with no cooldown.
async fn hook(api: &Api, group: &str, more: Value) -> Hook {
    api.group(group, json!({"min_size": 0, "max_size": 100})).await;
    api.policy(group, "up", change(1, more)).await
}

async fn deliver(api: &Api, hook: &Hook, payload: &Payload) -> Value {
    let request = api.to_hook(hook).headers(payload.headers.clone());
    Reply::to(request.body(payload.body.to_string())).await.ok()
}

#[tokio::test]
async fn every_payload_gives_its_expected_decision() {
    let app = TestApp::start().await;
    for payload in Payload::all() {
        let (name, expect) = (&payload.name, &payload.expect);
        let decision = deliver(&app, &hook(&app, name, json!({})).await, &payload).await;
        let fires = expect["state"] == "alarm";
        let reason = if fires { &json!("adjusted") } else { &expect["ignored"] };
        assert_eq!(&decision["reason"], reason, "{name}");
        for field in ["value", "threshold"] {
            assert_eq!(decision[field].as_f64(), expect[field].as_f64(), "{name}: {field}");
        }
        assert_eq!(app.size(name).await, u64::from(fires), "{name}");
        assert_eq!(app.history(name).await[0]["id"], decision["activity_id"], "{name}");
    }
}

#[tokio::test]
async fn every_senders_retries_count_once_across_replicas_and_a_crash() {
    let mut app = TestApp::start().await;
    let replica = app.replica().await;
    let mut sent = Vec::new();
    for payload in Payload::all().into_iter().filter(|it| it.expect["state"] == "alarm") {
        let hook = hook(&app, &payload.name, json!({"duplicate_window": "1h"})).await;
        let copies = [&app.api, &replica.api].repeat(3);
        join_all(copies.into_iter().map(|api| deliver(api, &hook, &payload))).await;
        sent.push((payload, hook));
    }
    app.server.crash_and_restart().await;
    for (payload, hook) in sent {
        assert_eq!(deliver(&app, &hook, &payload).await["reason"], "duplicate", "{}", payload.name);
        assert_eq!(app.size(&payload.name).await, 1, "{}", payload.name);
    }
}

#[tokio::test]
async fn late_and_copied_alerts_are_known_by_another_replica_after_a_crash() {
    let mut app = TestApp::start().await;
    let replica = app.replica().await;
    let hook = hook(&app, "web", json!({"duplicate_window": "1h"})).await;
    for body in [batch([firing("a", 90, 0), resolved("b", 0, 10)]), event("ok", 10)] {
        app.alarm(&hook, body).await;
    }
    app.server.crash_and_restart().await;
    for api in [&app.api, &replica.api] {
        assert_eq!(api.alarm(&hook, batch([firing("a", 91, 3)])).await["reason"], "duplicate");
        assert_eq!(api.alarm(&hook, batch([firing("b", 90, 3)])).await["reason"], "stale");
        assert_eq!(api.alarm(&hook, event("alarm", 9)).await["reason"], "stale");
    }
    assert_eq!(replica.alarm(&hook, batch([firing("b", 90, 11)])).await["to"], 2);
    assert_eq!(app.alarm(&hook, event("alarm", 11)).await["to"], 3);
}

#[tokio::test]
async fn a_repeat_after_the_window_counts() {
    let app = TestApp::start().await;
    let hook = hook(&app, "web", json!({"duplicate_window": 1})).await;
    let payload = Payload::load("alertmanager-firing");
    let first = deliver(&app, &hook, &payload).await;
    let second = eventually(async || {
        let decision = deliver(&app, &hook, &payload).await;
        if decision["reason"] == "duplicate" { Err(decision) } else { Ok(decision) }
    })
    .await;
    assert_eq!(second["to"], 2);
    assert!((super::instant(&second["at"]) - super::instant(&first["at"])).num_seconds() >= 1);
}

#[tokio::test]
async fn records_of_deliveries_last_a_day_and_then_go() {
    // A short retention makes pruning run every second.
    let app = TestApp::start_with(|it| it.env("TIDEGATE_HISTORY_RETENTION", "1s")).await;
    let hook = hook(&app, "web", json!({"duplicate_window": 1})).await;
    let (kept, gone) = (json!({"event_id": "kept"}), json!({"event_id": "gone"}));
    app.alarm(&hook, gone.clone()).await;
    app.db.execute("UPDATE receipts SET at = at - interval '2 hours'").await;
    for body in [kept.clone(), event("ok", 10), batch([firing("a", 90, 0)])] {
        app.alarm(&hook, body).await;
    }
    app.db.execute("UPDATE receipts SET at = at - interval '24 hours'").await;

    for table in ["receipts", "known_alarms"] {
        eventually_eq(1, async || app.db.count(format!("SELECT count(*) FROM {table}")).await)
            .await;
    }
    assert_eq!(app.alarm(&hook, kept).await["reason"], "duplicate");
    assert_eq!(app.alarm(&hook, event("alarm", 9)).await["reason"], "stale");
    assert_eq!(app.alarm(&hook, gone).await["reason"], "adjusted");
}

#[tokio::test]
async fn a_percentage_is_no_value_and_the_refusal_says_how_to_mend_it() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let hook = app.policy("web", "cpu", steps(json!({}))).await;
    let alert = json!({"status": "firing", "annotations": {"value": "85%"}});
    let decision = app.alarm(&hook, batch([alert])).await;
    assert_eq!(decision["reason"], "no_value");
    assert!(decision["message"].as_str().unwrap().contains("with no %"), "{decision}");
}

#[tokio::test]
async fn an_unknown_body_scales_nothing_and_is_noted_on_its_webhook() {
    let app = TestApp::start().await;
    let hook = hook(&app, "web", json!({})).await;
    let problem = Reply::to(app.to_hook(&hook).body(r#"{"text": "clear"}"#)).await.problem(422);
    assert!(problem["detail"].as_str().unwrap().contains("alertmanager, grafana"), "{problem}");
    let webhook = app.get(&format!("/v1/groups/web/policies/up/webhooks/{}", hook.id)).await.ok();
    assert_eq!(webhook["last_error"], problem["detail"]);
    assert_eq!(app.size("web").await, 0);
}

#[tokio::test]
async fn a_webhooks_token_works_in_the_url_as_bearer_and_as_basic_until_it_is_revoked() {
    let app = TestApp::start().await;
    let hook = hook(&app, "web", json!({})).await;
    let bare = || app.anonymous(Method::POST, "/v1/hooks");
    let ways = || {
        let token = &hook.token;
        [app.to_hook(&hook), bare().bearer_auth(token), bare().basic_auth("any", Some(token))]
    };
    for request in ways() {
        assert_eq!(Reply::to(request).await.ok()["reason"], "adjusted");
    }

    let challenged = async |request| {
        let reply = Reply::to(request).await;
        assert_eq!(reply.headers["www-authenticate"], r#"Basic realm="tidegate""#);
        reply.problem(401);
    };
    let alerts = || app.anonymous(Method::POST, "/v1/alerts");
    for request in [
        bare(),
        bare().bearer_auth(app.token()),
        bare().basic_auth(&hook.token, None::<&str>),
        bare().header("authorization", "Basic !"),
        alerts(),
        alerts().bearer_auth(&hook.token),
    ] {
        challenged(request).await;
    }
    app.delete(&format!("/v1/groups/web/policies/up/webhooks/{}", hook.id)).await.ok();
    for request in ways() {
        challenged(request).await;
    }
    assert_eq!(app.size("web").await, 3);
}
