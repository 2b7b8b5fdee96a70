//! When most members are down at once.

use serde_json::{Value, json};
use tidegate::domain::{
    group::TroubleCode,
    reconcile::driver::ObservedState::{Failed, Ready, Starting},
    scaling::decision::Reason::{
        Adjusted, MassFailure, MassFailureEnded, MemberFailed, MembersFailing, TrialReady,
    },
};

use super::world::World;

const FOUR: [&str; 4] = ["web-0", "web-1", "web-2", "web-3"];

/// Four members behind a load balancer, whose successors would fail.
fn four(mut fields: Value) -> World {
    fields["load_balancers"] = json!(["edge"]);
    let mut world = World::settled(4, fields);
    world.born_as = Failed;
    world
}

#[test]
fn a_shared_outage_costs_no_member_and_the_trial_goes_when_it_is_over() {
    let mut world = four(json!({"scale_in_order": "oldest"}));
    world.set_all(Failed);
    world.run(60);
    assert_eq!(world.trouble(), Some(TroubleCode::MassFailure));
    let gaps = world.gaps("create web-4");
    assert!(gaps.len() > 3 && gaps.is_sorted() && gaps[0] < gaps[3], "it backs off: {gaps:?}");

    world.set_all(Ready);
    world.settle();
    assert!(world.take_calls().iter().all(|call| call.ends_with(" web-4")));
    assert_eq!((world.names(), world.listed("edge")), (FOUR.into(), FOUR.into()));
    assert_eq!((world.rows(MassFailure).len(), world.rows(MassFailureEnded).len()), (1, 1));
    assert_eq!(world.trouble(), None);
}

#[test]
fn no_trial_starts_while_terminate_is_suspended() {
    let mut world = World::settled(4, json!({}));
    world.suspend_terminate();
    world.set_all(Failed);
    world.run(60);
    assert_eq!(world.names(), FOUR);
    assert!(world.rows(MassFailure)[0].ends_with("kept, as Terminate is suspended"));

    world.patch(&json!({"paused": []}));
    world.settle();
    assert!(world.members.values().all(|member| member.state == Ready));
}

#[test]
fn a_trial_that_is_ready_while_terminate_is_suspended_replaces_nothing() {
    let mut world = four(json!({}));
    world.born_as = Starting;
    world.set_all(Failed);
    world.run(60);
    world.suspend_terminate();
    world.set_state("web-4", Ready);
    world.run(120);
    assert!(world.take_calls_of("delete").is_empty());
    assert!(world.rows(TrialReady).is_empty());

    world.born_as = Ready;
    world.patch(&json!({"paused": []}));
    world.settle();
    assert!(world.members.values().all(|member| member.state == Ready));
}

#[test]
fn members_that_notice_the_end_of_an_outage_late_are_waited_for() {
    let mut world = four(json!({}));
    world.born_as = Starting;
    world.set_all(Failed);
    world.run(60);
    // Health checks run every 30 s, each at its own time, and the trial's comes first.
    for name in ["web-4", "web-0", "web-1", "web-2", "web-3"] {
        world.set_state(name, Ready);
        world.run(7);
    }
    world.settle();
    assert_eq!(world.take_calls_of("delete"), ["delete web-4"]);
}

#[test]
fn an_outage_that_is_noticed_one_member_at_a_time_costs_no_more_than_the_budget() {
    for (drain, lost) in [(0, &["delete web-0"][..]), (60, &[])] {
        let mut world = four(json!({ "drain": drain }));
        world.born_as = Starting;
        for name in FOUR {
            world.set_state(name, Failed);
            world.run(7);
        }
        world.run(100);
        let mut deleted = world.take_calls_of("delete");
        deleted.retain(|call| FOUR.iter().any(|name| call.ends_with(name)));
        assert_eq!(deleted, lost);
        assert_eq!(world.listed("edge"), FOUR[lost.len()..], "those that left first are back");
    }
}

#[test]
fn ten_members_that_are_really_dead_are_replaced_two_at_a_time_within_seconds() {
    let mut world = World::settled(10, json!({"load_balancers": ["edge"]}));
    let (dead, start) = (world.members.clone(), world.now);
    world.set_all(Failed);
    while let Some(wait) = world.round() {
        world.now += wait;
        assert!(world.members.len() >= 8, "more than a quarter were gone at once");
    }
    // With up to a `poll_interval` before it is noticed, that is within 30 s.
    assert!((world.now - start).num_seconds() < 15, "{}", world.now - start);
    assert_eq!(world.listed("edge").len(), 10);
    assert!(world.members.values().all(|new| dead.values().all(|old| old.address != new.address)));
    assert_eq!(world.rows(MemberFailed).len(), 10);
}

#[test]
fn a_member_that_keeps_recovering_does_not_hold_up_the_rest_for_ever() {
    let mut world = World::settled(6, json!({}));
    world.set_all(Failed);
    for state in [Failed, Ready].repeat(50) {
        world.members.entry("web-0".into()).and_modify(|member| member.state = state);
        world.run(1);
    }
    assert!(world.members.values().all(|member| member.state == Ready));
}

#[test]
fn members_that_are_gone_are_replaced_without_a_trial_and_the_balancer_is_never_emptied() {
    let mut world = four(json!({}));
    world.born_as = Starting;
    world.members.clear();
    world.run(4);
    assert_eq!(world.take_calls(), FOUR.map(|name| format!("create {name}")));
    world.set_state("web-2", Ready);
    world.run(1);
    assert_eq!(world.listed("edge"), ["web-2"]);
}

#[test]
fn a_balancers_only_member_stays_until_its_successor_is_ready() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"]}));
    world.born_as = Starting;
    world.set_all(Failed);
    world.run(60);
    assert_eq!(world.take_calls(), ["create web-1"]);
    world.set_state("web-1", Ready);
    world.settle();
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-1"], vec!["web-1"]));
}

#[test]
fn a_balancer_that_is_detached_is_emptied_even_while_the_others_keep_their_list() {
    let mut world = World::settled(1, json!({"load_balancers": ["a", "b"]}));
    world.born_as = Starting;
    world.members.clear();
    world.run(4);
    world.patch(&json!({"load_balancers": ["a"]}));
    world.run(60);
    assert_eq!(world.take_calls_of("reload"), ["reload b"]);
    assert_eq!((world.listed("a"), world.listed("b")), (vec!["web-0"], vec![]));
}

#[test]
fn policies_do_not_scale_in_meanwhile_but_an_operator_may() {
    let mut world = four(json!({}));
    world.policy("down", "ChangeInCapacity", -1, 0);
    world.set_all(Failed);
    world.run(10);
    assert_eq!(world.fire("down").reason, MembersFailing);
    world.resize(3);
    world.run(1);
    assert_eq!(world.listed("edge"), FOUR[..3]);

    world.set_all(Ready);
    world.settle();
    assert_eq!(world.fire("down").reason, Adjusted);
}

#[test]
fn members_that_were_hidden_and_come_back_failed_are_a_mass_failure() {
    let mut world = four(json!({}));
    let hidden = std::mem::take(&mut world.members);
    world.refuse(&["create"]);
    world.run(10);
    world.members = hidden;
    world.set_all(Failed);
    world.refuse(&[]);
    world.run(60);
    assert!(world.take_calls_of("delete").iter().all(|call| call == "delete web-4"));
}

#[test]
fn new_members_that_are_ready_only_for_a_while_pass_one_trial_and_no_more() {
    let mut world = World::settled(10, json!({"load_balancers": ["edge"]}));
    world.run(3600);
    world.set_all(Failed);
    let mut ages = std::collections::BTreeMap::new();
    for _ in 0..600 {
        world.run(1);
        for member in world.members.values_mut() {
            let age = ages.entry(member.address.clone()).and_modify(|age| *age += 1).or_insert(0);
            member.state = if *age < 10 { member.state } else { Failed };
        }
    }
    let trials = world.rows(MemberFailed).into_iter().filter(|row| row.contains("trial")).count();
    let lost = world.take_calls_of("delete").len() - trials;
    assert!(lost < 20, "{lost} were replaced, and not only the first ten");
    assert_eq!(world.trouble(), Some(TroubleCode::MassFailure));
}

#[test]
fn one_listing_in_which_all_have_failed_does_not_cost_a_successor() {
    let mut world = four(json!({"drain": 60}));
    world.born_as = Starting;
    world.set_state("web-0", Failed);
    world.run(15);
    assert_eq!(world.take_calls_of("create"), ["create web-4"]);

    let truth = world.members.clone();
    world.set_all(Failed);
    world.round();
    world.members = truth;
    world.run(5);
    assert_eq!(world.take_calls_of("web-4"), [""; 0]);
}

#[test]
fn one_listing_does_not_undo_a_trial_that_has_passed() {
    let mut world = four(json!({"drain": 60}));
    world.born_as = Starting;
    world.set_all(Failed);
    world.run(15);
    world.set_state("web-4", Ready);
    world.run(20);
    assert_eq!(world.rows(TrialReady).len(), 1);

    for state in [Starting, Failed] {
        world.set_state("web-4", state);
        world.round();
        world.set_state("web-4", Ready);
        world.run(5);
    }
    assert_eq!((world.rows(MassFailure).len(), world.take_calls_of("delete")), (1, vec![]));
}
