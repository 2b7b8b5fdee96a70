//! Telling steps of the clock from the passing of time.

use chrono::TimeDelta;
use tidegate::domain::{
    Time,
    clock::{Anomaly, Clock, Rewind, Step},
};

use crate::schedules::rig::time;

fn seen_at(now: &str) -> Clock {
    Clock { seen_at: time(now), step: None, prune_after: None, rewind: None }
}

fn step(from: &str, to: &str) -> Step {
    Step { from: time(from), to: time(to) }
}

/// A running replica finds the clock at `to`, a moment after it last looked.
fn set(clock: &mut Clock, to: &str) -> Option<Anomaly> {
    clock.observe(time(to), Some(clock.seen_at))
}

fn run_until(clock: &mut Clock, end: &str) {
    assert_eq!(clock.observe(time(end), Some(time(end))), None);
}

fn false_times(clock: &Clock) -> Option<(Time, Time)> {
    clock.rewind.and_then(Rewind::false_times).map(|times| (times.start, times.end))
}

#[test]
fn jitter_and_a_database_outage_are_no_steps() {
    let mut clock = seen_at("12:00");
    for millis in [-1000, 0, 1000] {
        assert_eq!(clock.observe(time("12:00") + TimeDelta::milliseconds(millis), None), None);
        assert_eq!(clock, seen_at("12:00"));
    }
    run_until(&mut clock, "15:00");
    assert_eq!(clock, seen_at("15:00"));
    assert!(clock.allows_pruning(time("15:00")));
}

#[test]
fn a_step_that_another_replica_has_recorded_is_not_reported_again() {
    let mut clock = seen_at("20:00");
    let later = time("20:00") + TimeDelta::milliseconds(1100);
    assert_eq!(clock.observe(later, Some(time("12:00"))), None);
}

#[test]
fn a_fast_clock_that_returns_has_shown_false_times() {
    let mut clock = seen_at("12:00");
    assert_eq!(set(&mut clock, "20:00"), Some(Anomaly::Forward(step("12:00", "20:00"))));
    assert_eq!(clock.rewind, None);
    run_until(&mut clock, "20:10");
    assert_eq!(set(&mut clock, "12:10"), Some(Anomaly::Back(step("20:10", "12:10"))));
    assert_eq!(false_times(&clock), Some((time("19:59"), time("20:11"))));
    assert!(clock.allows_pruning(time("12:10")));
    assert_eq!(clock.repeats_soon(time("12:10")), None);
}

#[test]
fn so_has_one_that_no_replica_saw_step_either_way() {
    let mut clock = seen_at("12:00");
    assert_eq!(clock.observe(time("20:01"), None), Some(Anomaly::Gap(step("12:00", "20:01"))));
    clock.observe(time("12:03"), None);
    assert_eq!(false_times(&clock), Some((time("20:00"), time("20:02"))));
}

#[test]
fn a_slow_clock_never_makes_true_times_false() {
    // It lands in a night when no replica ran, and later in the span of its own return.
    let mut clock = seen_at("2027-01-03 18:00");
    clock.observe(time("08:00"), None);
    for (now, slow) in [("12:00", "04:00"), ("13:00", "05:00")] {
        run_until(&mut clock, now);
        set(&mut clock, slow);
        assert_eq!(clock.rewind, Some(Rewind { step: step(now, slow), undoes: None }));
        set(&mut clock, now);
    }
}

#[test]
fn nothing_is_pruned_for_an_hour_after_a_step_forward() {
    let mut clock = seen_at("12:00");
    assert!(!clock.allows_pruning(time("20:00")), "not even before the step is recorded");
    set(&mut clock, "20:00");
    for (now, allowed) in [("20:00", false), ("20:59", false), ("21:00", true)] {
        run_until(&mut clock, now);
        assert_eq!(clock.allows_pruning(time(now)), allowed, "{now}");
    }

    set(&mut clock, "23:00");
    set(&mut clock, "01:00");
    run_until(&mut clock, "02:00");
    assert!(clock.allows_pruning(time("02:00")), "a step back does not lengthen the wait");
}

#[test]
fn datapoints_are_cleared_just_ahead_of_a_clock_that_repeats_times() {
    let mut clock = seen_at("12:00");
    set(&mut clock, "04:00");
    assert_eq!(clock.rewind.unwrap().misleading_times(), Some(time("03:45")..time("04:15")));
    assert_eq!(clock.repeats_soon(time("09:00")), Some(time("09:06")..time("09:15")));
    assert_eq!(clock.repeats_soon(time("12:00")), None);

    let mut clock = seen_at("12:00");
    clock.observe(time("12:00") - TimeDelta::seconds(30), None);
    assert_eq!(clock.rewind.unwrap().misleading_times(), None);
}
