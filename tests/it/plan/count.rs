//! Services that are scaled by count, and that others also touch.

use serde_json::json;
use tidegate::domain::{
    group::{Phase, TroubleCode},
    reconcile::driver::ObservedCount,
    scaling::decision::Reason::{CountRestored, PlatformRollout},
};

use super::world::World;

fn service(count: u32, hold: Option<&str>) -> ObservedCount {
    ObservedCount { count, ready: count, hold: hold.map(String::from) }
}

fn settled(size: u32) -> World {
    let mut world = World::new(size, json!({}));
    world.service = Some(service(size, None));
    world.run(1);
    world
}

#[test]
fn a_count_that_is_put_back_leaves_one_row_and_our_own_changes_leave_none() {
    let mut world = settled(8);
    for size in [5, 8, 9, 8] {
        world.resize(size);
        world.round();
    }
    world.run(1);
    assert_eq!(world.rows(CountRestored), [""; 0]);

    world.service = Some(service(2, None));
    world.refuse(&["set"]);
    world.run(60);
    let rows = world.rows(CountRestored);
    assert!(matches!(rows[..], [row] if row.contains("to 2, so it is put back to 8")), "{rows:?}");
}

#[test]
fn a_new_count_waits_for_the_platforms_rollout_and_says_why() {
    let mut world = settled(3);
    world.service = Some(service(3, Some("an update is paused")));
    world.run(60);
    assert_eq!(world.trouble(), None, "nothing is waiting");

    world.resize(5);
    world.run(600);
    assert_eq!((world.take_calls(), world.trouble()), (vec![], Some(TroubleCode::PlatformRollout)));
    let row = "web: the count waits to go from 3 to 5, because an update is paused";
    assert_eq!(world.rows(PlatformRollout), [row]);

    world.service = Some(ObservedCount { ready: 5, ..service(3, None) });
    world.run(1);
    assert_eq!((world.take_calls(), world.trouble()), (vec!["set 5".into()], None));
}

#[test]
fn with_hands_off_another_autoscaler_has_the_count() {
    let mut world = settled(3);
    world.patch(&json!({"hands_off": true}));
    world.service = Some(service(7, None));
    world.run(60);
    assert_eq!((world.take_calls(), world.rows(CountRestored)), (vec![], vec![]));
    assert_eq!(world.trouble(), Some(TroubleCode::HandsOff));
}

#[test]
fn a_service_is_not_taken_over_at_a_size_that_one_answer_gave() {
    let mut world = World::new(0, json!({}));
    world.transact(|loaded, _| loaded.reprovision(Phase::Adopting));
    world.service = Some(service(0, None));
    world.round();
    world.service = Some(service(7, None));
    world.settle();
    assert_eq!((world.group.state.desired.get(), world.take_calls()), (7, vec![]));
}
