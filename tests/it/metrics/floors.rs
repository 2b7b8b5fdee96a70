//! How far a target lets a group scale in.

use serde_json::{Value, json};
use tidegate::domain::scaling::decision::Reason;

use super::{
    change,
    interplay::{edit_group, queue},
    tracking::{execute, target},
    world::World,
};
use crate::support::{TestApp, assert_has};

fn exactly(size: u32) -> Value {
    json!({"adjustment_type": "ExactCapacity", "scaling_adjustment": size})
}

/// A group of 10, whose target `p1` wants `wanted` and is kept from acting by its own cooldown.
fn wanting(wanted: u32, other: Value, more: &Value) -> World {
    let paced = super::with(json!({"scale_in_after": 0, "cooldown": "1h"}), more);
    let mut world = World::new(2, &[other, queue(&paced)]);
    world.run(10, |_| [("queue", 100.0)]);
    world.run(10, |_| [("queue", f64::from(10 * wanted))]);
    assert_eq!(world.size(), 10);
    world
}

#[test]
fn no_policy_goes_below_what_a_target_wants() {
    for group in
        [json!({}), json!({"on_limit": "refuse"}), json!({"on_limit": "refuse", "min_size": 5})]
    {
        for other in [exactly(3), change(-7)] {
            let mut world = wanting(8, other, &json!({}));
            edit_group(&mut world, &group);
            let decision = execute(&mut world, 0.0);
            assert_eq!((world.size(), decision.reason), (8, Reason::Clamped), "{group}");
            assert!(decision.message.ends_with("but policy p1 wants 8"), "{decision:?}");
        }
    }
}

/// A group of 10 whose target `p1` has just lost the knowledge that it lately wanted them all.
fn after_a_crash() -> World {
    let mut world = World::new(10, &[change(-7), queue(&json!({"scale_in_after": 300}))]);
    world.run(280, |_| [("queue", 20.0)]);
    let old = world.loaded.policies().cloned().collect();
    world.run(10, |_| [("queue", 100.0)]);
    world.run(30, |_| [("queue", 20.0)]);
    world.resume_from(old);
    world
}

#[test]
fn a_target_whose_tracking_was_lost_waits_a_whole_scale_in_after() {
    let mut world = after_a_crash();
    world.run(300, |_| [("queue", 20.0)]);
    assert_eq!(world.size(), 10);
    world.run(20, |_| [("queue", 20.0)]);
    assert_eq!(world.size(), 2);
}

#[test]
fn a_target_whose_tracking_was_lost_is_a_floor_before_its_next_value() {
    let mut world = after_a_crash();
    execute(&mut world, 0.0);
    assert_eq!(world.size(), 10);

    world.run(310, |_| []);
    execute(&mut world, 0.0);
    assert_eq!(world.size(), 3, "a target with no data is no floor for ever");
}

#[test]
fn a_target_whose_tracking_was_lost_uses_no_period_twice_but_scales_out_on_the_next() {
    let mut world = World::new(4, &[target("cpu", &json!({}))]);
    let old = world.loaded.policies().cloned().collect();
    world.run(10, |_| [("cpu", 120.0)]);
    world.resume_from(old);

    world.run(10, |_| []);
    assert_eq!(world.sizes(), [8]);
    world.run(10, |_| [("cpu", 90.0)]);
    assert_eq!(world.sizes(), [8, 12]);
}

#[test]
fn a_floor_that_is_not_reached_changes_nothing() {
    for (other, min_size, size, ending) in
        [(9, 0, 9, "at a value of 0"), (1, 5, 5, "min_size 5 cut short")]
    {
        let mut world = wanting(3, exactly(other), &json!({}));
        edit_group(&mut world, &json!({"min_size": min_size}));
        assert!(execute(&mut world, 0.0).message.ends_with(ending));
        assert_eq!(world.size(), size);
    }
}

#[test]
fn max_scale_in_limits_what_a_six_minute_lull_removes() {
    for (most, lowest) in [(json!(null), 1), (json!("10%"), 90), (json!(3), 97)] {
        let mut world = World::new(100, &[target("cpu", &json!({"max_scale_in": most}))]);
        for (seconds, load) in [(60, 6000.0), (360, 60.0)] {
            world.run(seconds, |ready| [("cpu", load / ready)]);
        }
        assert_eq!(world.sizes(), [lowest]);
    }
}

#[test]
fn max_scale_in_holds_for_each_change_and_leads_all_the_way_down() {
    let mut world = World::new(20, &[queue(&json!({"max_scale_in": "50%"}))]);
    world.run(200, |_| [("queue", 0.0)]);
    assert_eq!(world.sizes(), [10, 5, 3, 2, 1, 0]);
    let why = "the value calls for 0, but policy p0 has a max_scale_in of 50%";
    assert!(world.decisions.iter().any(|it| it.message.ends_with(why)));
}

#[test]
fn max_scale_in_holds_other_policies_too_but_not_operators() {
    let other_target = json!({"target_value": 1, "per_member": false, "scale_in_after": 0});
    for other in [exactly(1), other_target] {
        let mut world = wanting(2, other, &json!({"max_scale_in": 3}));
        assert!(execute(&mut world, 1.0).message.ends_with("policy p1 has a max_scale_in of 3"));
        assert_eq!(world.size(), 7);
        edit_group(&mut world, &json!({"desired_capacity": 1}));
        assert_eq!(world.size(), 1);
    }
}

#[tokio::test]
async fn max_scale_in_is_stored_kept_by_an_edit_and_checked() {
    let (app, path) = (TestApp::start().await, "/v1/groups/web/policies/cpu");
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    app.put(path, json!({"target_value": 60, "max_scale_in": "25%"})).await.ok();
    for (edit, most) in [
        (json!({"tolerance": 0.2}), json!("25%")),
        (json!({"max_scale_in": 2}), json!(2)),
        (json!({"max_scale_in": null}), json!(null)),
    ] {
        assert_has(&app.patch(path, edit).await.ok(), json!({"max_scale_in": most}));
    }
    let refused = app.patch(path, json!({"max_scale_in": "0%"})).await.problem(422);
    assert!(refused["detail"].as_str().unwrap().contains("max_scale_in"), "{refused}");
}
