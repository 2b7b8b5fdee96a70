//! Schedules, after the clock has been put back.

use chrono::TimeDelta;
use proptest::prelude::*;
use serde_json::json;
use tidegate::domain::Time;

use crate::{
    schedules::rig::{Rig, name, time},
    support::seeded,
};

fn rewind(web: &mut Rig, to: Time) {
    web.0.rewind(to);
    web.0.finish();
    let once = (web.0.group().clone(), web.0.entries().len());
    web.0.rewind(to);
    web.0.finish();
    assert_eq!((web.0.group().clone(), web.0.entries().len()), once, "twice is as once");
}

/// Standing limits for the day and for the night, at noon, with the size since raised to 9.
fn noon() -> Rig {
    let mut web = Rig::new(&json!({}));
    web.put("day", &json!({"cron": "0 8 * * *", "min_size": 4, "desired_capacity": 5}));
    web.put("night", &json!({"cron": "0 18 * * *", "min_size": 2, "desired_capacity": 3}));
    web.run_until("12:00");
    web.resize(9);
    web
}

#[test]
fn a_run_that_a_fast_clock_brought_early_is_taken_back_and_made_at_its_time() {
    let mut web = noon();
    web.wake_at(time("20:00"));
    assert_eq!(web.state(), (2, 3, 10));
    rewind(&mut web, time("12:00"));
    assert_eq!(web.state(), (4, 4, 10));
    assert!(web.told().contains("schedule day was put back with the database's clock"));
    assert_eq!(web.0.schedule(&name("night")).unwrap().progress.last_run, None);
    web.run_until("18:00");
    assert_eq!(web.state(), (2, 3, 10));
}

#[test]
fn limits_that_only_a_fast_clock_ever_set_do_not_stand() {
    let mut web = Rig::new(&json!({}));
    web.put("night", &json!({"cron": "0 18 * * *", "max_size": 2}));
    web.wake_at(time("20:00"));
    rewind(&mut web, time("12:00"));
    assert_eq!(web.state(), (1, 1, 10));
}

#[test]
fn a_slow_clock_that_returns_does_not_repeat_the_mornings_size() {
    let mut web = noon();
    rewind(&mut web, time("04:00"));
    assert_eq!(web.state(), (1, 9, 10));
    web.wake_at(time("12:00"));
    assert_eq!(web.state(), (4, 9, 10));
    assert!(web.told().contains("did not repeat its run of 2027-01-04T08:00:00Z"));
    web.wake_at(time("19:00"));
    assert_eq!(web.state(), (2, 3, 10), "a run that was never made is still made up");
}

#[test]
fn after_a_lasting_step_back_runs_come_round_again() {
    let mut web = noon();
    rewind(&mut web, time("04:00"));
    web.run_until("08:00");
    assert_eq!(web.state(), (4, 5, 10));
}

#[test]
fn a_step_under_a_minute_repeats_nothing() {
    let mut web = Rig::new(&json!({}));
    web.put("early", &json!({"cron": "0 7 * * *", "duration": "1h", "min_size": 6}));
    web.put("day", &json!({"cron": "0 8 * * *", "min_size": 2, "desired_capacity": 3}));
    web.put("lunch", &json!({"cron": "0 12 * * *", "duration": "1h", "min_size": 5}));
    for edge in ["08:00", "13:00"] {
        web.run_until(edge);
        web.resize(4);
        let entries = web.0.entries().len();
        rewind(&mut web, time(edge) - TimeDelta::seconds(59));
        web.run_to(time(edge) + TimeDelta::minutes(5));
        assert_eq!((web.state(), web.0.entries().len()), ((2, 4, 10), entries), "{edge}");
    }
}

#[test]
fn a_window_that_a_fast_clock_closed_opens_again_and_sets_no_size() {
    let mut web = Rig::new(&json!({}));
    let once = "2027-01-04T08:00:00Z";
    web.put("sale", &json!({"at": once, "duration": "10h", "min_size": 4, "desired_capacity": 5}));
    web.run_until("12:00");
    web.resize(9);
    web.wake_at(time("20:00"));
    rewind(&mut web, time("12:00"));
    assert_eq!(web.state(), (4, 9, 10));
    web.run_until("18:00");
    assert_eq!(web.state(), (1, 9, 10));
}

#[test]
fn a_schedule_made_under_a_fast_clock_misses_no_run() {
    let mut web = Rig::new(&json!({}));
    web.wake_at(time("20:00"));
    web.put("night", &json!({"cron": "0 18 * * *", "desired_capacity": 3}));
    rewind(&mut web, time("12:00"));
    web.run_until("18:00");
    assert_eq!(web.sizes(), [1, 3]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_limits_are_those_of_a_clock_that_never_stepped(
        schedules in prop::collection::vec((0..24, 0..6, 1..9), 1..5),
        hour in 0..60_i64,
        step in -40..40_i64,
    ) {
        let [mut steady, mut stepped] = [(); 2].map(|()| Rig::new(&json!({})));
        let now = time("00:30") + TimeDelta::hours(hour);
        for web in [&mut steady, &mut stepped] {
            for (number, (start, hours, min)) in schedules.iter().enumerate() {
                let (cron, duration) = (format!("0 {start} * * *"), Some(hours * 3600));
                let duration = duration.filter(|seconds| *seconds > 0);
                let definition = json!({"cron": cron, "duration": duration, "min_size": min});
                web.put(&format!("s{number}"), &definition);
            }
            web.run_to(now);
        }
        let wrong = now + TimeDelta::hours(step);
        if step > 0 {
            stepped.wake_at(wrong);
            rewind(&mut stepped, now);
        } else {
            rewind(&mut stepped, wrong);
            stepped.wake_at(now);
        }
        for later in (0..30).map(|hours| now + TimeDelta::hours(hours)) {
            steady.run_to(later);
            stepped.run_to(later);
            prop_assert_eq!(stepped.0.group().limits(), steady.0.group().limits(), "{}", later);
        }
    }
}
