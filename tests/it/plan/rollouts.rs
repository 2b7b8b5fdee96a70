//! A rollout from start to end, and what makes it fail.

use std::time::Duration;

use serde_json::{Value, json};
use tidegate::domain::{
    group::{Phase, limits::Direction},
    reconcile::driver::ObservedState,
    rollout::{OutOfDate, RolloutCommand, RolloutState},
    scaling::{activity::Actor, decision::Reason},
};

use super::world::World;

/// A group of `size` that runs the image `a` behind a load balancer.
pub fn rolling(size: u32, rollout: Value) -> World {
    let mut fields = json!({
        "launch": {"image": "a"}, "load_balancers": ["edge"], "drain": 10, "settle_timeout": 120,
    });
    fields["rollout"] = rollout;
    World::settled(size, fields)
}

impl World {
    pub fn release(&mut self, image: &str) {
        self.patch(&json!({"launch": {"image": image}}));
    }

    pub fn command(&mut self, command: RolloutCommand) -> Result<(), String> {
        let actor = Actor::token(&"ana".parse().unwrap());
        self.transact(|loaded, _| loaded.command_rollout(command, actor))
    }

    /// As the AWS API suspends `Terminate`.
    pub fn suspend_terminate(&mut self) {
        self.patch(&json!({"paused": ["scale_in"]}));
        self.transact(|loaded, _| loaded.suspend([Direction::In].into()));
    }

    /// The images of the members, in order of the alphabet.
    pub fn images(&self) -> String {
        let image = |name| self.launches[name]["image"].as_str().unwrap();
        let mut images: Vec<_> = self.members.keys().map(image).collect();
        images.sort_unstable();
        images.concat()
    }

    pub fn member_of(&self, image: &str) -> String {
        self.members.keys().find(|name| self.launches[*name]["image"] == image).unwrap().clone()
    }

    pub fn rollout_state(&self) -> RolloutState {
        self.group.status.versions.rollout_state().unwrap()
    }

    pub fn progress(&self) -> &str {
        &self.group.status.versions.rollout.as_ref().unwrap().message
    }

    /// Runs rounds until `is_over`, and gives the fewest members in traffic and the most in all.
    pub fn run_until(&mut self, is_over: impl Fn(&Self) -> bool) -> (usize, usize) {
        let (mut fewest, mut most) = (usize::MAX, 0);
        for _ in 0..5000 {
            let wait = self.round().unwrap_or(Duration::from_secs(10));
            self.now += wait;
            fewest = fewest.min(self.listed("edge").len());
            most = most.max(self.members.len());
            if is_over(self) {
                return (fewest, most);
            }
        }
        panic!("it never gets there: {} {:#?}", self.images(), self.group.status);
    }

    pub fn finish_rollout(&mut self) -> (usize, usize) {
        self.run_until(|it| it.rollout_state() == RolloutState::Done)
    }
}

#[test]
fn without_a_rollout_a_new_launch_is_only_for_new_members() {
    let mut world = rolling(3, Value::Null);
    world.release("b");
    assert_eq!(world.group.status.versions.out_of_date(), 3);
    world.run(3600);
    assert_eq!(world.take_calls(), [""; 0]);
    world.resize(4);
    world.settle();
    assert_eq!((world.images().as_str(), world.group.status.versions.out_of_date()), ("aaab", 3));

    world.release("a");
    world.settle();
    let versions = &world.group.status.versions;
    assert_eq!((versions.written().0, versions.out_of_date()), (1, 1));
    assert_eq!(versions.rollout, None);
}

#[test]
fn a_canary_bakes_before_any_old_member_goes_and_then_the_rest_follow() {
    let mut world = rolling(8, json!({}));
    world.release("b");
    assert_eq!(world.rollout_state(), RolloutState::Running);
    world.run(300);
    assert_eq!(
        (world.images().as_str(), world.rollout_state()),
        ("aaaaaaaab", RolloutState::Baking)
    );
    assert_eq!(world.listed("edge").len(), 9);

    assert_eq!(world.run_until(|it| it.images() == "bbbbbbbb"), (8, 10));
    world.run(295);
    assert_eq!(world.rollout_state(), RolloutState::Baking);
    world.run(10);
    assert_eq!(world.rows(Reason::RolloutDone), ["web: version 2 is rolled out"]);
    assert_eq!(world.rows(Reason::CanaryPassed).len(), 1);
    assert_eq!(world.take_calls_of("create").len(), 8);
    assert_eq!(world.round(), None, "it comes to rest");
}

#[test]
fn the_bounds_on_ready_and_total_members_hold_and_are_used() {
    for (size, surge, unavailable, canary, bounds) in [
        (1, json!("25%"), 0, 1, (1, 2)),
        (4, json!("100%"), 0, 1, (4, 8)),
        (4, json!(50), 0, 0, (4, 8)),
        (6, json!(1), 0, 3, (6, 9)),
        (6, json!(1), 2, 1, (4, 7)),
        (6, json!(0), 2, 0, (4, 6)),
        // A load balancer is never left empty.
        (1, json!(0), 1, 0, (1, 2)),
    ] {
        let settings = json!({"max_surge": surge, "max_unavailable": unavailable, "canary": canary, "bake": 20});
        let mut world = rolling(size, settings.clone());
        world.patch(&json!({ "max_size": size }));
        world.release("b");
        assert_eq!(world.finish_rollout(), bounds, "{size} with {settings}");
        assert_eq!(world.images(), "b".repeat(size as usize));
    }
}

#[test]
fn a_release_that_does_not_start_is_rolled_back_and_costs_no_old_member() {
    for (state, why) in [
        ("failed", "web-4 failed"),
        ("finished", "web-4 exited before it was ready"),
        ("starting", "web-4 was not ready within the settle_timeout of 2m"),
    ] {
        let mut world = rolling(4, json!({}));
        world.patch(&json!({"launch": {"image": "b", "state": state}}));
        world.run(200);
        assert_eq!(world.progress(), format!("version 2 was rolled back to version 1, as {why}"));
        assert_eq!(world.take_calls(), ["create web-4", "delete web-4"]);
        assert_eq!(world.rows(Reason::RolloutFailed).len(), 1);
    }
}

#[test]
fn a_launch_that_the_driver_refuses_is_rolled_back() {
    let mut world = rolling(2, json!({}));
    world.refuse(&["create"]);
    world.release("b");
    world.run(200);
    assert!(world.progress().contains("web-2 could not be created within"), "{}", world.progress());
    assert_eq!((world.state.members.len(), world.group.status.driver_error.as_ref()), (2, None));
}

#[test]
fn a_first_launch_that_the_driver_refuses_can_be_corrected() {
    for rollout in [Value::Null, json!({})] {
        let mut world = World::new(3, json!({"launch": {"image": "a"}, "rollout": rollout}));
        world.refuse(&["create"]);
        world.run(30);
        world.refuse(&[]);
        world.release("b");
        world.run(30);
        assert_eq!(
            (world.images().as_str(), world.group.status.versions.out_of_date()),
            ("bbb", 0)
        );
    }
}

#[test]
fn a_canary_must_stay_ready_but_one_listing_does_not_condemn_it() {
    let mut world = rolling(2, json!({}));
    world.release("b");
    world.run(60);
    world.set_state("web-2", ObservedState::Failed);
    world.round();
    world.set_state("web-2", ObservedState::Ready);
    world.run(60);
    assert_eq!(world.rollout_state(), RolloutState::Baking);
    world.set_state("web-2", ObservedState::Starting);
    world.run(30);
    assert!(world.progress().ends_with("as web-2 stopped being ready"), "{}", world.progress());

    world.command(RolloutCommand::Start).unwrap();
    world.run(60);
    world.members.remove("web-2");
    world.run(30);
    assert!(world.progress().ends_with("as web-2 vanished"), "{}", world.progress());
    assert_eq!(world.images(), "aa");
}

#[test]
fn after_a_rollback_members_start_from_the_good_launch_until_a_retry() {
    let mut world = rolling(4, json!({"bake": 20}));
    world.release("b");
    world.run_until(|it| it.images() == "abbbb");
    let member = world.member_of("b");
    world.set_state(&member, ObservedState::Failed);
    let (fewest, most) = world.run_until(|it| it.images() == "aaaa");
    assert!(fewest >= 3 && most <= 6, "{fewest} {most}");

    world.patch(&json!({"launch": {"image": "b"}, "desired_capacity": 5}));
    world.settle();
    assert_eq!(
        (world.images().as_str(), world.rollout_state()),
        ("aaaaa", RolloutState::RolledBack)
    );
    assert!(world.group.rollback_warning().is_some());

    world.command(RolloutCommand::Start).unwrap();
    world.finish_rollout();
    assert_eq!((world.images().as_str(), world.group.rollback_warning()), ("bbbbb", None));
}

#[test]
fn start_replaces_everything_with_no_change_and_a_finished_rollout_can_be_rolled_back() {
    let mut world = rolling(2, Value::Null);
    assert!(world.command(RolloutCommand::RollBack).unwrap_err().contains("no rollout"));
    assert!(world.command(RolloutCommand::Pause).unwrap_err().contains("no rollout"));
    world.command(RolloutCommand::Start).unwrap();
    assert_eq!(world.finish_rollout(), (2, 3));
    assert_eq!(world.take_calls_of("delete").len(), 2);

    world.release("b");
    world.run(600);
    assert_eq!(world.images(), "aa", "one start does not ask for later rollouts");
    world.patch(&json!({"rollout": {}}));
    world.finish_rollout();
    world.command(RolloutCommand::RollBack).unwrap();
    assert_eq!(world.run_until(|it| it.images() == "aa"), (2, 3));
    assert!(world.progress().contains("as token:ana asked for that"));
}

#[test]
fn time_that_no_round_watched_is_no_part_of_a_bake() {
    let mut world = rolling(2, json!({}));
    world.release("b");
    world.run(100);
    world.now += Duration::from_hours(1);
    world.run(100);
    world.step_clock(-chrono::TimeDelta::hours(8));
    world.run(80);
    assert_eq!(world.rows(Reason::CanaryPassed).len(), 0);
    world.run(30);
    assert_eq!(world.rows(Reason::CanaryPassed).len(), 1);
}

#[test]
fn a_plan_says_that_a_suspension_holds_the_rollout() {
    let mut world = rolling(2, json!({}));
    world.release("b");
    let members = [0, 1].map(|number| world.member(number).clone());
    let told = |world: &World| OutOfDate::among(&world.group, &members).unwrap().message;
    assert!(told(&world).ends_with("replaces them"));
    world.suspend_terminate();
    assert!(told(&world).ends_with("once neither Launch nor Terminate is suspended"));
}

#[test]
fn a_suspension_outlasts_a_change_of_driver() {
    let mut world = rolling(0, json!({}));
    world.suspend_terminate();
    world.transact(|loaded, _| loaded.reprovision(Phase::Active));
    assert!(world.group.is_suspended(Direction::In));
}
