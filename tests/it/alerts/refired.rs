//! Alertmanager resolves an alert whose refresh is late, and it fires on with its old `startsAt`.

use serde_json::{Value, json};
use tidegate::domain::scaling::decision::Reason::{Adjusted, Duplicate, Resolved, Stale};

use super::{batch, change, firing, resolved, rig::Rig, steps};

/// At 0 the alert `a` is resolved, and at 5 it comes firing as it was before.
fn refired(policy: &Value) -> Rig {
    let mut rig = Rig::with_policy(policy);
    assert_eq!(rig.post("up", &batch([resolved("a", -600, 0)])), Resolved);
    let answer = rig.at(5).deliver("up", &batch([firing("a", 75, -600)]), None);
    assert_eq!(answer.reason, Stale);
    assert!(answer.message.contains("counts as firing unless another resolve"), "{answer:?}");
    rig
}

#[test]
fn it_counts_once_as_firing_when_the_window_passes() {
    let mut rig = refired(&change(1, json!({})));
    rig.at(34).now = 35;
    let decisions = rig.wake();
    assert!(decisions[0].message.ends_with("no other resolve came"), "{decisions:?}");
    assert_eq!(rig.post("up", &batch([firing("a", 75, -600)])), Duplicate);
    assert_eq!((rig.at(1000).size(), rig.due()), (11, None));
}

#[test]
fn a_repeat_brings_its_value_and_does_not_put_it_off() {
    let mut rig = refired(&steps(json!({})));
    assert_eq!(rig.at(20).post("up", &batch([firing("a", 90, -600)])), Stale);
    assert_eq!(rig.run_until(1000), [(35, 13)]);
}

#[test]
fn with_sustain_it_is_held_like_any_other() {
    let mut rig = refired(&change(1, json!({"cooldown": 60, "sustain": 600})));
    assert_eq!(rig.run_until(1000), [(35, 11), (95, 12), (155, 13)]);
}

#[test]
fn newer_word_of_the_alert_takes_its_place() {
    for (news, reason) in [(resolved("a", -600, 0), Resolved), (firing("a", 75, 10), Adjusted)] {
        let mut rig = refired(&change(1, json!({})));
        assert_eq!(rig.at(10).post("up", &batch([news])), reason);
        assert_eq!(rig.run_until(1000), []);
    }
}

#[test]
fn a_late_copy_of_an_alert_that_has_fired_anew_adds_nothing() {
    let mut rig = refired(&change(1, json!({})));
    assert_eq!(rig.post("up", &batch([firing("a", 75, 5)])), Adjusted);
    assert_eq!(rig.post("up", &batch([firing("a", 75, -600)])), Stale);
    assert_eq!(rig.run_until(1000), []);
}

#[test]
fn it_is_dropped_after_an_outage_in_which_its_resolve_may_have_been_lost() {
    let mut rig = refired(&change(1, json!({})));
    rig.now = 600;
    assert_eq!((rig.run_until(1000), rig.due()), (vec![], None));
}

#[test]
fn a_policy_keeps_a_hundred() {
    let mut rig = Rig::with_policy(&change(1, json!({})));
    let names = || (0..=100).map(|number| format!("a{number}"));
    rig.post("up", &batch(names().map(|name| resolved(&name, -600, 0))));
    let kept = names().filter(|name| {
        let answer = rig.deliver("up", &batch([firing(name, 75, -600)]), None);
        answer.message.contains("counts as firing")
    });
    assert_eq!(kept.count(), 100);
    assert_eq!(rig.run_until(1000), [(30, 11)]);
}
