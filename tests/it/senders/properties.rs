//! Whatever arrives, nothing panics and nothing fires by accident.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::Value;
use tidegate::{
    domain::{alerting::webhook::Format, value::keyword::Keyword},
    senders,
};

use super::{Payload, is_firing};

/// Words that steer the readers, without those that mean "firing".
const WORDS: &[&str] = &[
    "alerts",
    "status",
    "labels",
    "values",
    "value",
    "TopicArn",
    "Message",
    "detail-type",
    "schemaId",
    "incident",
    "current",
    "sender",
    "datadog",
    "resolved",
    "OK",
    "NaN",
    "1k",
    "é%",
    "+262142-12-31T23:59:59-23:59",
    "Threshold Crossed: [",
    "\0",
];

fn any_json() -> impl Strategy<Value = Value> {
    let word = || prop_oneof![select(WORDS).prop_map(str::to_owned), ".{0,8}"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        word().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((word(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// The JSON pointer of every field and item.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, it)| (n.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(name, child)| {
        let path = format!("{path}/{}", name.replace('~', "~0").replace('/', "~1"));
        pointers(child, &path).into_iter().chain([path])
    });
    below.collect()
}

/// One of `payloads`, with a few of its parts replaced.
fn mutated(payloads: Vec<Payload>) -> impl Strategy<Value = Payload> {
    let edits = prop::collection::vec((any::<Index>(), any_json()), 1..4);
    (select(payloads), edits).prop_map(|(mut payload, edits)| {
        for (place, value) in edits {
            let pointers = pointers(&payload.body, "");
            *payload.body.pointer_mut(place.get(&pointers).as_str()).unwrap() = value;
        }
        payload
    })
}

/// There is always something to report: an alert, or a fault.
fn assert_answered(body: &str) {
    let headers = axum::http::HeaderMap::new();
    let hooks = Format::ALL.iter().map(|format| senders::read(body, &headers, *format, Some("B")));
    for result in hooks.chain([senders::read_batch(body)]) {
        match result {
            Ok(notification) => assert!(!notification.alerts.is_empty()),
            Err(faults) => assert!(!faults.is_empty()),
        }
    }
}

fn resolved() -> Vec<Payload> {
    Payload::all().into_iter().filter(|it| it.expect["ignored"] == "resolved").collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_json_is_answered(body in any_json()) {
        assert_answered(&body.to_string());
    }

    #[test]
    fn any_damaged_payload_is_answered(payload in mutated(Payload::all()), cut: Index) {
        let body = payload.body.to_string();
        assert_answered(&body);
        assert_answered(&body[..body.floor_char_boundary(cut.index(body.len()))]);
    }

    #[test]
    fn a_damaged_resolve_never_fires(payload in mutated(resolved())) {
        let alerts = payload.read_as(Format::Auto).map(|it| it.alerts).unwrap_or_default();
        prop_assert!(!alerts.iter().any(is_firing));
    }
}
