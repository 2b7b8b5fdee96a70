//! Retries, an HA pair's copies and late events count once. A real repeat counts again.

use serde_json::json;
use tidegate::domain::scaling::decision::Reason::{
    Adjusted, Duplicate, GroupCooldown, NoData, PolicyCooldown, Resolved, Stale,
};

use super::{batch, change, event, firing, labelled, resolved, rig::Rig, steps};

const DAY: i64 = 24 * 60 * 60;

/// No cooldown, so only the rules under test stand between an alarm and a change.
fn rig() -> Rig {
    Rig::with_policy(&change(1, json!({})))
}

#[test]
fn the_same_alerts_are_a_duplicate_until_the_window_after_their_change_ends() {
    let (mut rig, body) = (rig(), batch([firing("a", 90, 0)]));
    assert_eq!(rig.post("up", &body), Adjusted);
    assert_eq!(rig.at(29).post("up", &body), Duplicate);
    assert_eq!(rig.at(30).post("up", &body), Adjusted, "a duplicate must not extend the window");

    rig.policy("up", &json!({"duplicate_window": 0}));
    assert_eq!(rig.post("up", &body), Adjusted);
}

#[test]
fn a_peer_that_saw_the_alert_start_at_another_time_sends_a_duplicate() {
    let mut rig = rig();
    assert_eq!(rig.post("up", &batch([firing("a", 90, -5), firing("b", 80, -5)])), Adjusted);
    assert_eq!(rig.post("up", &batch([firing("b", 81, -2), firing("a", 91, -2)])), Duplicate);
    assert_eq!(rig.post("up", &batch([firing("b", 81, -2)])), Duplicate);
    assert_eq!(rig.post("up", &batch([firing("a", 90, -5), firing("c", 75, 0)])), Adjusted);
}

#[test]
fn alerts_that_changed_nothing_are_decided_again() {
    let mut rig = Rig::with_policy(&change(1, json!({"cooldown": 10})));
    rig.post("up", &json!({}));
    assert_eq!(rig.at(5).post("up", &batch([firing("a", 90, 0)])), PolicyCooldown);
    assert_eq!(rig.at(10).post("up", &batch([firing("a", 90, 0)])), Adjusted);
}

#[test]
fn fingerprints_and_keys_are_scoped_to_the_policy() {
    let mut rig = rig();
    rig.policy("other", &change(1, json!({})));
    for body in [batch([firing("a", 90, 0)]), json!({"event_id": 1})] {
        let reasons = ["up", "other", "up", "other"].map(|policy| rig.post(policy, &body));
        assert_eq!(reasons, [Adjusted, Adjusted, Duplicate, Duplicate]);
    }
}

#[test]
fn fire_resolve_fire_counts_twice() {
    let mut rig = rig();
    assert_eq!(rig.post("up", &batch([firing("a", 90, 0)])), Adjusted);
    assert_eq!(rig.at(5).post("up", &batch([resolved("a", 0, 5)])), Resolved);
    assert_eq!(rig.post("up", &batch([firing("a", 90, 5)])), Adjusted);
}

#[test]
fn a_firing_alert_that_its_resolve_overtook_is_stale_within_the_window() {
    let mut rig = rig();
    assert_eq!(rig.post("up", &batch([resolved("a", -60, 0)])), Resolved);
    assert_eq!(rig.at(29).post("up", &batch([firing("a", 90, -58)])), Stale);
    assert_eq!(rig.at(30).post("up", &batch([firing("a", 90, -58)])), Adjusted);
}

#[test]
fn a_late_resolve_is_never_stale_and_does_not_let_old_alerts_back_in() {
    let mut rig = rig();
    rig.post("up", &batch([resolved("a", -8, -1)]));
    assert_eq!(rig.post("up", &batch([resolved("a", -20, -10)])), Resolved);
    assert_eq!(rig.post("up", &batch([firing("a", 90, -8)])), Stale);
}

#[test]
fn a_stale_alert_gives_its_batch_neither_a_value_nor_a_place_in_line() {
    let mut rig = Rig::new(json!({"cooldown": 60}));
    rig.policy("cpu", &steps(json!({})));
    rig.policy("queue", &change(2, json!({})));
    rig.post("cpu", &batch([resolved("old", -60, 0)]));
    let decisions = rig.route(&batch([
        labelled(firing("old", 99, -60), "web", "cpu"),
        labelled(firing("new", 75, 0), "web", "cpu"),
        labelled(firing("queue", 1, 0), "web", "queue"),
    ]));
    assert_eq!(rig.size(), 12);
    assert_eq!((decisions[1].reason, decisions[1].value), (GroupCooldown, Some(75.into())));
}

#[test]
fn an_event_older_than_its_alarms_last_is_stale_for_a_day() {
    let mut rig = rig();
    assert_eq!(rig.post("up", &event("ok", -10)), Resolved);
    assert_eq!(rig.at(DAY).post("up", &event("alarm", -11)), Stale);
    assert_eq!(rig.post("up", &json!({"alarm_id": "disk", "at": super::time(-11)})), Adjusted);
    assert_eq!(rig.post("up", &event("alarm", -9)), Adjusted);
    assert_eq!(rig.post("up", &event("alarm", -9)), Duplicate);
    assert_eq!(rig.post("up", &event("ok", -10)), Stale);
    assert_eq!(rig.post("up", &event("insufficient_data", -8)), NoData);
    assert_eq!(rig.post("up", &event("alarm", -9)), Stale);
}

#[test]
fn a_clock_that_runs_far_ahead_neither_doubles_a_change_nor_silences_its_alarm() {
    let mut rig = rig();
    assert_eq!(rig.post("up", &event("alarm", DAY)), Adjusted);
    assert_eq!(rig.at(1).post("up", &event("alarm", DAY)), Duplicate);
    assert_eq!(rig.at(302).post("up", &event("alarm", 302)), Adjusted);
}

#[test]
fn the_repeat_of_a_refused_delivery_says_what_the_first_did() {
    let mut rig = Rig::with_policy(&change(1, json!({"cooldown": 10})));
    rig.post("up", &json!({}));
    let first = rig.deliver("up", &json!({}), Some("k"));
    let repeat = rig.at(DAY).deliver("up", &json!({}), Some("k"));
    assert_eq!((first.reason, repeat.reason), (PolicyCooldown, Duplicate));
    assert!(repeat.message.contains(&format!("refused: {}", first.message)), "{repeat:?}");
}

#[test]
fn a_new_key_is_recorded_even_when_its_delivery_is_a_duplicate() {
    let (mut rig, body) = (rig(), batch([firing("a", 90, 0)]));
    assert_eq!(rig.deliver("up", &body, Some("first peer")).reason, Adjusted);
    assert_eq!(rig.deliver("up", &body, Some("second peer")).reason, Duplicate);
    assert_eq!(rig.at(60).deliver("up", &body, Some("second peer")).reason, Duplicate);
}

#[test]
fn an_alarm_is_remembered_only_while_that_can_matter() {
    let mut rig = rig();
    assert_eq!([(); 2].map(|()| rig.post("up", &json!({}))), [Adjusted; 2]);
    assert_eq!(rig.remembered(), 0);
    rig.post("up", &batch([firing("a", 90, 0), resolved("b", -5, 0)]));
    rig.post("up", &event("ok", 0));
    assert_eq!([29, 31, DAY, 2 * DAY].map(|now| rig.at(now).remembered()), [3, 1, 1, 0]);
}
