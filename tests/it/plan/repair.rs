//! Replacing single members: on proof, within a budget, and with a record of each.

use serde_json::json;
use tidegate::domain::{
    group::TroubleCode,
    reconcile::driver::ObservedState::{Failed, Finished, Ready, Starting},
    scaling::decision::Reason::{self, MemberFailed, MemberFinished, MemberRecovered},
};

use super::world::World;

#[test]
fn one_listing_of_ten_failed_members_deletes_none_and_leaves_the_balancer_alone() {
    for after in [0, 3] {
        let fields = json!({"load_balancers": ["edge"], "drain": 3, "repair": {"after": after}});
        let mut world = World::settled(10, fields);
        let before = world.history.len();
        world.set_all(Failed);
        world.round();
        world.set_all(Ready);
        world.run(60);
        assert_eq!((world.take_calls(), world.history.len()), (vec![], before));
    }
}

#[test]
fn one_empty_listing_loses_nothing() {
    let mut world = World::settled(4, json!({"load_balancers": ["edge"]}));
    world.state.members.get_mut(&3).unwrap().protected = true;
    let members = std::mem::take(&mut world.members);
    world.round();
    world.members = members;
    world.run(60);
    assert_eq!(world.take_calls(), [""; 0]);
    assert!(world.state.members[&3].protected);
}

#[test]
fn a_member_that_one_listing_makes_up_pushes_out_no_real_one() {
    let mut world =
        World::settled(2, json!({"load_balancers": ["edge"], "scale_in_order": "oldest"}));
    world.create("web-7");
    world.round();
    world.members.remove("web-7");
    world.run(60);
    assert_eq!(world.take_calls(), [""; 0]);

    world.create("web-7");
    world.settle();
    assert_eq!(world.names(), ["web-0", "web-1"], "one that stays is the one to go");
}

#[test]
fn one_empty_listing_does_not_end_a_deletion() {
    let mut world = World::settled(2, json!({"drain": 30}));
    world.transact(|loaded, _| loaded.start_deleting());
    let members = std::mem::take(&mut world.members);
    world.round();
    world.members = members;
    world.settle();
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn one_unhealthy_member_leaves_the_balancer_at_once_and_returns_if_it_recovers() {
    let mut world = World::settled(3, json!({"load_balancers": ["edge"]}));
    world.set_state("web-1", Failed);
    world.run(2);
    assert_eq!(world.listed("edge"), ["web-0", "web-2"]);
    world.set_state("web-1", Ready);
    world.run(60);
    assert_eq!(world.take_calls(), ["reload edge", "reload edge"]);
}

#[test]
fn failed_members_are_given_up_no_faster_than_new_ones_become_ready() {
    let mut world = World::settled(10, json!({"repair": {"max_at_once": 2}}));
    world.born_as = Starting;
    (0..5).for_each(|number| world.set_state(&format!("web-{number}"), Failed));
    world.run(60);
    assert_eq!(world.take_calls_of("delete"), ["delete web-0", "delete web-1"]);
    assert_eq!(world.trouble(), Some(TroubleCode::MembersFailed));
    assert_eq!(world.rows(MemberFailed).len(), 5, "those that wait are in the history too");

    world.set_state("web-0", Ready);
    world.run(60);
    assert_eq!(world.take_calls_of("delete"), ["delete web-2"]);
}

#[test]
fn turnover_is_replaced_after_the_same_wait_each_time() {
    for (is_listed, reason) in [(false, MemberFailed), (true, MemberFinished)] {
        let mut world = World::settled(1, json!({}));
        for _ in 0..8 {
            if is_listed {
                world.set_state("web-0", Finished);
            } else {
                world.members.remove("web-0");
            }
            world.settle();
        }
        assert_eq!(world.gaps("create web-0"), [3; 7]);
        assert_eq!(world.rows(reason).len(), 8);
    }
}

#[test]
fn workers_that_all_finish_together_are_no_mass_failure() {
    let mut world = World::settled(8, json!({}));
    world.set_all(Finished);
    world.run(4);
    assert_eq!(world.take_calls_of("create").len(), 8);
    assert_eq!(world.rows(Reason::MassFailure), [""; 0]);
}

#[test]
fn with_repair_off_a_failed_member_is_kept_out_of_traffic_and_shown() {
    let mut world =
        World::settled(3, json!({"load_balancers": ["edge"], "repair": {"enabled": false}}));
    world.set_state("web-0", Failed);
    world.run(3600);
    assert_eq!(world.take_calls(), ["reload edge"]);
    assert_eq!(
        world.rows(MemberFailed),
        ["web-0 has failed, and is kept, as repair is not enabled"]
    );
    assert_eq!(world.trouble(), Some(TroubleCode::MembersFailed));

    world.set_state("web-0", Ready);
    world.settle();
    assert_eq!(
        (world.rows(MemberRecovered), world.trouble()),
        (vec!["web-0 is ready again"], None)
    );
}

#[test]
fn hands_off_makes_no_call_while_decisions_go_on() {
    let mut world = World::settled(3, json!({"load_balancers": ["edge"], "cooldown": 10}));
    world.policy("up", "ChangeInCapacity", 1, 0);
    world.patch(&json!({"hands_off": true}));
    world.set_state("web-0", Failed);
    world.members.remove("web-1");
    for _ in 0..3 {
        world.run(700);
        assert_eq!(world.fire("up").reason, Reason::Adjusted);
    }
    assert_eq!(world.take_calls(), [""; 0]);

    world.patch(&json!({"hands_off": false}));
    world.settle();
    assert_eq!(world.listed("edge").len(), 6);
}

#[test]
fn a_size_that_swings_behind_a_broken_balancer_never_passes_max_size() {
    let mut world = World::settled(10, json!({"load_balancers": ["edge"]}));
    world.patch(&json!({"max_size": 10}));
    world.refuse(&["reload"]);
    for size in [1, 10].repeat(9) {
        world.resize(size);
        world.run(5);
        assert_eq!(world.members.len(), 10);
    }
}

#[test]
fn members_that_cannot_be_deleted_stop_at_twice_max_size() {
    let mut world = World::settled(10, json!({}));
    world.patch(&json!({"max_size": 10}));
    world.refuse(&["delete"]);
    for size in [1, 10].repeat(9) {
        world.resize(size);
        world.run(5);
    }
    assert_eq!((world.members.len(), world.trouble()), (20, Some(TroubleCode::MemberLimit)));
    world.refuse(&[]);
    world.settle();
    assert_eq!((world.members.len(), world.trouble()), (10, None));
}

#[test]
fn a_jump_of_the_clock_neither_cuts_a_wait_short_nor_draws_it_out() {
    for hours in [8, -8] {
        let fields = json!({"load_balancers": ["edge"], "drain": 60, "settle_timeout": 60});
        let mut world = World::settled(3, fields);
        world.set_state("web-0", Starting);
        world.state.members.get_mut(&0).unwrap().protected = true;
        world.resize(2);
        world.run(5);
        world.step_clock(chrono::TimeDelta::hours(hours));
        world.run(40);
        assert_eq!(world.take_calls_of("delete"), [""; 0], "{hours} h");
        world.run(25);
        assert_eq!(world.take_calls_of("delete"), ["delete web-2", "delete web-0"], "{hours} h");
    }
}

#[test]
fn members_that_the_driver_hid_for_longer_than_after_get_their_records_back() {
    let mut world = World::settled(4, json!({}));
    world.state.members.get_mut(&3).unwrap().protected = true;
    world.resize(2);
    world.settle();
    let hidden = std::mem::take(&mut world.members);
    world.refuse(&["create"]);
    world.run(10);
    world.members = hidden;
    world.run(10);
    world.refuse(&[]);
    world.settle();
    assert_eq!(world.names(), ["web-0", "web-3"]);
    assert!(world.state.members[&3].protected);
}

#[test]
fn a_listing_without_addresses_changes_nothing_in_the_balancer() {
    let mut world = World::settled(3, json!({"load_balancers": ["edge"]}));
    world.members.values_mut().for_each(|member| member.address = None);
    world.run(60);
    assert_eq!(world.take_calls(), [""; 0]);
}

#[test]
fn finished_members_behind_a_balancer_go_before_their_successors_come() {
    let mut world = World::settled(3, json!({"load_balancers": ["edge"]}));
    world.set_all(Finished);
    world.settle();
    assert_eq!(world.take_calls_of("create"), ["create web-0", "create web-1", "create web-2"]);
}
