//! Which members come and go, and what the load balancers hear of it.

use serde_json::json;
use tidegate::domain::reconcile::{
    driver::ObservedState::{Failed, Ready, Starting},
    plan::Progress,
};

use super::world::World;

#[test]
fn a_scale_in_takes_the_failed_then_the_starting_then_the_highest_number() {
    let mut world = World::settled(11, json!({}));
    world.set_state("web-3", Failed);
    world.set_state("web-1", Starting);
    for (size, member) in [(10, "web-3"), (9, "web-1"), (8, "web-10"), (7, "web-9")] {
        world.resize(size);
        world.run(1);
        assert_eq!(world.take_calls(), [format!("delete {member}")]);
    }
}

#[test]
fn oldest_goes_by_age_and_new_members_take_the_lowest_free_number() {
    let mut world = World::settled(3, json!({"scale_in_order": "oldest"}));
    for (size, call) in [(2, "delete web-0"), (3, "create web-0"), (2, "delete web-1")] {
        world.resize(size);
        world.run(1);
        assert_eq!(world.take_calls(), [call]);
    }
}

#[test]
fn protection_holds_against_a_scale_in_but_not_a_failure_or_a_deletion() {
    let mut world = World::settled(3, json!({}));
    world.state.members.values_mut().skip(1).for_each(|member| member.protected = true);
    world.resize(0);
    world.settle();
    assert_eq!(world.names(), ["web-1", "web-2"]);

    world.set_state("web-2", Failed);
    world.settle();
    assert_eq!(world.names(), ["web-1"]);

    world.transact(|loaded, _| loaded.start_deleting());
    world.settle();
    assert_eq!((world.plan().progress, world.members.len()), (Progress::Gone, 0));
}

#[test]
fn what_does_not_bear_one_of_our_names_is_neither_counted_nor_touched() {
    let mut world = World::new(1, json!({}));
    let strangers = ["db-0", "web", "web-+1", "web-01", "web-4294967295"];
    for name in strangers {
        world.create(name);
    }
    world.settle();
    world.resize(0);
    world.settle();
    assert_eq!(world.take_calls(), ["create web-0", "delete web-0"]);
    assert_eq!(world.names(), strangers);
}

#[test]
fn a_member_is_unlisted_then_drained_then_deleted() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"], "drain": 60}));
    world.resize(1);
    world.run(59);
    assert_eq!(world.take_calls(), ["reload edge"]);
    world.run(5);
    assert_eq!(world.take_calls(), ["delete web-1"]);
}

#[test]
fn a_scale_out_takes_back_a_member_that_is_draining() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"], "drain": 60}));
    world.resize(1);
    world.run(30);
    world.resize(2);
    world.run(100);
    assert_eq!(world.take_calls(), ["reload edge", "reload edge"]);
    assert_eq!(world.listed("edge"), ["web-0", "web-1"]);
}

#[test]
fn one_that_may_have_been_told_to_stop_is_not_taken_back() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"]}));
    world.refuse(&["delete"]);
    world.resize(1);
    world.run(1);
    world.resize(2);
    world.run(1);
    assert_eq!(world.listed("edge"), ["web-0", "web-2"]);
}

#[test]
fn a_member_that_stopped_being_ready_still_gets_its_drain() {
    let mut world = World::settled(2, json!({"load_balancers": ["edge"], "drain": 60}));
    world.set_state("web-0", Starting);
    world.run(20);
    assert_eq!(world.listed("edge"), ["web-1"]);
    world.resize(1);
    world.run(39);
    assert_eq!(world.names(), ["web-0", "web-1"]);

    // The choice stands.
    world.set_state("web-0", Ready);
    world.run(5);
    assert_eq!(world.take_calls(), ["reload edge", "delete web-0"]);
}

#[test]
fn a_member_with_no_record_is_taken_out_of_the_load_balancers_before_it_goes() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"]}));
    let backup = (world.group.clone(), world.state.clone());
    world.resize(2);
    world.settle();
    (world.group, world.state) = backup;
    world.settle();
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-0"], vec!["web-0"]));
}

#[test]
fn load_balancers_hear_of_an_empty_group_of_being_detached_and_of_a_deletion() {
    let mut world = World::settled(0, json!({"load_balancers": ["a"]}));
    assert!(world.listed("a").is_empty());
    world.resize(1);
    world.settle();
    assert_eq!(world.listed("a"), ["web-0"]);

    world.patch(&json!({"load_balancers": ["b"]}));
    world.settle();
    assert_eq!((world.listed("a"), world.listed("b")), (vec![], vec!["web-0"]));

    world.take_calls();
    world.transact(|loaded, _| loaded.start_deleting());
    world.settle();
    assert_eq!(world.take_calls(), ["reload b", "delete web-0"]);
}

#[test]
fn a_large_change_is_made_in_short_rounds() {
    let mut world = World::new(1000, json!({}));
    assert_eq!(world.plan().actions.len(), 128);
    world.settle();
    assert_eq!(world.take_calls().len(), 1000);
}
