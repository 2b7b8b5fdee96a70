//! Data that is incomplete may raise a size, and never lowers one. `sources` has the replies.

use serde_json::{Value, json};
use tidegate::domain::{
    input::warning::WarningCode::IncompleteData, metric::Sampling, scaling::decision::Reason,
    value::seconds::Seconds,
};

use super::{
    change,
    interplay::{queue, watch},
    world::{World, at},
};

/// A query that is sampled every second, and has been answered since then or is failing.
fn sampled(answered_since: Option<i64>) -> Sampling {
    let error = answered_since.is_none().then(|| "HTTP 503".to_owned());
    Sampling {
        every: Seconds::new(1),
        error,
        partial: None,
        answered_since: answered_since.map(at),
    }
}

/// A group of 10 that loses a member when `cpu` is below 70.
fn shrinking(alarm: &Value) -> World {
    let mut world = World::new(10, &[change(-1)]);
    watch(&mut world, &super::with(json!({"comparison": "<"}), alarm));
    world
}

#[track_caller]
fn assert_refused(world: &World, why: &str) {
    assert_eq!((world.size(), world.last().reason), (10, Reason::IncompleteData));
    assert!(world.last().message.contains(why), "{:?}", world.last());
    assert!(world.warns(IncompleteData));
}

#[test]
fn a_partial_sum_of_40_does_not_take_ten_members_to_one() {
    let mut world = World::new(10, &[queue(&json!({"target_value": 40}))]);
    world.run(100, |_| [("queue", 400.0)]);
    world.partial = true;
    world.run(600, |_| [("queue", 40.0)]);
    assert_refused(&world, "partial answer");

    world.partial = false;
    world.run(50, |_| [("queue", 40.0)]);
    assert_eq!((world.size(), world.warns(IncompleteData)), (10, false));
    world.run(10, |_| [("queue", 40.0)]);
    assert_eq!(world.size(), 1);
}

#[test]
fn partial_data_can_raise_a_size() {
    for (policy, size) in [(queue(&json!({})), 50), (change(1), 11)] {
        let mut world = World::new(10, &[policy]);
        watch(&mut world, &json!({}));
        world.partial = true;
        world.run(10, |_| [("queue", 500.0), ("cpu", 500.0)]);
        assert_eq!(world.size(), size);
    }
}

#[test]
fn a_target_with_partial_data_lets_no_other_policy_scale_in() {
    let mut world = World::new(10, &[change(-1), queue(&json!({}))]);
    world.partial = true;
    world.run(100, |_| [("queue", 10.0)]);
    assert_eq!(super::tracking::execute(&mut world, 0.0).reason, Reason::ScaleOutFiring);
}

#[test]
fn an_alarm_on_partial_data_scales_nothing_in_though_its_look_back_finds_it_again() {
    for policy in [change(-1), queue(&json!({"metric": null, "scale_in_after": 0}))] {
        let mut world = World::new(10, &[policy]);
        watch(&mut world, &json!({"comparison": "<"}));
        world.partial = true;
        world.run(10, |_| [("cpu", 10.0)]);
        world.run(20, |_| []);
        assert_refused(&world, "partial answer");
        assert!(world.alarms[0].status.reason.ends_with("the source gave a partial answer"));
    }
}

#[test]
fn an_alarm_scales_in_when_its_complete_periods_are_enough() {
    for (alarm, size) in [
        (json!({"datapoints_to_alarm": 3}), 10),
        (json!({"datapoints_to_alarm": 2}), 9),
        (json!({"datapoints_to_alarm": 2, "action_value": "average"}), 10),
    ] {
        let mut world = shrinking(&super::with(json!({"evaluation_periods": 3}), &alarm));
        for partial in [false, true, false] {
            world.partial = partial;
            world.run(10, |_| [("cpu", 10.0)]);
        }
        assert_eq!(world.size(), size, "{alarm}");
    }
}

#[test]
fn a_sum_or_a_count_that_lacks_samples_is_incomplete() {
    for (statistic, samples, size) in
        [("Sum", 9, 10), ("SampleCount", 9, 10), ("Sum", 10, 9), ("Average", 1, 9)]
    {
        let target = json!({"statistic": statistic, "target_value": 1000, "scale_in_after": 0, "max_scale_in": 1});
        for mut world in
            [shrinking(&json!({"statistic": statistic})), World::new(10, &[queue(&target)])]
        {
            world.sampling = Some(sampled(Some(0)));
            world.run(samples, |_| [("cpu", 1.0), ("queue", 1.0)]);
            world.run(10 - samples, |_| []);
            assert_eq!(world.size(), size, "{statistic} of {samples}");
            if size == 10 {
                assert_refused(&world, "samples are missing");
            }
        }
    }
}

#[test]
fn missing_data_that_counts_as_breaching_scales_in_only_if_the_query_was_answered() {
    for (sampling, size) in [(None, 9), (Some(Some(0)), 9), (Some(Some(1)), 10), (Some(None), 10)] {
        let mut world = shrinking(&json!({"treat_missing_data": "breaching"}));
        world.sampling = sampling.map(sampled);
        world.run(10, |_| []);
        assert_eq!(world.size(), size, "{sampling:?}");
        if size == 10 {
            assert_refused(&world, "not been answered");
        }
    }
}

#[test]
fn pushes_that_an_outage_kept_out_are_not_taken_for_silence() {
    let mut world = shrinking(&json!({"treat_missing_data": "breaching"}));
    world.run(10, |_| [("cpu", 90.0)]);
    world.skip(600);
    world.run(1, |_| []);
    assert_refused(&world, "may have been down");
    world.run(9, |_| []);
    assert_eq!(world.size(), 9);
}

#[test]
fn a_breach_followed_by_silence_scales_nothing_in() {
    let mut world = shrinking(&json!({"evaluation_periods": 3}));
    world.run(10, |_| [("cpu", 10.0)]);
    world.run(20, |_| []);
    assert_refused(&world, "too few periods have data");
}

#[test]
fn a_low_value_from_before_a_query_began_to_fail_is_not_acted_on_later() {
    let mut world = shrinking(&json!({}));
    super::interplay::edit_group(&mut world, &json!({"cooldown": 25}));
    world.run(10, |_| [("cpu", 10.0)]);
    world.sampling = Some(sampled(None));
    world.run(20, |_| []);
    assert_refused(&world, "not been answered");
}
