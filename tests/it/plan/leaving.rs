//! Busy members, and members that an operator removes or quarantines.

use chrono::TimeDelta;
use serde_json::json;
use tidegate::domain::{
    reconcile::{
        driver::ObservedState,
        member::{MemberReason, MemberState, Refusal},
    },
    scaling::decision::Reason,
};

use super::world::World;

fn list_as_busy(world: &mut World, name: &str, busy: bool) {
    world.members.get_mut(name).unwrap().busy = busy;
}

#[test]
fn a_scale_in_takes_idle_members_first() {
    let mut world = World::settled(4, json!({}));
    world.member(3).set_busy(true).unwrap();
    list_as_busy(&mut world, "web-2", true);
    world.resize(2);
    world.settle();
    assert_eq!(world.names(), ["web-2", "web-3"]);
}

#[test]
fn a_busy_member_leaves_traffic_and_is_waited_for() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"]}));
    (0..2).for_each(|number| world.member(number).set_busy(true).unwrap());
    world.resize(1);
    world.run(3000);
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-0", "web-1"], vec!["web-0"]));
    let view = world.view(1);
    assert_eq!((view.state, view.reason), (MemberState::Draining, MemberReason::Busy));
    assert!(view.message.ends_with("while it is busy, for up to another 10m"), "{}", view.message);

    world.member(1).set_busy(false).unwrap();
    world.settle();
    assert_eq!(world.names(), ["web-0"]);
    assert_eq!(world.rows(Reason::MemberForced), [""; 0]);
}

#[test]
fn the_history_says_once_that_a_member_was_stopped_by_force() {
    let mut world = World::settled(1, json!({"busy_timeout": "5m"}));
    list_as_busy(&mut world, "web-0", true);
    world.refuse(&["delete"]);
    world.resize(0);
    world.run(299);
    assert_eq!(world.take_calls(), [""; 0]);
    world.run(60);
    assert!(world.take_calls_of("delete").len() > 1);
    assert_eq!(
        world.rows(Reason::MemberForced),
        ["web-0 is stopped by force while it is busy, as the busy_timeout of 5m is over"]
    );
    assert_eq!(world.member(0).set_busy(true), Err(Refusal::Stopping));
}

#[test]
fn one_listing_does_not_prove_that_a_member_is_idle() {
    let mut world = World::settled(1, json!({}));
    list_as_busy(&mut world, "web-0", true);
    world.resize(0);
    world.run(60);
    list_as_busy(&mut world, "web-0", false);
    world.round();
    list_as_busy(&mut world, "web-0", true);
    world.run(60);
    assert_eq!(world.names(), ["web-0"]);
    list_as_busy(&mut world, "web-0", false);
    world.run(15);
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn a_member_that_is_taken_back_gets_a_whole_busy_timeout_next_time() {
    let mut world = World::settled(1, json!({"busy_timeout": 100}));
    world.member(0).set_busy(true).unwrap();
    for size in [0, 1, 0] {
        world.resize(size);
        world.run(80);
    }
    assert_eq!(world.take_calls(), [""; 0]);
}

#[test]
fn a_busy_member_that_listings_lose_for_a_while_is_still_waited_for() {
    let mut world = World::settled(1, json!({}));
    world.member(0).set_busy(true).unwrap();
    world.resize(0);
    world.run(10);
    let hidden = world.members.remove("web-0").unwrap();
    world.run(30);
    assert!(world.state.members.is_empty());
    world.members.insert("web-0".into(), hidden);
    world.run(600);
    assert_eq!((world.take_calls(), world.view(0).reason), (vec![], MemberReason::Busy));
}

#[test]
fn a_jump_of_the_clock_cuts_no_job_short() {
    let mut world = World::settled(1, json!({}));
    world.member(0).set_busy(true).unwrap();
    world.resize(0);
    world.run(10);
    world.step_clock(TimeDelta::hours(8));
    world.run(3000);
    assert_eq!(world.names(), ["web-0"]);
}

#[test]
fn a_member_that_crashed_in_a_job_is_not_waited_for_unless_its_driver_calls_it_busy() {
    let mut world = World::settled(8, json!({}));
    world.member(0).set_busy(true).unwrap();
    list_as_busy(&mut world, "web-1", true);
    world.set_state("web-0", ObservedState::Failed);
    world.set_state("web-1", ObservedState::Failed);
    world.run(60);
    assert_eq!(world.take_calls_of("delete"), ["delete web-0"]);
    assert_eq!(world.group.capacity().unwrap().ready.get(), 8);
}

#[test]
fn a_removed_member_drains_beside_its_replacement_and_is_never_taken_back() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"], "drain": 30}));
    world.member(0).protected = true;
    world.member(0).remove(false).unwrap();
    world.run(10);
    assert_eq!(world.listed("edge"), ["web-1", "web-2"]);
    world.resize(3);
    world.settle();
    assert_eq!(world.names(), ["web-1", "web-2", "web-3"]);
}

#[test]
fn the_only_member_serves_until_its_replacement_does() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"]}));
    world.born_as = ObservedState::Starting;
    world.member(0).remove(false).unwrap();
    world.run(60);
    assert_eq!(world.listed("edge"), ["web-0"]);
    world.set_state("web-1", ObservedState::Ready);
    world.settle();
    assert_eq!(world.names(), ["web-1"]);
}

#[test]
fn the_only_member_serves_while_a_busy_one_takes_up_the_room_for_its_replacement() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"]}));
    world.patch(&json!({"max_size": 1}));
    world.member(0).set_busy(true).unwrap();
    for number in 0..2 {
        world.member(number).remove(false).unwrap();
        world.run(60);
        assert_eq!(world.listed("edge"), ["web-1"]);
    }
    world.member(0).set_busy(false).unwrap();
    world.settle();
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-0"], vec!["web-0"]));
    assert_eq!(world.take_calls_of("create"), ["create web-1", "create web-0"]);
}

#[test]
fn the_only_member_serves_while_another_drains_or_cannot_be_deleted() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"], "drain": 30}));
    world.patch(&json!({"max_size": 1}));
    world.refuse(&["delete"]);
    for (number, seconds) in [(0, 10), (1, 10), (1, 60)] {
        world.member(number).remove(false).unwrap();
        world.run(seconds);
        assert_eq!(world.listed("edge"), ["web-1"]);
    }
    world.refuse(&[]);
    world.run(600);
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-0"], vec!["web-0"]));
}

#[test]
fn force_skips_the_job_and_the_hook_but_not_the_drain() {
    let fields = json!({"load_balancers": ["edge"], "drain": 30, "hooks": {"before_delete": {}}});
    let mut world = World::settled(2, fields);
    list_as_busy(&mut world, "web-0", true);
    world.member(0).remove(true).unwrap();
    world.run(25);
    assert_eq!(world.take_calls_of("delete"), [""; 0]);
    world.run(10);
    assert_eq!(world.take_calls_of("delete"), ["delete web-0"]);
    assert!(world.rows(Reason::MemberForced)[0].ends_with("an operator removed it with force"));
}

#[test]
fn a_quarantined_member_is_replaced_and_kept_whatever_happens_to_it() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"]}));
    world.member(0).set_quarantined(true).unwrap();
    world.settle();
    assert_eq!(world.listed("edge"), ["web-1", "web-2"]);
    assert_eq!((world.group.capacity().unwrap().total.get(), world.trouble()), (2, None));

    world.set_state("web-0", ObservedState::Failed);
    world.run(60);
    let hidden = world.members.remove("web-0").unwrap();
    world.run(3600);
    world.members.insert("web-0".into(), hidden);
    world.resize(0);
    world.settle();
    assert_eq!(world.names(), ["web-0"]);
}

#[test]
fn a_member_that_returns_displaces_a_replacement_that_is_not_ready() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"]}));
    world.born_as = ObservedState::Starting;
    world.member(1).set_quarantined(true).unwrap();
    world.run(10);
    assert_eq!(world.member(2).set_quarantined(false), Ok(()));
    world.member(1).set_quarantined(false).unwrap();
    world.settle();
    assert_eq!(
        (world.names(), world.listed("edge")),
        (vec!["web-0", "web-1"], vec!["web-0", "web-1"])
    );
}

#[test]
fn quarantine_saves_a_failed_member_from_repair() {
    let mut world = World::settled(3, json!({"load_balancers": ["edge"], "drain": 60}));
    world.set_state("web-0", ObservedState::Failed);
    world.run(10);
    world.member(0).set_quarantined(true).unwrap();
    world.settle();
    assert_eq!(world.names(), ["web-0", "web-1", "web-2", "web-3"]);
}
