//! How an alarm's state follows its datapoints, and when it fires.

use serde_json::{Value, json};
use tidegate::domain::{
    alerting::alarm::{Alarm, AlarmState, Effects},
    scaling::decision::Reason,
    value::number::Number,
};

use super::{
    change, cpu_alarm, with,
    world::{World, alarm, at, point},
};

fn evaluate(alarm: &mut Alarm, second: i64, values: &[(i64, f64)]) -> Effects {
    let points = values.iter().map(|(second, value)| (at(*second), point(*value)));
    alarm.evaluate(&alarm.window(at(second)).measure(points), at(second))
}

fn watching(metric: &str, policy: &str, more: &Value) -> Value {
    cpu_alarm("web", policy, &with(json!({"metric": {"name": metric}, "period": 10}), more))
}

#[test]
fn missing_data_gives_the_documented_states() {
    let file: Value = serde_json::from_str(include_str!("../../cases/missing-data.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 10);
    for case in cases {
        let marks = (0..).zip(case["data"].as_str().unwrap().chars()).filter(|(_, it)| *it != '-');
        let values: Vec<_> =
            marks.map(|(at, it)| (at, if it == 'X' { 90.0 } else { 0.0 })).collect();
        for treatment in ["missing", "ignore", "breaching", "not_breaching"] {
            for before in [AlarmState::Ok, AlarmState::Alarm, AlarmState::InsufficientData] {
                let more = json!({
                    "evaluation_periods": 3, "datapoints_to_alarm": case["datapoints_to_alarm"],
                    "treat_missing_data": treatment,
                });
                let mut alarm = alarm(1, &cpu_alarm("web", "up", &more));
                alarm.status.state = before;
                evaluate(&mut alarm, 5, &values);
                let kept = json!(before);
                let expected =
                    if case[treatment] == "unchanged" { &kept } else { &case[treatment] };
                assert_eq!(json!(alarm.status.state), *expected, "{treatment}: {case}");
            }
        }
    }
}

#[test]
fn a_lone_new_breach_is_not_yet_an_alarm() {
    let mut alarm = alarm(1, &cpu_alarm("web", "up", &json!({"evaluation_periods": 3})));
    for (now, state) in [(1, "insufficient_data"), (2, "insufficient_data"), (3, "alarm")] {
        evaluate(&mut alarm, now, &[(0, 90.0)]);
        assert_eq!(json!(alarm.status.state), state);
    }
}

#[test]
fn each_statistic_and_action_value_picks_its_number() {
    let values = [(0, 500.0), (9, 700.0), (10, 70.0), (15, 80.0), (19, 120.0), (20, 9999.0)];
    for (more, expected) in [
        (json!({}), 90),
        (json!({"statistic": "Sum"}), 270),
        (json!({"statistic": "Minimum"}), 70),
        (json!({"statistic": "Maximum"}), 120),
        (json!({"statistic": "SampleCount"}), 3),
        (json!({"evaluation_periods": 2, "action_value": "average"}), 345),
        (json!({"evaluation_periods": 2, "action_value": "minimum"}), 90),
        (json!({"evaluation_periods": 2, "action_value": "maximum"}), 600),
        (json!({"action_value": "maximum"}), 90),
    ] {
        let mut alarm = alarm(1, &watching("cpu", "up", &more));
        evaluate(&mut alarm, 20, &values);
        assert_eq!(alarm.status.value, Some(Number::from(expected)), "{more}");
    }
}

#[test]
fn an_average_of_equal_values_does_not_exceed_them() {
    let mut alarm = alarm(1, &watching("cpu", "up", &json!({"comparison": ">", "threshold": 0.1})));
    evaluate(&mut alarm, 10, &[(0, 0.1), (1, 0.1), (2, 0.1)]);
    assert_eq!(alarm.status.state, AlarmState::Ok);
}

#[test]
fn a_long_period_is_evaluated_each_minute_and_fires_once_a_period() {
    let mut world = World::new(1, &[change(1)]);
    world.alarms.push(alarm(1, &watching("cpu", "p0", &json!({"period": "5m"}))));
    world.run(700, |_| [("cpu", 90.0)]);
    let fired: Vec<_> = world.decisions.iter().map(|decision| decision.at).collect();
    assert_eq!(fired, [at(60), at(360), at(660)]);
}

#[test]
fn a_state_that_is_merely_kept_fires_nothing() {
    let mut world = World::new(1, &[change(1)]);
    world.alarms.push(alarm(1, &watching("cpu", "p0", &json!({"treat_missing_data": "ignore"}))));
    world.run(10, |_| [("cpu", 90.0)]);
    world.run(300, |_| []);
    assert_eq!(world.alarms[0].status.state, AlarmState::Alarm);
    assert_eq!((world.sizes(), world.decisions.len()), (vec![2], 3));
}

#[test]
fn the_largest_resulting_size_goes_first() {
    let percent = json!({"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": -25});
    let mut world = World::new(8, &[change(-3), percent]);
    world.alarms = vec![
        alarm(1, &watching("cpu", "p0", &json!({}))),
        alarm(2, &watching("cpu", "p1", &json!({}))),
    ];
    world.run(10, |_| [("cpu", 90.0)]);
    assert_eq!(world.sizes()[0], 6);
}

#[test]
fn two_alarms_on_one_policy_make_one_change_at_the_worse_value() {
    let mut world = World::new(1, &[change(1)]);
    world.alarms = vec![
        alarm(1, &watching("a", "p0", &json!({}))),
        alarm(2, &watching("b", "p0", &json!({}))),
    ];
    world.run(10, |_| [("a", 80.0), ("b", 95.0)]);
    assert_eq!(world.sizes(), [2]);
    assert_eq!(world.decisions[0].value, Some(95.into()));
}

#[test]
fn an_alarm_that_fires_for_more_holds_scale_ins_until_it_stops() {
    let mut world = World::new(5, &[with(change(1), &json!({"cooldown": "1h"})), change(-1)]);
    world.alarms = vec![
        alarm(1, &watching("cpu", "p0", &json!({"period": 30}))),
        alarm(2, &watching("idle", "p1", &json!({}))),
    ];
    world.run(20, |_| [("cpu", 90.0)]);
    world.run(40, |_| [("cpu", 90.0), ("idle", 90.0)]);
    assert_eq!(world.sizes(), [6]);
    assert_eq!(world.decisions.last().unwrap().reason, Reason::ScaleOutFiring);

    world.run(30, |_| [("cpu", 10.0), ("idle", 90.0)]);
    assert_eq!(world.sizes(), [6, 5]);
}
