//! The templates on Datadog's page, filled in as Datadog would.

use tidegate::domain::{alerting::notification::Notification, input::fault::Faults};

use super::{alarm, at, fenced, ignored, only, read, summary};

const PAGE: &str = "docs/senders/datadog.md";

/// A triggered monitor's notification, but for `changes`.
fn send(changes: &[(&str, &str)]) -> Result<Notification, Faults> {
    let line = fenced(PAGE, "text").replace("{{value}}", "91.5").replace("{{threshold}}", "70.0");
    let message = format!("%%%\nThe \"web\" tier is busy.\n{line}\n%%%");
    let usual = [
        ("$ID", "7000000000000000001"),
        ("$ALERT_ID", "1234"),
        ("$ALERT_SCOPE", "role:web"),
        ("$ALERT_TRANSITION", "Triggered"),
        ("$ALERT_TYPE", "error"),
        ("$EVENT_TITLE", "[Triggered on {role:web}] CPU"),
        ("$DATE", "1772618531000"),
        ("$EVENT_MSG", &message),
    ];
    let body = changes.iter().chain(&usual).fold(fenced(PAGE, "json"), |body, (name, value)| {
        body.replace(&format!("\"{name}\""), &serde_json::to_string(value).unwrap())
    });
    read(&body)
}

#[test]
fn only_an_alert_or_its_reminder_fires() {
    let cases = [
        ("Triggered", "error", "[Triggered] CPU", alarm(91.5, 70.0)),
        ("Re-Triggered", "error", "[Re-Triggered] CPU", alarm(91.5, 70.0)),
        ("Renotify", "error", "[Triggered] CPU", alarm(91.5, 70.0)),
        ("Renotify", "warning", "[Warn] CPU", ignored("resolved")),
        ("Renotify", "error", "[No data] CPU", ignored("no_data")),
        ("Renotify", "info", "CPU", ignored("no_data")),
        ("Recovered", "success", "[Recovered] CPU", ignored("resolved")),
        ("Warn", "warning", "[Warn] CPU", ignored("resolved")),
        ("Re-Warn", "warning", "[Re-Warn] CPU", ignored("resolved")),
        ("No Data", "error", "[No data] CPU", ignored("no_data")),
        ("Re-No Data", "error", "[No data] CPU", ignored("no_data")),
        ("Triggered", "error", "[Triggered] [TEST] CPU", ignored("test")),
    ];
    for (transition, kind, title, expected) in cases {
        let changes =
            [("$ALERT_TRANSITION", transition), ("$ALERT_TYPE", kind), ("$EVENT_TITLE", title)];
        assert_eq!(summary(&only(send(&changes).unwrap())), expected, "{changes:?}");
    }
    assert!(send(&[("$ALERT_TRANSITION", "")]).unwrap_err().to_string().starts_with("transition"));
    assert!(read(&fenced(PAGE, "json")).is_err());
}

#[test]
fn a_monitor_and_scope_are_an_alarm_and_an_event_is_a_delivery() {
    let first = send(&[]).unwrap();
    assert_eq!(first.alerts[0].fingerprint.as_str(), "1234 role:web");
    assert_eq!(first.alerts[0].timing, at("2026-03-04T10:02:11Z"));
    assert_ne!(send(&[("$ID", "7000000000000000002")]).unwrap().key.unwrap(), first.key.unwrap());
    assert_eq!(send(&[("$ID", "$MISTYPED")]).unwrap().key, None);
}

#[test]
fn a_message_without_a_number_gives_no_value() {
    for message in ["CPU is 91.5", "tidegate-value= 5 hosts", "tidegate-value=1,234"] {
        assert_eq!(summary(&only(send(&[("$EVENT_MSG", message)]).unwrap())), alarm(None, None));
    }
}
