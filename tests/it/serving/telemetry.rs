//! Metrics and logs.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use super::run;
use crate::{
    api::{EXECUTE, WEB, add, empty_group, web},
    support::{ADMIN_TOKEN, Api, Launch, Reply, TestApp, assert_has},
};

async fn samples(api: &Api) -> Vec<(String, String)> {
    let text = api.get("/metrics").await.ok();
    let lines = text.as_str().unwrap().lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.rsplit_once(' ')).map(|(a, b)| (a.into(), b.into())).collect()
}

#[tokio::test]
async fn decisions_are_counted_and_dry_runs_are_not() {
    let (app, hook) = web(json!({"cooldown": "1h"})).await;
    app.post(EXECUTE, json!({"dry_run": true})).await.ok();
    for _ in 0..3 {
        app.alarm(&hook, json!({})).await;
    }
    let samples = samples(&app).await;
    for (outcome, reason, count) in
        [("applied", "adjusted", "1"), ("refused", "group_cooldown", "2")]
    {
        let series =
            format!("tidegate_decisions_total{{outcome=\"{outcome}\",reason=\"{reason}\"}}");
        assert!(samples.contains(&(series, count.into())), "{samples:?}");
    }
}

#[tokio::test]
async fn no_caller_can_make_up_a_label() {
    let app = TestApp::start().await;
    let name = "made-up";
    app.group(name, empty_group()).await;
    let hook = app.policy(name, name, add(1)).await;
    app.alarm(&hook, json!({})).await;
    for path in [format!("/{name}"), format!("/docs/{name}"), format!("/v1/hooks/{name}")] {
        for method in [Method::GET, Method::POST, name.parse().unwrap()] {
            Reply::to(app.request(method, &path)).await;
        }
    }
    let series: BTreeSet<_> = samples(&app).await.into_iter().map(|(series, _)| series).collect();
    assert!(series.iter().any(|it| it.contains("route=\"/v1/hooks/{token}\"")), "{series:?}");
    assert!(!series.iter().any(|it| it.contains(name) || it.contains(&hook.token)), "{series:?}");
}

#[tokio::test]
async fn each_request_is_a_json_line_with_the_id_that_its_answer_has() {
    let (app, _) = web(json!({})).await;
    for (given, kept) in [("from-proxy.1", true), ("\"},{ x", false), ("", false)] {
        let reply = Reply::to(app.request(Method::GET, WEB).header("x-request-id", given)).await;
        let id = reply.headers["x-request-id"].to_str().unwrap();
        assert_eq!(id == given, kept);

        let log = app.log();
        let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let lines: Value = lines.filter(|line| line["span"]["request_id"] == id).collect();
        assert_has(&lines, json!([{"level": "INFO", "method": "GET", "path": WEB, "status": 200}]));
    }
}

#[tokio::test]
async fn changes_and_unrouted_alerts_are_logged_and_refusals_are_not() {
    let (app, hook) = web(json!({"cooldown": "1h"})).await;
    let applied = app.alarm(&hook, json!({})).await;
    app.alarm(&hook, json!({})).await;
    app.post("/v1/alerts", json!({"alerts": [{"status": "firing", "labels": {}}]})).await.ok();
    let log = app.log();
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let expected = json!([
        {"level": "INFO", "group": "web", "reason": "adjusted", "message": applied["message"]},
        {"level": "WARN", "reason": "unrouted", "actor": "token:admin"},
    ]);
    assert_has(&lines.filter(|line| line["reason"].is_string()).collect(), expected);
}

#[tokio::test]
async fn no_secret_is_logged_at_any_level() {
    let app = TestApp::start_with(|launch| launch.env("TIDEGATE_LOG", "trace")).await;
    let operator = app.as_token(json!({"name": "ci", "role": "operator"})).await;
    operator.group("web", empty_group()).await;
    let hook = operator.policy("web", "up", add(1)).await;
    let secret = hook.token.as_str();
    for request in [
        app.to_hook(&hook),
        app.to_hook(&hook).body("not JSON"),
        app.anonymous(Method::POST, "/v1/hooks").bearer_auth(secret),
        app.anonymous(Method::GET, &format!("/v1/hooks/{secret}")),
        app.anonymous(Method::POST, &format!("/v1/hooks/{secret}/")),
        app.anonymous(Method::POST, &format!("/v1/hook/{secret}")),
        app.anonymous(Method::GET, &format!("/v1/groups?token={}", operator.token())),
        app.request(Method::DELETE, &format!("/v1/tokens/{}", operator.token())),
        app.request(Method::DELETE, &format!("{WEB}/policies/up/webhooks/{secret}")),
    ] {
        Reply::to(request).await;
    }
    let said = app.log() + &app.printed();
    assert!(said.contains("/v1/hooks/{token}"));
    for secret in [secret, operator.token(), ADMIN_TOKEN] {
        let leaks: Vec<_> = said.lines().filter(|line| line.contains(secret)).collect();
        assert!(leaks.is_empty(), "{leaks:?}");
    }
}

#[tokio::test]
async fn a_database_url_with_an_unknown_parameter_does_not_have_its_value_logged() {
    let app = TestApp::start().await;
    let joint = if app.db.url.contains('?') { '&' } else { '?' };
    let launch = Launch::on(&format!("{}{joint}sslpassword=hunter2", app.db.url));
    // The address is taken, so the server ends once it has read its settings.
    let output = run(&launch.env("TIDEGATE_LISTEN", super::address(&app)), "serve").await;
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains("sslpassword") && !said.contains("hunter2"), "{said}");
}
