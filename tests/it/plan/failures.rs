//! Members and calls that fail.

use std::time::Duration;

use serde_json::json;
use tidegate::domain::{
    reconcile::{
        driver::{
            ObservedCount,
            ObservedState::{Failed, Ready, Starting},
        },
        plan::{self, Action, Pace},
    },
    scaling::decision::Reason,
};

use super::world::{POLL_INTERVAL, World};

#[test]
fn a_replacement_takes_the_number_of_a_member_that_can_go_at_once() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"]}));
    world.set_state("web-0", Failed);
    world.members.get_mut("web-0").unwrap().detail = Some("Exited\n 1".to_owned());
    world.settle();
    assert_eq!(world.take_calls(), ["reload edge", "delete web-0", "create web-0", "reload edge"]);
    let noted = world.history.last().unwrap();
    assert_eq!(noted.reason, Reason::MemberFailed);
    assert_eq!(noted.message, "web-0 has failed (Exited  1), and is being replaced");

    world.members.remove("web-1");
    world.settle();
    assert_eq!(world.names(), ["web-0", "web-1"]);
}

#[test]
fn one_that_timed_out_long_after_its_drain_goes_at_once_too() {
    let fields = json!({"load_balancers": ["edge"], "drain": 10, "settle_timeout": 60});
    let mut world = World::settled(2, fields);
    world.set_state("web-0", Starting);
    world.run(59);
    assert_eq!(world.take_calls(), ["reload edge"]);
    world.settle();
    assert_eq!(world.take_calls(), ["delete web-0", "create web-0", "reload edge"]);
}

#[test]
fn a_broken_member_that_lingers_does_not_hold_up_its_replacement() {
    for (drain, refused) in [(60, &[][..]), (0, &["delete"]), (0, &["reload"])] {
        let mut world = World::settled(2, json!({"load_balancers": ["edge"], "drain": drain}));
        world.refuse(refused);
        world.set_state("web-0", Failed);
        world.run(5);
        assert_eq!(world.names(), ["web-0", "web-1", "web-2"], "{refused:?}");
        world.refuse(&[]);
        world.settle();
        assert_eq!(world.names(), ["web-1", "web-2"]);
    }
}

#[test]
fn replacements_that_keep_failing_wait_longer_each_time() {
    let mut world = World::new(1, json!({}));
    world.born_as = Failed;
    world.run(3600);
    let gaps = world.gaps("create web-0");
    assert!(gaps[0] == 3 && gaps.is_sorted_by(|a, b| a <= b), "{gaps:?}");
    assert!((300..=310).contains(gaps.last().unwrap()) && gaps.len() < 22, "{gaps:?}");
}

#[test]
fn members_that_fail_one_after_another_are_each_replaced_once_that_is_confirmed() {
    let mut world = World::settled(12, json!({}));
    world.run(1);
    for number in 0..12 {
        world.members.remove(&format!("web-{number}"));
        world.run(4);
        assert_eq!(world.members.len(), 12, "after web-{number}");
    }
}

#[test]
fn a_failing_call_backs_off_and_starts_afresh_when_the_size_changes() {
    for (call, service) in
        [("create web-0", None), ("set 1", Some(ObservedCount { count: 0, ready: 0, hold: None }))]
    {
        let mut world = World::new(1, json!({}));
        world.service = service;
        world.refuse(&["create", "set"]);
        world.run(200);
        assert_eq!(world.gaps(call), [1, 2, 4, 8, 16, 32, 60, 60]);
        assert_eq!(world.group.status.driver_error.as_deref(), Some(call), "also between tries");
        assert_eq!(world.history.last().unwrap().reason, Reason::DriverError);

        world.refuse(&[]);
        world.resize(2);
        world.round();
        assert_eq!(world.service.as_ref().map_or(world.members.len(), |it| it.count as usize), 2);
        assert_eq!(world.group.status.driver_error, None);
    }
}

#[test]
fn jitter_takes_off_up_to_half() {
    for (jitter, millis) in [(0.0, 500), (0.5, 750), (1.0, 1000)] {
        let pace = Pace { poll_interval: POLL_INTERVAL, jitter };
        let mut world = World::new(1, json!({}));
        let wait = world.transact(|loaded, state| plan::fail(loaded, state, "no".into(), pace));
        assert_eq!(wait, Duration::from_millis(millis));
    }
}

#[test]
fn while_one_member_backs_off_the_others_are_still_served() {
    let mut world = World::new(3, json!({"load_balancers": ["edge"]}));
    world.born_as = Starting;
    world.refuse(&["create web-0"]);
    world.run(125);
    world.take_calls();

    world.set_state("web-1", Ready);
    world.members.remove("web-2");
    world.run(4);
    assert_eq!(world.take_calls(), ["reload edge", "create web-2"]);
    assert_eq!(world.group.status.driver_error.as_deref(), Some("create web-0"));
}

#[test]
fn calls_that_have_failed_go_last() {
    let mut world = World::settled(2, json!({}));
    world.members.remove("web-0");
    world.refuse(&["create"]);
    world.run(5);
    world.set_state("web-1", Failed);
    world.plan();
    world.now += Duration::from_mins(1);
    let actions = world.plan().actions;
    assert!(matches!(actions[..], [Action::Delete { .. }, Action::Create { .. }]), "{actions:?}");
}

#[test]
fn a_broken_load_balancer_holds_up_deletions_and_nothing_else() {
    let mut world = World::settled(2, json!({"load_balancers": ["bad", "good"]}));
    world.refuse(&["reload bad"]);
    world.resize(1);
    world.run(100);
    assert_eq!(world.gaps("reload bad"), [1, 2, 4, 8, 16, 32]);
    world.resize(3);
    world.run(1);
    assert_eq!(world.names(), ["web-0", "web-1", "web-2"]);
    assert_eq!(world.listed("good"), ["web-0", "web-1", "web-2"]);
}

#[test]
fn a_failed_observation_changes_no_member() {
    let mut world = World::settled(2, json!({}));
    let before = world.state.members.clone();
    world.refuse(&["list"]);
    assert!(world.run(3600) < 70);
    assert_eq!((world.take_calls().len(), &world.state.members), (0, &before));
}

#[test]
fn a_group_that_stays_unready_is_soon_looked_at_no_more_than_a_settled_one() {
    let mut world = World::new(3, json!({}));
    world.service = Some(ObservedCount { count: 3, ready: 2, hold: None });
    assert!(world.run(2) >= 5, "a change is watched closely at first");
    world.run(1200);
    assert_eq!(world.run(599), 60);
}
