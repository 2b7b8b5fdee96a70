//! Cooldowns, holds, alarms and targets, after the clock has been put back.

use chrono::TimeDelta;
use serde_json::json;
use tidegate::domain::scaling::decision::Reason::{
    Adjusted, Duplicate, GroupCooldown, PolicyCooldown,
};

use crate::{
    alerts::{change, event, rig::Rig},
    metrics::{
        cpu_alarm,
        world::{World, alarm, at},
    },
};

const FAST: i64 = 8 * 3600;

#[test]
fn no_cooldown_outlasts_its_length() {
    let mut rig = Rig::new(json!({"cooldown": 60}));
    rig.policy("up", &change(1, json!({"cooldown": 100})));
    assert_eq!(rig.at(FAST).post("up", &json!({})), Adjusted);
    rig.rewind(0);
    let reasons = [59, 99, 100].map(|now| rig.at(now).post("up", &json!({})));
    assert!(matches!(reasons, [GroupCooldown | PolicyCooldown, PolicyCooldown, Adjusted]));
}

#[test]
fn a_cooldown_that_began_before_the_step_is_not_started_again() {
    let mut rig = Rig::with_policy(&change(1, json!({"cooldown": 100})));
    rig.post("up", &json!({}));
    rig.at(FAST).rewind(50);
    assert_eq!([99, 100].map(|now| rig.at(now).post("up", &json!({}))), [PolicyCooldown, Adjusted]);
}

#[test]
fn a_held_alarm_is_acted_on_and_expires_in_its_time() {
    let mut rig = Rig::with_policy(&change(1, json!({"cooldown": 60, "sustain": 100})));
    rig.at(FAST).post("up", &json!({}));
    rig.rewind(0);
    assert_eq!(rig.run_until(100), [(60, 12)]);
    assert_eq!(rig.held(), []);
}

#[test]
fn a_sender_that_shared_the_fast_clock_is_heard_again() {
    let mut rig = Rig::with_policy(&change(1, json!({})));
    assert_eq!(rig.at(FAST).post("up", &event("alarm", FAST)), Adjusted);
    rig.rewind(0);
    assert_eq!([1, 2].map(|now| rig.at(now).post("up", &event("alarm", 1))), [Adjusted, Duplicate]);
}

#[test]
fn an_alarm_is_evaluated_and_fires_again_within_a_period() {
    let more = json!({"period": 10, "treat_missing_data": "breaching"});
    let mut alarm = alarm(1, &cpu_alarm("web", "up", &more));
    alarm.evaluate(&alarm.window(at(FAST)).measure([]), at(FAST));
    assert_eq!([(); 2].map(|()| alarm.rewind(at(3))), [true, false]);
    assert_eq!(alarm.status.due_at, at(10));
    assert_eq!(alarm.evaluate(&alarm.window(at(10)).measure([]), at(10)).updates.len(), 1);
}

#[test]
fn a_scale_out_has_only_its_settle_timeout_and_a_target_goes_on() {
    let target = json!({"target_value": 50, "metric": {"name": "cpu"}, "period": 10});
    let mut world = World::new(2, &[target]);
    world.skip(FAST);
    world.start_up = FAST;
    world.run(15, |_| [("cpu", 100.0)]);
    assert_eq!(world.sizes(), [4]);

    world.loaded.rewind(at(15));
    let (group, policy) = (world.loaded.group(), world.loaded.policy("p0").unwrap());
    assert!(group.stalled(at(15) + group.spec.provisioning.settle_timeout).is_some());
    assert!(policy.due_at().is_some_and(|due| due - at(15) <= TimeDelta::seconds(10)));
}
