//! Members that wait for a hook.

use chrono::TimeDelta;
use serde_json::{Value, json};
use tidegate::domain::{
    group::{
        Hook::{self, BeforeDelete, BeforeReady},
        HookResult::{self, Abandon, Continue},
    },
    reconcile::{
        driver::ObservedState,
        member::{MemberReason, Refusal},
    },
    scaling::decision::Reason,
};

use super::world::World;

/// A group whose one member has begun to wait.
fn starting(hook: &Value) -> World {
    let fields =
        json!({"load_balancers": ["edge"], "settle_timeout": 30, "hooks": {"before_ready": hook}});
    let mut world = World::new(1, fields);
    world.run(1);
    world.take_calls();
    world
}

fn complete(world: &mut World, number: u32, hook: Hook, result: HookResult) -> Result<(), Refusal> {
    let now = world.now;
    world.member(number).complete_hook(hook, result, now)
}

fn heartbeat(world: &mut World, hook: Hook) -> Result<(), Refusal> {
    let now = world.now;
    world.member(0).heartbeat(hook, now)
}

#[test]
fn a_new_member_gets_no_traffic_until_its_hook_is_complete() {
    let mut world = starting(&json!({}));
    world.run(3000);
    assert_eq!((world.take_calls(), world.view(0).reason), (vec![], MemberReason::BeforeReady));
    let began = "web-0 waits for its before_ready hook, with a timeout of 1h";
    assert_eq!(world.rows(Reason::MemberWaiting), [began]);

    complete(&mut world, 0, BeforeReady, Continue).unwrap();
    world.settle();
    assert_eq!(world.listed("edge"), ["web-0"]);
    assert_eq!(complete(&mut world, 0, BeforeReady, Continue), Ok(()));
    assert_eq!(
        complete(&mut world, 0, BeforeReady, Abandon),
        Err(Refusal::HookIsOver(BeforeReady))
    );
}

#[test]
fn settle_timeout_counts_from_the_end_of_the_hook() {
    let mut world = starting(&json!({}));
    world.set_state("web-0", ObservedState::Starting);
    world.run(600);
    complete(&mut world, 0, BeforeReady, Continue).unwrap();
    world.run(25);
    assert_eq!(world.view(0).reason, MemberReason::NotReady);
    world.run(40);
    assert_eq!(world.take_calls_of("delete"), ["delete web-0"]);
}

#[test]
fn a_member_may_complete_its_hook_before_any_listing_shows_it() {
    let mut world = World::new(1, json!({"hooks": {"before_ready": {}}}));
    world.round();
    complete(&mut world, 0, BeforeReady, Continue).unwrap();
    world.settle();
    assert_eq!(world.rows(Reason::MemberWaiting), [""; 0]);
}

#[test]
fn a_member_whose_hook_is_abandoned_or_times_out_is_replaced() {
    let mut world = starting(&json!({"timeout": 60}));
    complete(&mut world, 0, BeforeReady, Abandon).unwrap();
    world.run(80);
    assert_eq!(
        world.rows(Reason::MemberFailed),
        [
            "web-0 has failed (its before_ready hook was abandoned), and is being replaced",
            "web-0 has failed (its before_ready hook timed out), and is being replaced",
        ]
    );
    assert_eq!(world.take_calls_of("reload"), [""; 0]);
}

#[test]
fn heartbeats_extend_a_wait_up_to_a_hundred_timeouts() {
    let mut world = starting(&json!({"timeout": 20, "on_timeout": "continue"}));
    for _ in 0..199 {
        world.run(10);
        heartbeat(&mut world, BeforeReady).unwrap();
    }
    assert_eq!(world.take_calls(), [""; 0]);
    world.run(10);
    world.round();
    assert_eq!(world.listed("edge"), ["web-0"]);
    assert_eq!(world.rows(Reason::HookTimedOut).len(), 1);
    assert_eq!(heartbeat(&mut world, BeforeReady), Err(Refusal::HookIsOver(BeforeReady)));
}

#[test]
fn steps_of_the_clock_time_no_hook_out() {
    let mut world = starting(&json!({"timeout": 60}));
    for hours in [8, -16] {
        world.step_clock(TimeDelta::hours(hours));
        heartbeat(&mut world, BeforeReady).unwrap();
        world.run(50);
        assert_eq!(world.view(0).reason, MemberReason::BeforeReady);
    }
    world.run(15);
    assert_eq!(world.rows(Reason::HookTimedOut).len(), 1);
}

#[test]
fn a_hook_completed_just_after_a_step_of_the_clock_leaves_the_whole_settle_timeout() {
    for hours in [8, -8] {
        let mut world = starting(&json!({}));
        world.set_state("web-0", ObservedState::Starting);
        world.run(5);
        world.step_clock(TimeDelta::hours(hours));
        complete(&mut world, 0, BeforeReady, Continue).unwrap();
        world.run(20);
        assert_eq!(world.rows(Reason::MemberFailed), [""; 0], "{hours} h");
        world.run(20);
        assert_eq!(world.rows(Reason::MemberFailed).len(), 1, "{hours} h");
    }
}

#[test]
fn a_new_hook_spares_members_that_serve_and_removing_it_frees_those_that_wait() {
    let mut world = World::settled(1, json!({"load_balancers": ["edge"]}));
    world.patch(&json!({"desired_capacity": 2, "hooks": {"before_ready": {}}}));
    world.run(60);
    assert_eq!(world.listed("edge"), ["web-0"]);
    world.patch(&json!({"hooks": {"before_ready": null}}));
    world.settle();
    assert_eq!(world.listed("edge"), ["web-0", "web-1"]);
}

#[test]
fn a_member_that_may_have_served_is_not_lost_for_a_hook_that_nobody_repeats() {
    let mut world = starting(&json!({"timeout": 60}));
    complete(&mut world, 0, BeforeReady, Continue).unwrap();
    world.settle();
    // Listings leave it out for so long that it is forgotten. Then its record is lost.
    let hidden = world.members.remove("web-0").unwrap();
    world.refuse(&["create"]);
    world.run(10);
    world.members.insert("web-0".into(), hidden);
    for _ in 0..2 {
        world.run(20);
        assert_eq!(world.view(0).reason, MemberReason::BeforeReady);
        world.settle();
        assert_eq!((world.take_calls_of("delete"), world.listed("edge")), (vec![], vec!["web-0"]));
        world.state.members.clear();
    }
}

#[test]
fn a_member_that_has_been_wound_up_can_be_quarantined_but_not_returned() {
    let mut world = World::settled(1, json!({"hooks": {"before_delete": {}}}));
    world.resize(0);
    world.run(10);
    world.member(0).set_quarantined(true).unwrap();
    world.run(7200);
    assert_eq!(world.member(0).set_quarantined(false), Err(Refusal::WoundUp));
    world.member(0).remove(false).unwrap();
    world.settle();
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn before_delete_comes_after_the_drain_and_the_job_and_cannot_be_undone() {
    let fields = json!({"load_balancers": ["edge"], "drain": 30, "hooks": {"before_delete": {}}});
    let mut world = World::settled(1, fields);
    assert_eq!(heartbeat(&mut world, BeforeDelete), Err(Refusal::NotWaiting(BeforeDelete)));
    world.member(0).set_busy(true).unwrap();
    world.resize(0);
    for (seconds, reason) in [(20, MemberReason::Draining), (60, MemberReason::Busy)] {
        world.run(seconds);
        assert_eq!(world.view(0).reason, reason);
    }
    world.member(0).set_busy(false).unwrap();
    world.run(600);
    assert_eq!(world.view(0).reason, MemberReason::BeforeDelete);

    world.resize(1);
    world.run(10);
    assert_eq!((world.names(), world.listed("edge")), (vec!["web-0", "web-1"], vec!["web-1"]));
    complete(&mut world, 0, BeforeDelete, Abandon).unwrap();
    world.settle();
    assert_eq!(world.names(), ["web-1"]);
}

#[test]
fn a_failed_member_waits_for_before_delete_and_its_replacement_does_not() {
    let mut world = World::settled(3, json!({"hooks": {"before_delete": {"timeout": "10m"}}}));
    world.set_state("web-0", ObservedState::Failed);
    world.run(590);
    assert_eq!(world.take_calls(), ["create web-3"]);
    world.run(30);
    assert_eq!(world.take_calls(), ["delete web-0"]);
    assert!(world.rows(Reason::HookTimedOut)[0].ends_with("so the member goes on"));
}

#[test]
fn members_that_never_worked_do_not_wait_for_before_delete() {
    let mut world = World::new(1, json!({"hooks": {"before_delete": {}}}));
    world.born_as = ObservedState::Failed;
    world.run(60);
    assert!(world.take_calls_of("delete").len() > 2);
    assert_eq!(world.rows(Reason::MemberWaiting), [""; 0]);
}
