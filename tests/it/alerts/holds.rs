//! The timing of `sustain`.

use serde_json::{Value, json};
use tidegate::domain::scaling::decision::Reason::{
    Adjusted, AtLimit, Disabled, Duplicate, GroupCooldown, Paused, PolicyCooldown, ScaleOutFiring,
    Stale,
};

use super::{batch, change, event, firing, labelled, resolved, rig::Rig, steps, with};

const LONG: i64 = 100_000;

fn sustained(more: Value) -> Value {
    with(json!({"cooldown": 60, "sustain": 600}), more)
}

/// `up` and `down` move by 1, and both hold their alarms.
fn up_and_down(group: Value) -> Rig {
    let mut rig = Rig::new(group);
    rig.policy("up", &change(1, sustained(json!({}))));
    rig.policy("down", &change(-1, sustained(json!({"sustain": 6000}))));
    rig
}

#[test]
fn one_notification_makes_three_changes_out_or_one_in() {
    let mut rig = up_and_down(json!({}));
    assert_eq!(rig.post("up", &json!({})), Adjusted);
    assert_eq!(rig.run_until(LONG), [(60, 12), (120, 13)]);
    assert_eq!(rig.post("down", &json!({})), Adjusted);
    assert_eq!((rig.due(), rig.size()), (None, 12));
}

#[test]
fn an_alarm_that_met_cooldowns_is_acted_on_when_the_last_of_them_ends() {
    let mut rig = Rig::new(json!({"cooldown": 100}));
    rig.policy("up", &change(1, sustained(json!({"sustain_max_changes": 4}))));
    rig.edit(&json!({"desired_capacity": 20}));
    let refused = rig.at(10).deliver("up", &json!({}), None);
    assert_eq!(refused.reason, GroupCooldown);
    assert!(refused.message.ends_with("is decided again then"), "{}", refused.message);
    assert_eq!(rig.run_until(LONG), [(100, 21), (200, 22), (300, 23), (400, 24)]);
}

#[test]
fn an_alarm_that_will_expire_before_the_cooldown_ends_is_promised_nothing() {
    let mut rig = Rig::with_policy(&change(1, sustained(json!({"sustain": 50}))));
    rig.post("up", &json!({}));
    let refused = rig.at(10).deliver("up", &json!({}), None);
    assert!(refused.message.contains("held for only 50s"), "{}", refused.message);
    assert_eq!(rig.at(LONG).due(), None);
}

#[test]
fn without_sustain_nothing_is_held() {
    let mut rig = Rig::with_policy(&change(1, json!({"cooldown": 60})));
    assert_eq!([(); 2].map(|()| rig.post("up", &json!({}))), [Adjusted, PolicyCooldown]);
    assert_eq!((rig.due(), rig.held().len()), (None, 0));
}

#[test]
fn fresh_news_brings_a_new_value_and_a_new_allowance() {
    let mut rig = Rig::with_policy(&steps(sustained(json!({}))));
    rig.post("up", &batch([firing("a", 75, 0)]));
    assert_eq!(rig.run_until(100), [(60, 12)]);
    assert_eq!(rig.post("up", &batch([firing("a", 90, 0)])), PolicyCooldown);
    assert_eq!(rig.held()[0].hold.since, super::time(0));
    assert_eq!(rig.run_until(LONG), [(120, 15), (180, 18), (240, 21)]);
}

#[test]
fn a_duplicate_keeps_a_hold_alive_but_allows_no_more_changes() {
    let mut rig = Rig::with_policy(&steps(sustained(json!({"sustain": 70}))));
    rig.post("up", &batch([firing("a", 75, 0)]));
    assert_eq!(rig.run_until(65), [(60, 12)]);
    assert_eq!(rig.post("up", &batch([firing("a", 90, 0)])), Duplicate);
    assert_eq!(rig.run_until(125), [(120, 15)]);
    assert_eq!(rig.post("up", &batch([firing("a", 90, 0)])), Duplicate);
    assert_eq!(rig.at(194).held()[0].changes_left, 0);
    assert_eq!(rig.at(195).held(), []);
}

#[test]
fn a_retry_does_not_bring_back_an_older_value() {
    let mut rig = Rig::with_policy(&steps(sustained(json!({}))));
    let old = json!({"event_id": 1, "value": 90});
    rig.post("up", &old);
    rig.post("up", &json!({"event_id": 2, "value": 75}));
    assert_eq!(rig.post("up", &old), Duplicate);
    assert_eq!(rig.run_until(60), [(60, 14)]);
}

#[test]
fn a_resolve_or_no_data_ends_a_hold_and_a_retry_does_not_revive_it() {
    for state in ["ok", "insufficient_data"] {
        let mut rig = up_and_down(json!({}));
        rig.post("up", &json!({"event_id": 1}));
        rig.at(59).post("up", &json!({"state": state}));
        assert_eq!(rig.post("up", &json!({"event_id": 1})), Duplicate);
        assert_eq!((rig.due(), rig.held().len()), (None, 0));
    }
}

#[test]
fn a_duplicate_batch_still_resolves_and_a_stale_event_does_not() {
    let mut rig = up_and_down(json!({}));
    rig.post("up", &batch([firing("a", 90, 0), firing("b", 90, 0)]));
    assert_eq!(rig.post("up", &batch([firing("a", 90, 0), resolved("b", 0, 1)])), Duplicate);
    rig.post("up", &event("alarm", 0));
    assert_eq!(rig.post("up", &event("ok", -1)), Stale);
    let held: Vec<_> = rig.held().iter().map(|it| it.fingerprint.to_string()).collect();
    assert_eq!(held, ["a", "cpu"]);
}

#[test]
fn many_alarms_make_no_more_changes_than_one_and_the_worst_that_is_left_decides() {
    let mut rig = Rig::with_policy(&steps(sustained(json!({}))));
    rig.post("up", &batch([firing("a", 75, 0), firing("b", 90, 0), firing("c", 71, 0)]));
    assert_eq!(rig.run_until(61), [(60, 16)]);
    rig.post("up", &batch([resolved("b", 0, 61)]));
    assert_eq!(rig.run_until(LONG), [(120, 17)]);
}

#[test]
fn a_scale_in_waits_until_the_scale_out_alarm_expires_even_at_the_limit() {
    let mut rig = up_and_down(json!({"max_size": 10}));
    assert_eq!(rig.post("up", &json!({})), AtLimit);
    assert_eq!(rig.at(5).post("down", &json!({})), ScaleOutFiring);
    assert_eq!(rig.run_until(LONG), [(600, 9)]);
}

#[test]
fn a_scale_in_goes_ahead_once_the_scale_out_alarm_is_out_of_the_way() {
    let ways: [fn(&mut Rig); 4] = [
        |rig| drop(rig.deliver("up", &json!({"state": "ok"}), None)),
        Rig::release,
        |rig| rig.policy("up", &json!({"enabled": false})),
        |rig| rig.policy("up", &json!({"sustain": null})),
    ];
    for clear in ways {
        let mut rig = up_and_down(json!({}));
        rig.post("up", &json!({}));
        assert_eq!(rig.post("down", &json!({})), ScaleOutFiring);
        clear(rig.at(7));
        assert_eq!(rig.run_until(LONG), [(7, 10)]);
    }
}

#[test]
fn a_resolve_is_heard_before_a_scale_in_of_the_same_batch() {
    let mut rig = up_and_down(json!({}));
    rig.post("up", &batch([firing("high", 90, 0)]));
    rig.route(&batch([
        labelled(firing("low", 5, 1), "web", "down"),
        labelled(resolved("high", 0, 1), "web", "up"),
    ]));
    assert_eq!(rig.size(), 10);
}

#[test]
fn an_exact_size_that_was_reached_still_holds_scale_ins() {
    let mut rig = up_and_down(json!({}));
    rig.policy("up", &json!({"adjustment_type": "ExactCapacity", "scaling_adjustment": 20}));
    assert_eq!(rig.post("up", &json!({})), Adjusted);
    assert_eq!(rig.post("down", &json!({})), ScaleOutFiring);
}

#[test]
fn a_refused_alarm_is_decided_again_when_an_edit_takes_the_reason_away() {
    for (before, reason, after) in [
        (json!({"paused": ["scale_out"]}), Paused, json!({"paused": []})),
        (json!({"max_size": 10}), AtLimit, json!({"max_size": 11})),
    ] {
        let mut rig = up_and_down(before);
        assert_eq!(rig.post("up", &json!({})), reason);
        rig.at(300).edit(&after);
        assert_eq!(rig.run_until(300), [(300, 11)]);
    }

    let mut rig = Rig::with_policy(&change(1, sustained(json!({"enabled": false}))));
    assert_eq!(rig.post("up", &json!({})), Disabled);
    rig.at(300).policy("up", &json!({"enabled": true}));
    assert_eq!(rig.run_until(310), [(300, 11)]);
    rig.policy("up", &json!({"cooldown": 15}));
    assert_eq!(rig.run_until(LONG), [(315, 12), (330, 13)]);
}

#[test]
fn a_longer_sustain_extends_a_live_hold_and_revives_no_dead_one() {
    for (edited_at, held) in [(599, 1), (600, 0)] {
        let mut rig = up_and_down(json!({"paused": ["scale_out"]}));
        rig.post("up", &json!({}));
        rig.at(edited_at).policy("up", &json!({"sustain": 6000}));
        assert_eq!(rig.at(5999).held().len(), held);
    }
}

#[test]
fn of_held_alarms_that_fall_due_together_the_largest_size_wins() {
    let mut rig = up_and_down(json!({"cooldown": 100}));
    rig.policy("more", &change(5, sustained(json!({"sustain_max_changes": 1}))));
    rig.edit(&json!({"desired_capacity": 20}));
    rig.post("up", &json!({}));
    rig.post("more", &json!({}));
    assert_eq!(rig.run_until(200), [(100, 25), (200, 26)]);
}
