//! Values that come while members are not ready, or that are older than they look.

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;
use tidegate::domain::{
    input::warning::WarningCode::ValueRepeats,
    scaling::decision::{Outcome, Reason},
};

use super::{
    change,
    interplay::{edit_group, notify, queue, watch},
    tracking::{execute, target},
    with,
    world::{World, at},
};
use crate::support::seeded;

/// A target of 60 on `cpu`, which it reads itself or is handed by an alarm.
fn tracking(size: usize, by_alarm: bool) -> World {
    let own = if by_alarm { json!({"metric": null}) } else { json!({}) };
    let mut world = World::new(size, &[target("cpu", &with(own, &json!({"scale_in_after": 0})))]);
    if by_alarm {
        watch(&mut world, &json!({"threshold": 0}));
    }
    world
}

#[test]
fn an_overloaded_group_with_few_members_ready_keeps_its_size() {
    for by_alarm in [false, true] {
        let mut world = tracking(10, by_alarm);
        world.run(1, |_| []);
        world.ready_percent = 40;
        world.run(900, |_| [("cpu", 100.0)]);
        assert_eq!(world.sizes(), [0; 0]);
        assert!(world.last().message.ends_with("4 of 10 were ready"), "{:?}", world.last());
    }
}

#[test]
fn members_that_are_not_ready_count_as_on_target_when_the_value_is_low() {
    for (ready_percent, value, size) in
        [(0, 1.0, 10), (40, 30.0, 8), (100, 30.0, 5), (200, 50.0, 10)]
    {
        let mut world = World::new(10, &[json!({"target_value": 60, "scale_in_after": 0})]);
        world.run(1, |_| []);
        world.ready_percent = ready_percent;
        world.run(1, |_| []);
        execute(&mut world, value);
        assert_eq!(world.size(), size, "{ready_percent}% ready");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_value_moves_the_size_against_its_own_direction(
        cooldown in select(&[0, 15][..]),
        held in any::<bool>(),
        start_up in 0..25_i64,
        events in vec((0..6, select(&[0, 5, 30, 59, 60, 61, 100, 200][..]), 0..200_usize), 1..25),
    ) {
        let sustain = if held && cooldown > 0 { 600 } else { 0 };
        let more = json!({"scale_in_after": 0, "cooldown": cooldown, "sustain": sustain});
        let mut world = World::new(10, &[target("own", &more)]);
        edit_group(&mut world, &json!({"settle_timeout": 10}));
        watch(&mut world, &json!({"threshold": 0}));
        world.start_up = start_up;
        for (path, value, number) in events {
            let (value, before) = (f64::from(value), world.size());
            match path {
                0 => world.run(10, |_| [("own", value)]),
                1 => world.run(10, |_| [("cpu", value)]),
                2 => drop(execute(&mut world, value)),
                3 => notify(&mut world, value),
                4 => edit_group(&mut world, &json!({"desired_capacity": number})),
                _ => world.ready_percent = number,
            }
            if path == 2 || path == 3 {
                prop_assert!(world.size() == before || world.size().cmp(&before) == value.total_cmp(&60.0));
            }
        }
        world.run(30, |_| []);
        for decision in world.decisions.iter().filter(|it| it.outcome() == Outcome::Applied) {
            let (subject, value) = (decision.subject.as_ref().unwrap(), decision.value.unwrap());
            prop_assert_eq!(subject.to.cmp(&subject.from), value.cmp(&60.into()), "{:?}", decision);
        }
    }
}

#[test]
fn a_value_that_is_refreshed_every_sixth_period_is_answered_once() {
    for (by_alarm, start_up, offset) in
        [(false, 0, 0), (false, 25, 3), (false, 58, 7), (true, 0, 0), (true, 95, 5)]
    {
        let mut world = tracking(4, by_alarm);
        world.start_up = start_up;
        world.run(offset, |_| []);
        for _ in 0..30 {
            let mut measured = None;
            world.run(60, |ready| [("cpu", *measured.get_or_insert(480.0 / ready))]);
        }
        assert_eq!(world.sizes(), [8], "members start in {start_up}s");
        assert!(!world.warns(ValueRepeats));
        let why = "the value has not changed since 4 were ready";
        assert!(start_up == 58 || world.decisions.iter().any(|it| it.message.contains(why)));
    }
}

#[test]
fn the_first_new_value_after_a_repeat_may_be_from_before_the_members_came() {
    let mut world = tracking(4, false);
    for value in [120.0, 119.0, 60.0] {
        world.run(60, |_| [("cpu", value)]);
    }
    assert_eq!(world.sizes(), [8]);
}

#[test]
fn a_saturated_value_counts_again_after_ten_periods_with_a_warning_for_an_hour() {
    let mut world = tracking(6, false);
    let cpu = |ready: f64| [("cpu", (1020.0 / ready).min(100.0))];
    world.run(100, cpu);
    assert_eq!((world.sizes(), world.warns(ValueRepeats)), (vec![10], false));
    world.run(10, cpu);
    assert_eq!((world.sizes(), world.warns(ValueRepeats)), (vec![10, 17], true));
    world.run(3599, |_| []);
    assert!(world.warns(ValueRepeats));
    world.run(1, |_| []);
    assert!(!world.warns(ValueRepeats));
}

#[test]
fn a_low_value_that_repeats_lowers_the_size_once() {
    for (value, size, warns) in [(30.0, 8, true), (0.0, 0, false)] {
        let mut world = tracking(16, false);
        world.run(600, |_| [("cpu", value)]);
        assert_eq!((world.sizes(), world.warns(ValueRepeats)), (vec![size], warns));
    }
}

#[test]
fn data_that_an_alarms_look_back_finds_again_makes_one_change() {
    // The longer period slides by the minute.
    for (period, amount) in [(10, 1), (10, -1), (300, 1)] {
        let mut world = World::new(10, &[change(amount)]);
        watch(&mut world, &json!({"period": period}));
        for changes in 1..=3 {
            world.run(1, |_| [("cpu", 90.0)]);
            world.run(3 * period - 1, |_| []);
            assert_eq!((world.sizes().len(), world.last().reason), (changes, Reason::Duplicate));
        }
    }
}

#[test]
fn data_that_a_cooldown_refused_still_counts_when_it_is_found_again() {
    let mut world = World::new(1, &[with(change(1), &json!({"cooldown": 25}))]);
    watch(&mut world, &json!({}));
    world.run(20, |_| [("cpu", 90.0)]);
    world.run(100, |_| []);
    assert_eq!(world.sizes(), [2, 3]);
}

#[test]
fn nothing_that_a_policy_remembers_outlives_a_clock_that_is_put_back() {
    let paced = json!({"cooldown": 15});
    let mut world = World::new(2, &[with(change(1), &paced), queue(&paced)]);
    watch(&mut world, &json!({}));
    world.skip(8 * 3600);
    world.run(10, |_| [("cpu", 90.0), ("queue", 50.0)]);
    world.run(10, |_| [("cpu", 90.0), ("queue", 500.0)]);
    let latest_time = |world: &World| {
        let memories = json!(world.loaded.policies().map(|it| &it.state).collect::<Vec<_>>());
        memories.to_string().split('"').filter_map(|text| text.parse().ok()).max()
    };
    assert!(world.loaded.policies().all(|policy| policy.state.pending.is_some()));
    assert!(latest_time(&world) > Some(at(8 * 3600)));

    world.rewind(100);
    assert_eq!(latest_time(&world), Some(at(180)), "two periods and a minute, for the firing");
    assert_eq!(world.loaded.policy("p1").unwrap().due_at(), Some(at(110)));
}
