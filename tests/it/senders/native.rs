use serde_json::{Map, Value, json};
use tidegate::domain::alerting::notification::{Fingerprint, Timing};

use super::{alarm, at, fenced, ignored, only, read, summary};

#[test]
fn the_documented_body_is_read_in_full() {
    let notification = read(&fenced("docs/senders.md", "json")).unwrap();
    assert!(notification.key.is_some());
    let alert = only(notification);
    assert_eq!(summary(&alert), alarm(91.5, 70.0));
    assert_eq!(alert.fingerprint.as_str(), "web-cpu");
    assert_eq!(alert.timing, at("2027-01-04T09:00:00Z"));
}

#[test]
fn nothing_is_a_plain_alarm() {
    let nulls = r#"{"state":null,"value":null,"threshold":null,"alarm_id":null,"at":null}"#;
    for body in ["", " \r\n", "{}", nulls, r#"{"alarm_id": "", "event_id": " "}"#] {
        let notification = read(body).unwrap();
        assert_eq!(notification.key, None);
        let alert = only(notification);
        assert_eq!(summary(&alert), alarm(None, None));
        assert_eq!((alert.fingerprint, alert.timing), (Fingerprint::native(), Timing::Unknown));
    }
}

#[test]
fn states_and_numbers_are_read_as_people_write_them() {
    let cases = [
        (r#"{"state": "OK", "value": 3}"#, ignored("resolved")),
        (r#"{"state": "InsufficientData"}"#, ignored("no_data")),
        (r#"{"state": "ALARM", "value": 0}"#, alarm(0.0, None)),
        (r#"{"value": " 91.5 ", "threshold": "-7e1"}"#, alarm(91.5, -70.0)),
        (r#"{"value": "", "threshold": "NaN"}"#, alarm(None, None)),
        (r#"{"value": "+Inf", "threshold": 1e999}"#, alarm(None, None)),
    ];
    for (body, expected) in cases {
        assert_eq!(summary(&only(read(body).unwrap())), expected, "{body}");
    }
}

#[test]
fn every_mistake_is_named() {
    let fields = |body: &str| -> Vec<_> {
        read(body).unwrap_err().iter().map(|fault| fault.field.clone()).collect()
    };
    let body = json!({
        "state": "resolved", "value": "91,5", "threshold": true,
        "alarm_id": "a\0b", "event_id": [], "at": "2027-01-04 09:00"
    });
    assert_eq!(
        fields(&body.to_string()),
        ["state", "value", "threshold", "alarm_id", "event_id", "at"]
    );
    for value in [r#""85%""#, r#""1k""#, "[1]", "{}", r#""\ud800""#] {
        assert_eq!(fields(&format!(r#"{{"value": {value}}}"#)), ["value"]);
    }
    for state in ["false", "0", r#""""#] {
        assert_eq!(fields(&format!(r#"{{"state": {state}}}"#)), ["state"]);
    }
    assert_eq!(fields(r#"{"\ud800": 1, "state": "up"}"#).len(), 2);
}

#[test]
fn an_unknown_field_gets_a_suggestion_and_a_short_answer() {
    let fault = read(r#"{"treshold": 70}"#).unwrap_err().to_string();
    assert!(fault.starts_with("treshold: is not a known field; did you mean \"threshold\"? The"));

    let many: Map<_, _> = (0..2000).map(|n| (format!("{n:x>200}"), Value::Null)).collect();
    assert!(read(&Value::from(many).to_string()).unwrap_err().to_string().len() < 20_000);
}

#[test]
fn a_key_is_the_alarm_the_event_and_the_state() {
    let key = |body: Value| read(&body.to_string()).unwrap().key.unwrap();
    let first = key(json!({"event_id": 7}));
    assert_eq!(first, key(json!({"event_id": "7", "state": "ALARM", "value": 1})));
    assert_ne!(first, key(json!({"event_id": 8})));
    assert_ne!(first, key(json!({"event_id": 7, "state": "ok"})));
    assert_ne!(first, key(json!({"event_id": 7, "alarm_id": "disk"})));
}
