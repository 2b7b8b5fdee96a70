//! CloudWatch, Aodh, Azure Monitor and Google Cloud Monitoring.

use serde_json::{Value, json};
use tidegate::domain::alerting::notification::{AlertState, Timing};

use super::{Payload, alarm, at, ignored};

#[test]
fn a_cloudwatch_event_is_the_same_whichever_way_it_comes() {
    let enveloped = Payload::load("cloudwatch-sns-alarm");
    let bridged = Payload::load("cloudwatch-eventbridge-alarm");
    let raw = Payload::load("cloudwatch-sns-raw");
    let first = enveloped.read();
    assert!(first.key.is_some());
    assert_eq!(first.alerts[0].timing, at("2026-03-04T10:02:11.123Z"));

    let ways = [
        raw.clone(),
        raw.clone().with("/StateChangeTime", "2026-03-04T10:02:11.123Z"),
        bridged.clone(),
        bridged.clone().with("/detail/state/reasonData", Value::Null),
        enveloped.with("/Message", bridged.body.to_string()),
    ];
    for way in ways {
        assert_eq!(way.read(), first);
    }
    let later = raw.clone().with("/StateChangeTime", "2026-03-04T10:09:00.000+0000");
    assert_ne!(later.read().key, first.key);
    assert_eq!(later.alert().fingerprint, first.alerts[0].fingerprint);
    assert_eq!(raw.with("/StateChangeTime", "soon").read().key, None);
}

#[test]
fn cloudwatchs_prose_gives_the_newest_datapoint() {
    let cases = [
        (
            "Threshold Crossed: 1 datapoint [8.37E10 (04/03/26 10:01:00)] was greater than the \
             threshold (5.0E10).",
            alarm(8.37e10, 5e10),
        ),
        (
            "Threshold Crossed: 6 datapoints were less than the threshold (-1.0). The most recent \
             datapoints which crossed the threshold: [-3.0 (04/03/26 10:01:00), -2.0 (04/03/26 \
             10:00:00)].",
            alarm(-3.0, -1.0),
        ),
        (
            "Threshold Crossed: 2 datapoints were greater than the threshold (70.0). The most \
             recent datapoints: [75.0, 88.0].",
            alarm(88.0, 70.0),
        ),
        (
            "Thresholds Crossed: 1 out of the last 1 datapoints [9.0 (04/03/26 10:01:00)] was \
             greater than the upper thresholds [7.5].",
            alarm(9.0, None),
        ),
        (
            "Thresholds Crossed: 6 datapoints were above the upper thresholds [7.5]",
            alarm(None, None),
        ),
        (
            "Threshold Crossed: 1 datapoint was received for 3 periods and 2 missing datapoints \
             were treated as [Breaching].",
            alarm(None, None),
        ),
        (
            "Threshold Crossed: no datapoints were received for 2 periods and 2 missing datapoints \
             were treated as [Breaching].",
            ignored("no_data"),
        ),
        ("drill [42] by the on-call", alarm(None, None)),
    ];
    let payload = Payload::load("cloudwatch-sns-raw").with("/Trigger", Value::Null);
    for (reason, expected) in cases {
        assert_eq!(payload.clone().with("/NewStateReason", reason).reading(), expected, "{reason}");
    }
}

#[test]
fn event_bridge_skips_periods_without_data() {
    let data = r#"{"recentDatapoints": [86, 99, null], "threshold": 75}"#;
    let payload = Payload::load("cloudwatch-eventbridge-alarm");
    assert_eq!(payload.with("/detail/state/reasonData", data).reading(), alarm(99.0, 75.0));
}

#[test]
fn only_a_plain_https_subscription_url_is_shown() {
    let payload = Payload::load("cloudwatch-sns-subscription-confirmation");
    let url = payload.body["SubscribeURL"].as_str().map(str::to_owned);
    assert_eq!(payload.alert().state, AlertState::Subscription { url });
    let long = format!("https://{}", "a".repeat(3000));
    for url in ["javascript:alert(1)", "https://sns.example.com/\n\0", &long] {
        let state = payload.clone().with("/SubscribeURL", url).alert().state;
        assert_eq!(state, AlertState::Subscription { url: None });
    }
    assert_eq!(payload.with("/Type", "UnsubscribeConfirmation").reading(), ignored("subscription"));
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let cases = [
        ("cloudwatch-sns-alarm", "/Message", "Message: is not a CloudWatch alarm"),
        ("cloudwatch-sns-raw", "/NewStateValue", "NewStateValue: must be"),
        ("cloudwatch-eventbridge-alarm", "/detail-type", "detail-type: must be"),
        ("cloudwatch-eventbridge-alarm", "/detail/state/value", "detail.state.value: must be"),
        ("aodh-alarm", "/current", "current: must be"),
        ("aodh-alarm", "/alarm_id", "alarm_id: is missing"),
        ("azure-fired", "/schemaId", "enable the common alert schema"),
        ("azure-fired", "/data/essentials/monitorCondition", "monitorCondition: must be"),
        ("gcp-open", "/incident/state", "incident.state: must be"),
        ("gcp-open", "/incident/incident_id", "incident.incident_id: is missing"),
    ];
    for (name, field, expected) in cases {
        let fault = Payload::load(name).with(field, " ").fault();
        assert!(fault.contains(expected), "{name}: {fault}");
    }
}

#[test]
fn aodh_is_keyed_by_its_request_id() {
    let mut payload = Payload::load("aodh-alarm");
    let first = payload.read().key.unwrap();
    assert_eq!(payload.alert().fingerprint, Payload::load("aodh-ok").alert().fingerprint);
    payload.headers.insert("x-openstack-request-id", "req-2".parse().unwrap());
    assert_ne!(payload.read().key.unwrap(), first);
    payload.headers.clear();
    assert_eq!(payload.read().key, None);

    let unknown = payload.clone().with("/current", "insufficient data");
    assert_eq!(unknown.reading(), ignored("no_data"));
    assert_eq!(payload.with("/reason_data/most_recent", Value::Null).reading(), alarm(None, None));
}

#[test]
fn an_azure_resolve_follows_its_alert() {
    let (fired, resolved) = (Payload::load("azure-fired"), Payload::load("azure-resolved"));
    assert_eq!(fired.alert().timing, at("2026-03-04T10:02:11.123456Z"));
    assert_eq!(resolved.alert().timing, at("2026-03-04T10:12:00Z"));
    assert_eq!(fired.alert().fingerprint, resolved.alert().fingerprint);
    assert_ne!(fired.read().key.unwrap(), resolved.read().key.unwrap());
    let undated = resolved.with("/data/essentials/resolvedDateTime", Value::Null);
    assert_eq!(undated.alert().timing, Timing::Unknown);
}

#[test]
fn several_azure_conditions_give_no_value() {
    let conditions = vec![json!({"metricValue": 5, "threshold": "1"}); 3];
    let payload =
        Payload::load("azure-fired").with("/data/alertContext/condition/allOf", conditions);
    assert_eq!(payload.reading(), alarm(None, None));
}

#[test]
fn azures_samples_are_tests_in_any_subscription() {
    let named = Payload::load("azure-fired").with("/data/essentials/alertRule", "test-cpu");
    assert_eq!(named.reading(), alarm(91.5, 80.0));
    let targets = ["/subscriptions/0/resourcegroups/test-RG/providers/vm"];
    let sample = named.clone().with("/data/essentials/alertTargetIDs", targets);
    assert_eq!(sample.reading(), ignored("test"));
    let budget = named.with("/data/essentials/alertId", "/subscriptions/0/alerts/Test_Alert");
    assert_eq!(budget.reading(), ignored("test"));
}

#[test]
fn a_gcp_reminder_is_neither_a_duplicate_nor_older() {
    let (open, closed) = (Payload::load("gcp-open"), Payload::load("gcp-closed"));
    assert_eq!(open.alert().timing, at("2026-03-04T10:02:11Z"));
    assert_eq!(closed.alert().timing, at("2026-03-04T10:12:11Z"));
    assert_eq!(open.alert().fingerprint, closed.alert().fingerprint);
    assert_ne!(open.read().key.unwrap(), closed.read().key.unwrap());

    let reminder = open.clone().with("/incident/renotify", true);
    assert_eq!((reminder.read().key, reminder.alert()), (None, open.alert()));
}

#[test]
fn gcp_gaps_are_not_numbers() {
    let blank = Payload::load("gcp-open")
        .with("/incident/observed_value", "")
        .with("/incident/threshold_value", "");
    assert_eq!(blank.reading(), alarm(None, 0.8));
    let absent =
        blank.with("/incident/condition", json!({"conditionAbsent": {"duration": "300s"}}));
    assert_eq!(absent.reading(), ignored("no_data"));
}
