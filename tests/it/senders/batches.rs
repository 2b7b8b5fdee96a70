//! Alertmanager and Grafana.

use axum::http::HeaderMap;
use serde_json::{Value, json};
use tidegate::{
    domain::alerting::{
        notification::{Alert, AlertState, Route, Timing},
        webhook::Format,
    },
    senders::{self, read_batch},
};

use super::{Payload, alarm, ignored, only, rows, summary};

fn annotated(annotations: Value) -> Value {
    Payload::load("alertmanager-firing").with("/alerts/0/annotations", annotations).reading()
}

fn mend(alert: &Alert) -> Option<&'static str> {
    let AlertState::Firing(reading) = alert.state else { panic!("not firing: {alert:?}") };
    reading.hint
}

#[test]
fn a_batch_keeps_its_order_routes_and_spans() {
    let payload =
        Payload::load("alertmanager-mixed").with("/alerts/1/labels/scaling_policy", "cpu");
    let batch = read_batch(&payload.body.to_string()).unwrap();
    assert_eq!(batch.key, None);
    let [resolved, firing] = batch.alerts.try_into().unwrap();
    assert_eq!(resolved.state, AlertState::Resolved);
    assert_eq!(resolved.route, Route { group: Some("web".into()), policy: None });
    assert_eq!(firing.route, Route { group: Some("web".into()), policy: Some("cpu".into()) });
    assert_eq!(firing.fingerprint.as_str(), "5ed6a19c4d144f2b");

    let span = |starts_at: &str, ends_at: &str| Timing::Span {
        starts_at: starts_at.parse().ok(),
        ends_at: ends_at.parse().ok(),
    };
    assert_eq!(resolved.timing, span("2026-12-25T10:01:03.749Z", "2026-12-25T10:03:01.749Z"));
    assert_eq!(firing.timing, span("2026-12-25T10:02:37.749Z", "never"));
}

#[test]
fn only_batches_are_routed() {
    for payload in Payload::all() {
        let is_batch = payload.body.get("alerts").is_some();
        assert_eq!(read_batch(&payload.body.to_string()).is_ok(), is_batch, "{}", payload.name);
    }
    for body in ["", "{}", "[]", r#"{"alerts": []}"#] {
        assert!(read_batch(body).unwrap_err().to_string().contains("alerts"));
    }
}

#[test]
fn odd_alerts_neither_fire_by_mistake_nor_fail_the_rest() {
    let body = json!({"status": "firing", "alerts": [
        null,
        ["firing"],
        {},
        {"status": "suppressed"},
        {"status": "firing", "labels": {"scaling_group": 7, "scaling_policy": {}},
         "annotations": [], "startsAt": "yesterday", "endsAt": 0, "fingerprint": false},
        {"status": "firing", "annotations": {"value": 3, "threshold": {}}},
    ]});
    let alerts = read_batch(&body.to_string()).unwrap().alerts;
    let mut expected = vec![ignored("no_data"); 4];
    expected.extend([alarm(None, None), alarm(3.0, None)]);
    assert_eq!(alerts.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(alerts[4].route, Route { group: Some("7".into()), policy: None });
    assert_eq!(alerts[4].timing, Timing::Span { starts_at: None, ends_at: None });
    assert!(mend(&alerts[4]).unwrap().contains("{{ $value }}"));
}

#[test]
fn labels_stand_in_for_a_missing_fingerprint() {
    let fingerprint = |labels: &str| {
        only(read_batch(&format!(r#"{{"alerts": [{{"labels": {labels}}}]}}"#)).unwrap()).fingerprint
    };
    let first = fingerprint(r#"{"a": "1", "b": "2"}"#);
    assert_eq!(first, fingerprint(r#"{"b": "2", "a": "1"}"#));
    assert_ne!(first, fingerprint(r#"{"a": "2", "b": "1"}"#));
}

#[test]
fn a_batch_holds_up_to_ten_thousand_alerts() {
    let batch = |count| read_batch(&json!({"alerts": vec![json!({}); count]}).to_string());
    assert_eq!(batch(10_000).unwrap().alerts.len(), 10_000);
    let fault = batch(10_001).unwrap_err().to_string();
    assert!(fault.starts_with("alerts: lists 10001 alerts, and at most 10000"), "{fault}");
}

#[test]
fn annotations_are_read_as_documented() {
    let table = rows("docs/senders/alertmanager.md");
    assert_eq!(table.len(), 10);
    for (text, number) in table {
        assert_eq!(annotated(json!({"value": text})), alarm(number.parse().ok(), None), "{text}");
    }
}

#[test]
fn humanized_numbers_are_exact_or_no_value() {
    let readable = [
        ("1.5k", 1500.0),
        ("-1.1k", -1100.0),
        ("2E", 2e18),
        ("2E3", 2000.0),
        ("8.2u", 8.2e-6),
        ("1.2Ki", 1228.8),
        ("2Gi", 2_147_483_648.0),
        (" 0\n", 0.0),
    ];
    for (text, number) in readable {
        assert_eq!(annotated(json!({"value": text, "threshold": text})), alarm(number, number));
    }
    let unreadable = [
        "",
        "k",
        "%",
        "-",
        "1K",
        "5 m",
        "5MB",
        "1m 30s",
        "1.2.3k",
        "0.07%",
        "85.1234%",
        "NaN%",
        "<no value>",
    ];
    for text in unreadable {
        assert_eq!(annotated(json!({"value": text})), alarm(None, None), "{text}");
    }
    assert_eq!(annotated(json!({"value": "85%", "threshold": "0.7"})), alarm(None, 0.7));
    assert_eq!(annotated(json!({"value": "85", "threshold": "70%"})), alarm(85.0, None));
}

#[test]
fn grafana_has_a_value_only_when_its_queries_leave_no_doubt() {
    let cases = [
        (json!({"A": 91.5, "B": 91.5, "C": 1}), Some(91.5)),
        (json!({"B": 1, "C": 1}), Some(1.0)),
        (json!({"B": 0, "C": 1}), Some(0.0)),
        (json!({"B0": 91.5}), Some(91.5)),
        (json!({"A": 3, "B": 91.5, "C": 1, "D": 91.5}), None),
        (json!({"A": null, "B": 91.5, "C": 1}), None),
        (json!({"B": -1, "C": -1}), None),
        (json!({"C": 1}), None),
        (json!({"C": 0}), None),
        (json!(null), None),
    ];
    for (values, value) in cases {
        let alert =
            Payload::load("grafana-firing").with("/alerts/0/values", values.clone()).alert();
        assert_eq!(summary(&alert), alarm(value, 80.0), "{values}");
        assert_eq!(mend(&alert).is_some_and(|it| it.contains("value_from")), value.is_none());
    }
}

#[test]
fn grafanas_value_comes_from_the_most_explicit_setting() {
    let value = |annotations: Value, value_from| {
        let payload = Payload::load("grafana-firing")
            .with("/alerts/0/values", json!({"A": 10, "B": 20, "C": 1}))
            .with("/alerts/0/annotations", annotations);
        let body = payload.body.to_string();
        let alert =
            only(senders::read(&body, &HeaderMap::new(), Format::Auto, value_from).unwrap());
        assert_eq!(mend(&alert).is_some(), summary(&alert)["value"].is_null());
        summary(&alert)["value"].clone()
    };
    assert_eq!(value(json!({"value_from": "B", "value": "30"}), Some("A")), 10);
    assert_eq!(value(json!({"value_from": "B", "value": "30"}), None), 20);
    assert_eq!(value(json!({"value": "30"}), None), 30);
    assert_eq!(value(json!({"value": "30"}), Some("Z")), Value::Null);
}

#[test]
fn grafanas_failed_queries_never_fire_even_through_alertmanager() {
    for name in ["grafana-firing", "alertmanager-firing"] {
        let payload = Payload::load(name);
        let failed = payload.clone().with("/alerts/0/labels/alertname", "DatasourceError");
        assert_eq!(failed.reading(), ignored("no_data"));
        for reason in ["Error", "NoData, KeepLast"] {
            let kept = payload.clone().with("/alerts/0/annotations/grafana_state_reason", reason);
            assert_eq!(kept.reading(), ignored("no_data"));
            assert_eq!(kept.with("/alerts/0/status", "resolved").reading(), ignored("resolved"));
        }
    }
}

#[test]
fn a_prometheus_rule_may_be_called_test_alert() {
    let rule = Payload::load("alertmanager-firing").with("/alerts/0/labels/alertname", "TestAlert");
    assert_eq!(rule.reading(), alarm(85.14, 80.0));
    assert_eq!(rule.with("/alerts/0/labels/instance", "Grafana").reading(), ignored("test"));
}
