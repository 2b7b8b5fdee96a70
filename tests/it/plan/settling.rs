//! Cooldowns that wait for a change to be carried out, and changes that never are.

use std::time::Duration;

use serde_json::{Value, json};
use tidegate::domain::{
    reconcile::driver::{
        ObservedCount,
        ObservedState::{Failed, Ready, Starting},
    },
    scaling::decision::Reason::{Adjusted, GroupCooldown, NotConverged, PolicyCooldown},
};

use super::world::World;

/// A settled group of 2 with no cooldown running, whose new members wait to be made ready.
fn slow_starting(fields: Value, policy_cooldown: u32) -> World {
    let mut world = World::settled(2, fields);
    world.policy("up", "ChangeInCapacity", 1, policy_cooldown);
    world.policy("down", "ChangeInCapacity", -1, policy_cooldown);
    world.run(1000);
    world.born_as = Starting;
    world
}

#[test]
fn a_cooldown_counts_from_when_the_new_members_are_ready() {
    for (group, policy, reason) in [(60, 0, GroupCooldown), (0, 60, PolicyCooldown)] {
        let mut world = slow_starting(json!({"cooldown": group}), policy);
        assert_eq!(world.fire("up").reason, Adjusted);
        world.run(200);
        let refused = world.fire("up");
        let soonest = world.now + Duration::from_mins(1);
        assert_eq!((refused.reason, refused.retry_at), (reason, Some(soonest)));

        world.set_state("web-2", Ready);
        world.run(59);
        assert_eq!(world.fire("up").retry_at, Some(soonest));
        world.run(1);
        assert_eq!(world.fire("up").reason, Adjusted);
    }
}

#[test]
fn a_scale_in_waits_for_old_members_to_go_but_a_scale_out_does_not() {
    for (policy, wait) in [("up", 60), ("down", 360)] {
        let mut world = slow_starting(json!({"cooldown": 60, "drain": 300}), 0);
        world.fire("down");
        world.run(wait - 1);
        assert_eq!(world.fire(policy).reason, GroupCooldown);
        world.run(10);
        assert_eq!(world.fire(policy).reason, Adjusted);
    }
}

#[test]
fn a_change_that_never_settles_starts_its_cooldown_at_the_settle_timeout() {
    let mut world = slow_starting(json!({"cooldown": 60, "settle_timeout": 100}), 0);
    world.fire("up");
    world.run(159);
    assert_eq!(world.fire("down").reason, GroupCooldown);
    world.run(1);
    assert_eq!(world.fire("down").reason, Adjusted);
}

#[test]
fn a_newer_change_settles_the_one_that_it_supersedes() {
    let mut world = slow_starting(json!({}), 60);
    world.fire("up");
    world.run(30);
    world.resize(5);
    world.run(59);
    assert_eq!(world.fire("up").reason, PolicyCooldown);
    world.run(1);
    assert_eq!(world.fire("up").reason, Adjusted);
}

#[test]
fn replacing_a_member_starts_no_cooldown() {
    let mut world = slow_starting(json!({"cooldown": 60}), 0);
    world.set_state("web-0", Failed);
    world.run(4);
    assert_eq!(world.take_calls(), ["delete web-0", "create web-0"]);
    assert_eq!(world.fire("up").reason, Adjusted);
}

#[test]
fn members_that_never_start_stop_relative_scale_outs_until_they_do() {
    let mut world = slow_starting(json!({"cooldown": 10, "settle_timeout": 100}), 0);
    world.policy("four", "ExactCapacity", 4, 0);
    for _ in 0..100 {
        world.fire("up");
        world.run(30);
    }
    assert_eq!((world.group.state.desired.get(), world.fire("up").reason), (3, NotConverged));
    assert_eq!(world.fire("four").reason, Adjusted);
    assert_eq!(world.fire("up").reason, NotConverged, "a newer change does not hide it");

    world.born_as = Ready;
    world.run(1000);
    assert_eq!(world.fire("up").reason, Adjusted);
}

#[test]
fn a_steady_stream_of_scale_outs_that_come_about_is_never_stalled() {
    let mut world = slow_starting(json!({"settle_timeout": 100}), 0);
    for number in 2..20 {
        assert_eq!(world.fire("up").reason, Adjusted);
        world.run(30);
        // Always one behind.
        world.set_state(&format!("web-{}", number - 1), Ready);
    }
}

#[test]
fn an_old_member_that_is_never_ready_holds_up_no_scale_out() {
    for fails_meanwhile in [false, true] {
        let mut world = World::settled(10, json!({"cooldown": 10, "settle_timeout": 100}));
        world.policy("up", "ChangeInCapacity", 5, 0);
        let service = |count, ready| Some(ObservedCount { count, ready, hold: None });
        world.service = service(10, if fails_meanwhile { 10 } else { 9 });
        world.run(1000);
        for size in [10, 15, 20] {
            assert_eq!(world.fire("up").reason, Adjusted, "from {size}");
            world.service = service(size, size - 1);
            world.run(5);
            world.service = service(size + 5, size + 4);
            world.run(200);
        }

        // Those that it adds are still waited for.
        world.fire("up");
        world.run(200);
        assert_eq!(world.fire("up").reason, NotConverged);
    }
}

#[test]
fn a_service_has_grown_only_when_its_members_are_ready() {
    let mut world = slow_starting(json!({"cooldown": 10, "settle_timeout": 100}), 0);
    world.service = Some(ObservedCount { count: 2, ready: 2, hold: None });
    world.fire("up");
    world.run(200);
    assert_eq!(world.take_calls(), ["set 3"]);
    assert_eq!(world.fire("up").reason, NotConverged);
    world.service = Some(ObservedCount { count: 3, ready: 3, hold: None });
    world.settle();
    assert_eq!(world.fire("up").reason, Adjusted);
}
