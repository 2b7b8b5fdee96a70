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

use super::codes;
use crate::{
    drivers::server::Server,
    support::{TestApp, pki::Pki},
};

/// Answers a query with one series for each of its words.
async fn answer(headers: HeaderMap, RawQuery(query): RawQuery) -> (StatusCode, Json<Value>) {
    let query = query.unwrap();
    let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    assert_eq!(headers["authorization"], "Basic bWU6aHVudGVyMg==");
    assert_eq!(headers["x-scope-orgid"], "team");
    let values = match query["query"].as_str() {
        "slow" => std::future::pending().await,
        "broken" => return (StatusCode::BAD_REQUEST, Json(json!({"error": "no hunter2 here"}))),
        "empty" => "",
        values => values,
    };
    let result =
        values.split_whitespace().map(|it| json!({"value": [1.5, it]})).collect::<Vec<_>>();
    (StatusCode::OK, Json(json!({"data": {"resultType": "vector", "result": result}})))
}

#[tokio::test]
async fn only_one_finite_value_is_data_and_a_slow_query_delays_no_other() {
    let pki = Pki::new();
    let source =
        Server::start_tls(Router::new().route("/prom/api/v1/query", get(answer)), &pki).await;
    let config = format!(
        "[sources.prom]\nurl = 'https://{}/prom'\nusername = 'me'\npassword = 'hunter2'\n\
         tenant = 'team'\ntimeout = 3\n{}",
        source.address,
        pki.key("ca_file", "ca.pem"),
    );
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    let cases = [
        ("slow", "no answer came within 3s"),
        ("broken", "HTTP 400 Bad Request: no [redacted] here"),
        ("1 2", "it gives 2 series, and must give one"),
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
