//! Queries on a source that the test serves itself. `interop` has real Prometheus.

use std::collections::HashMap;

use axum::{
    Json, Router,
    extract::RawQuery,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use serde_json::{Value, json};
use tidegate::config::ConfigFile;

use super::{change, codes, with};
use crate::{
    drivers::server::Server,
    support::{TestApp, pki::Pki},
};

/// Answers a query with one series for each of its words. JSON after a `#` is added to the reply.
async fn answer(headers: HeaderMap, RawQuery(query): RawQuery) -> (StatusCode, Json<Value>) {
    let query = query.unwrap();
    let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    assert_eq!(headers["authorization"], "Basic bWU6aHVudGVyMg==");
    assert_eq!(headers["x-scope-orgid"], "team");
    let whole = query["partial_response"] == "false" && query["deny_partial_response"] == "1";
    let (text, more) = query["query"].split_once('#').unwrap_or((&query["query"], "{}"));
    let more: Value = serde_json::from_str(more).unwrap();
    if let Some(status) = more["unless_partial"].as_u64().filter(|_| whole) {
        let status = StatusCode::from_u16(status.try_into().unwrap()).unwrap();
        return (status, Json(json!({"error": "a store is down"})));
    }
    let values = match text {
        "slow" => std::future::pending().await,
        "broken" => return (StatusCode::BAD_REQUEST, Json(json!({"error": "no hunter2 here"}))),
        "empty" => "",
        values => values,
    };
    let result =
        values.split_whitespace().map(|it| json!({"value": [1.5, it]})).collect::<Vec<_>>();
    (StatusCode::OK, Json(with(json!({"data": {"resultType": "vector", "result": result}}), &more)))
}

async fn serve(pki: &Pki) -> (Server, TestApp) {
    let source =
        Server::start_tls(Router::new().route("/prom/api/v1/query", get(answer)), pki).await;
    let config = format!(
        "[sources.prom]\nurl = 'https://{}/prom'\nusername = 'me'\npassword = 'hunter2'\n\
         tenant = 'team'\ntimeout = 3\n{}",
        source.address,
        pki.key("ca_file", "ca.pem"),
    );
    (source, TestApp::start_with(|launch| launch.config(&config)).await)
}

#[tokio::test]
async fn only_one_finite_value_is_data_and_a_slow_query_delays_no_other() {
    let pki = Pki::new();
    let (_source, app) = serve(&pki).await;
    let cases = [
        ("slow", "no answer came within 3s"),
        ("broken", "HTTP 400 Bad Request: no [redacted] here"),
        ("1 2", "it gives 2 series, and must give one"),
        (r#"empty#{"isPartial": true}"#, "its answer was partial, and had no value"),
        (r#"empty#{"unless_partial": 503}"#, "a store is down"),
        (r#"1#{"unless_partial": 429}"#, "a store is down"),
        ("empty", ""),
        ("NaN", ""),
        ("+Inf", ""),
    ];
    let alarm = |query| {
        let metric = json!({"source": "prom", "query": query});
        json!({"metric": metric, "period": 1, "comparison": "<", "threshold": 5})
    };
    for (number, (query, _)) in cases.iter().enumerate() {
        app.put(&format!("/v1/alarms/a{number}"), alarm(*query)).await.ok();
    }
    app.put("/v1/alarms/zero", alarm("0")).await.ok();
    app.wait_for("/v1/alarms/zero", |alarm| alarm["state"] == "alarm").await;

    for (number, (_, error)) in cases.into_iter().enumerate() {
        let says = |alarm: &Value| alarm["state_reason"].as_str().unwrap().contains(error);
        let alarm = app.wait_for(&format!("/v1/alarms/a{number}"), says).await;
        assert_eq!(alarm["state"], "insufficient_data");
        assert_eq!(codes(&alarm), (!error.is_empty()).then_some("metric_error").as_slice());
    }
    app.patch("/v1/alarms/a1", json!({"metric": {"source": "prom", "query": "7"}})).await.ok();
    let mended = app.wait_for("/v1/alarms/a1", |alarm| alarm["state"] == "ok").await;
    assert_eq!(codes(&mended), [""; 0]);
}

#[tokio::test]
async fn a_partial_answer_raises_a_size_and_never_lowers_one() {
    let pki = Pki::new();
    let (_source, app) = serve(&pki).await;
    let cases = [
        (json!({"isPartial": true}), Some("isPartial")),
        (json!({"warnings": ["PromQL info: x", "no hunter2 store"]}), Some("no [redacted] store")),
        (json!({"unless_partial": 422}), Some("a store is down")),
        (json!({"unless_partial": 503}), Some("a store is down")),
        (json!({"warnings": ["PromQL info: x", "PromQL warning: y"], "infos": ["z"]}), None),
        (json!({"isPartial": false, "warnings": null}), None),
    ];
    for (number, (more, _)) in cases.iter().enumerate() {
        for (way, sum) in [("in", 40), ("out", 800)] {
            let group = format!("{way}{number}");
            app.group(&group, json!({"min_size": 1, "max_size": 50, "desired_capacity": 10})).await;
            let target = json!({
                "target_value": 40, "per_member": false, "period": 1, "scale_in_after": 0,
                "metric": {"source": "prom", "query": format!("{sum}#{more}")},
            });
            app.policy(&group, "sum", target).await;
        }
    }
    for (number, (_, why)) in cases.into_iter().enumerate() {
        app.wait_for(&format!("/v1/groups/out{number}"), |it| it["desired_capacity"] == 20).await;
        let group = format!("in{number}");
        let Some(why) = why else {
            app.wait_for(&format!("/v1/groups/{group}"), |it| it["desired_capacity"] == 1).await;
            continue;
        };
        wait_for_refusal(&app, &group).await;
        let policy = app.get(&format!("/v1/groups/{group}/policies/sum")).await.ok();
        assert_eq!(codes(&policy), ["incomplete_data"]);
        assert!(policy["warnings"][0]["message"].as_str().unwrap().contains(why), "{policy}");
    }
}

#[tokio::test]
async fn a_query_that_fails_is_not_taken_for_one_that_found_nothing() {
    let pki = Pki::new();
    let (_source, app) = serve(&pki).await;
    for query in ["broken", "empty"] {
        app.group(query, json!({"min_size": 9, "max_size": 10, "desired_capacity": 10})).await;
        app.policy(query, "down", change(-1)).await;
        let alarm = json!({
            "metric": {"source": "prom", "query": query}, "period": 2, "comparison": "<",
            "threshold": 5, "treat_missing_data": "breaching",
            "actions": [{"group": query, "policy": "down"}],
        });
        app.put(&format!("/v1/alarms/{query}"), alarm).await.ok();
    }
    app.wait_for("/v1/groups/empty", |it| it["desired_capacity"] == 9).await;
    wait_for_refusal(&app, "broken").await;
    assert!(codes(&app.get("/v1/alarms/broken").await.ok()).contains(&"incomplete_data"));
}

async fn wait_for_refusal(app: &TestApp, group: &str) {
    let refused = |page: &Value| page["items"][0]["reason"] == "incomplete_data";
    app.wait_for(&format!("/v1/groups/{group}/activities"), refused).await;
    assert_eq!(app.size(group).await, 10);
}

#[test]
fn a_faulty_source_names_its_key() {
    for (keys, fault) in [
        ("", "url: is required"),
        ("url = 'http://127.0.0.1'\nusername = 'me'", "password: is required with username"),
        ("url = 'http://127.0.0.1'\ntimout = 3", "did you mean \"timeout\"?"),
    ] {
        let error = ConfigFile::parse(&format!("[sources.prom]\n{keys}")).unwrap_err().to_string();
        assert!(error.starts_with("sources.prom") && error.contains(fault), "{error}");
    }
}
