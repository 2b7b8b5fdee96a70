//! Target tracking in a closed loop: the metric responds to the members that are ready.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use tidegate::domain::{
    alerting::notification::Reading,
    scaling::{
        activity::Actor,
        decision::{Decision, Reason},
        request::{Request, RequestKind},
    },
    value::number::Number,
};

use super::{
    change, cpu_alarm, with,
    world::{World, alarm, at},
};

pub fn target(metric: &str, more: &Value) -> Value {
    with(json!({"target_value": 60, "metric": {"name": metric}}), more)
}

pub fn execute(world: &mut World, value: f64) -> Decision {
    let reading = Reading { value: Number::new(value), ..Reading::default() };
    let ask = RequestKind::Execute { policy: "p0".parse().unwrap(), reading, honor_cooldown: true };
    world.loaded.handle(&Request::new(ask, Actor::tracking())).unwrap().remove(0).decision
}

#[test]
fn a_value_becomes_a_size() {
    for (size, policy, value, expected) in [
        (10, json!({"target_value": 100}), 150.0, 15),
        (10, json!({"target_value": 100}), 151.0, 16),
        (10, json!({"target_value": 100}), 110.0, 10),
        (10, json!({"target_value": 100}), 90.0, 10),
        (10, json!({"target_value": 100}), 41.0, 5),
        (10, json!({"target_value": 100}), -5.0, 0),
        (10, json!({"target_value": 1e-300}), 1e300, 1000),
        (10, json!({"target_value": 100, "disable_scale_in": true}), 1.0, 10),
        (3, json!({"target_value": 0.1, "tolerance": 0}), 0.2, 6),
        (0, json!({"target_value": 100, "per_member": false}), 1.0, 1),
        (4, json!({"target_value": 100, "per_member": false}), 950.0, 10),
        (4, json!({"target_value": 100, "per_member": false}), 0.0, 0),
    ] {
        let mut world = World::new(size, &[with(json!({"scale_in_after": 0}), &policy)]);
        world.run(1, |_| []);
        execute(&mut world, value);
        assert_eq!(world.size(), expected, "{size} at {value} under {policy}");
    }
}

#[test]
fn a_tenfold_spike_settles_without_overshoot_or_oscillation() {
    // Whenever in a period the spike comes, and whenever in one the members do.
    for (offset, start_up) in [(0, 0), (0, 45), (3, 9), (5, 59), (9, 61), (7, 125)] {
        let mut world = World::new(4, &[target("cpu", &json!({}))]);
        world.start_up = start_up;
        world.run(400 + offset, |ready| [("cpu", 240.0 / ready)]);
        assert_eq!(world.sizes(), [0; 0]);

        world.run(900, |ready| [("cpu", 2400.0 / ready)]);
        let sizes = world.sizes();
        assert!(sizes.is_sorted() && sizes.len() <= 2, "{sizes:?}");
        assert!((37..=40).contains(&world.size()), "{sizes:?}");

        world.run(290, |ready| [("cpu", 240.0 / ready)]);
        assert_eq!(world.sizes(), sizes, "it scaled in before scale_in_after");
        world.run(900, |ready| [("cpu", 240.0 / ready)]);
        assert!(world.sizes()[sizes.len() - 1..].is_sorted_by(|a, b| a > b));
        assert_eq!(world.size(), 4);
    }
}

#[test]
fn noise_around_the_target_changes_nothing() {
    let (mut world, mut random) =
        (World::new(20, &[target("cpu", &json!({}))]), StdRng::seed_from_u64(7));
    world.run(1800, |ready| [("cpu", random.random_range(1080.0..1320.0) / ready)]);
    assert_eq!(world.sizes(), [0; 0]);
}

#[test]
fn it_scales_in_only_to_the_highest_recent_recommendation_and_says_so() {
    let mut world = World::new(10, &[json!({"target_value": 1, "per_member": false})]);
    for (seconds, value, size) in [(1, 2.0, 10), (200, 6.0, 10), (150, 2.0, 6), (151, 2.0, 2)] {
        world.run(seconds, |_| []);
        let decision = execute(&mut world, value);
        assert_eq!(world.size(), size);
        assert_eq!(decision.message.contains("scale_in_after"), size != 2, "{}", decision.message);
    }
}

#[test]
fn missing_data_leaves_the_size_alone_and_does_not_run_the_window_down() {
    let mut world = World::new(10, &[target("cpu", &json!({}))]);
    world.run(60, |_| [("cpu", 60.0)]);
    world.run(1000, |_| []);
    assert_eq!(world.decisions.last().unwrap().reason, Reason::NoValue);
    world.run(290, |_| [("cpu", 6.0)]);
    assert_eq!(world.size(), 10);
    world.run(10, |_| [("cpu", 6.0)]);
    assert_eq!(world.size(), 1);
}

#[test]
fn a_datapoint_is_used_once_and_sparse_ones_still_scale_in() {
    let mut world = World::new(2, &[target("cpu", &json!({"scale_in_after": 30}))]);
    for load in [600.0, 600.0, 120.0, 120.0, 120.0] {
        world.run(1, |ready| [("cpu", load / ready)]);
        world.run(59, |_| []);
    }
    assert_eq!(world.sizes(), [10, 2]);
}

#[test]
fn targets_scale_out_if_any_says_so_and_in_only_as_far_as_all_agree() {
    let total = json!({"per_member": false, "target_value": 1, "scale_in_after": 0});
    let mut world = World::new(5, &[target("a", &total), target("b", &total)]);
    world.run(60, |_| [("a", 2.0), ("b", 20.0)]);
    world.run(60, |_| [("a", 8.0), ("b", 3.0)]);
    assert_eq!(world.sizes(), [20, 8]);

    world.run(60, |_| [("a", 8.0)]);
    world.run(60, |_| [("a", 1.0)]);
    assert_eq!(world.size(), 8);
    assert!(world.decisions.last().unwrap().message.ends_with("policy p1 has no data"));
}

#[test]
fn a_target_and_an_alarm_do_not_fight() {
    let total = json!({"per_member": false, "target_value": 1, "scale_in_after": 0});
    let watching = json!({"metric": {"name": "hot"}, "period": 10});
    for (amount, queue, sizes) in [(2, 1.0, vec![7]), (-2, 5.0, vec![])] {
        let simple = with(change(amount), &json!({"cooldown": "1h"}));
        let mut world = World::new(5, &[target("queue", &total), simple]);
        world.alarms.push(alarm(1, &cpu_alarm("web", "p1", &watching)));
        world.run(300, |_| [("queue", queue), ("hot", 90.0)]);
        assert_eq!(world.sizes(), sizes);
        let last = world.decisions.last().unwrap();
        assert_eq!((last.reason, last.at), (Reason::ScaleOutFiring, at(300)));
    }
}
