//! Creating, editing and deleting schedules while they matter.

use serde_json::{Value, json};
use tidegate::domain::{group::Phase, scaling::decision::Reason, value::size::Size};

use super::rig::{Rig, name, time};

fn at_noon() -> Rig {
    let mut web = Rig::new(&json!({}));
    web.run_until("12:00");
    web
}

fn office(duration: &str, min: u32, desired: u32) -> Value {
    json!({"cron": "0 8 * * *", "duration": duration, "min_size": min, "desired_capacity": desired})
}

#[test]
fn a_new_window_is_joined_and_other_schedules_wait_for_a_run() {
    let mut web = at_noon();
    web.put("standing", &json!({"cron": "0 8 * * *", "min_size": 9}));
    web.put("resize", &json!({"at": time("11:00"), "desired_capacity": 9}));
    web.put(
        "later",
        &json!({"cron": "0 8 * * *", "starts_at": time("09:00"), "duration": "9h", "min_size": 9}),
    );
    assert_eq!((web.state(), web.0.entries().len()), ((1, 1, 10), 1));
    web.put("office", &office("10h", 4, 6));
    assert_eq!(web.state(), (4, 6, 10));
}

#[test]
fn an_edit_applies_its_limits_at_once_and_never_repeats_the_run() {
    let mut web = at_noon();
    web.put("office", &office("10h", 2, 8));
    web.resize(3);
    web.put("office", &office("10h", 4, 9));
    assert_eq!(web.state(), (4, 4, 10));
    assert!(web.told().contains("schedule office was edited"));
    web.put("office", &office("4h", 4, 9));
    assert_eq!(web.state(), (1, 4, 10));
    web.put("office", &office("5h", 4, 9));
    assert_eq!((web.state(), web.0.group().state.due_at), ((4, 4, 10), Some(time("13:00"))));
}

#[test]
fn standing_limits_follow_an_edit_and_let_go_when_moved_to_the_future() {
    let mut web = at_noon();
    web.put("sale", &json!({"at": time("13:00"), "min_size": 4}));
    web.run_until("14:00");
    web.put("sale", &json!({"at": time("13:00"), "min_size": 5}));
    assert_eq!(web.state(), (5, 5, 10));
    web.put("sale", &json!({"at": time("20:00"), "min_size": 9}));
    assert_eq!(web.state(), (1, 5, 10));
    web.run_until("20:00");
    assert_eq!(web.state(), (9, 9, 10));
}

#[test]
fn deleting_ends_the_limits_and_revives_none() {
    let mut web = at_noon();
    web.put("first", &json!({"at": time("13:00"), "min_size": 12}));
    web.put("second", &json!({"at": time("14:00"), "min_size": 15}));
    web.run_until("15:00");
    web.delete("second");
    assert_eq!(
        web.told(),
        "schedule:second clamped: web scaled in from 15 to 10: schedule second was deleted; the \
         limits are 1..10"
    );
}

#[test]
fn swapping_windows_and_limits_in_one_transaction_leaves_no_dip() {
    let mut web = at_noon();
    web.put("old", &office("10h", 20, 20));
    web.0.remove_schedule(&name("old"));
    web.stage("new", &json!({"cron": "0 9 * * *", "duration": "9h", "max_size": 30}));
    web.patch(&json!({"max_size": 5}));
    assert_eq!((web.sizes(), web.state()), (vec![1, 20], (1, 20, 30)));
}

#[test]
fn the_groups_own_limits_wait_beneath_a_window() {
    let mut web = at_noon();
    web.put("wide", &json!({"cron": "0 8 * * *", "duration": "10h", "max_size": 30}));
    web.patch(&json!({"desired_capacity": 25}));
    web.patch(&json!({"max_size": 5}));
    assert_eq!(web.state(), (1, 25, 30));
    web.run_until("18:00");
    assert_eq!(web.state(), (1, 5, 5));
}

#[test]
fn a_service_is_adopted_at_its_own_size_and_then_follows_the_window() {
    let mut web = at_noon();
    web.0.reprovision(Phase::Adopting);
    web.put("office", &office("10h", 1, 8));
    assert_eq!((web.state(), web.last().decision.reason), ((1, 1, 10), Reason::Adopting));
    web.put("office", &office("10h", 4, 8));
    web.0.adopt(Size::saturating(2)).unwrap();
    assert_eq!(
        web.told(),
        "schedule:office clamped: web scaled out from 2 to 4: schedule office is in force; the \
         limits are 4..10"
    );
}
