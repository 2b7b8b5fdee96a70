//! The warning for thresholds that undo each other.

use serde_json::{Value, json};
use tidegate::domain::{input::warning::WarningCode::ThresholdsFlap, views::resources::PolicyView};

use super::{
    change, cpu_alarm,
    interplay::edit_group,
    with,
    world::{World, alarm},
};

/// The policy `p0` scales in below `low`, and `p1` out above 80.
fn pair(min_size: u32, policies: &[Value; 2], low: u32, more: &Value) -> World {
    let mut world = World::new(min_size as usize, policies);
    edit_group(&mut world, &json!({"min_size": min_size, "max_size": 1_000_000}));
    let cpu = json!({"metric": {"name": "cpu"}, "period": 10});
    let low = with(with(json!({"comparison": "<", "threshold": low}), &cpu), more);
    let high = with(json!({"comparison": ">", "threshold": 80}), &cpu);
    world.alarms =
        vec![alarm(1, &cpu_alarm("web", "p0", &low)), alarm(2, &cpu_alarm("web", "p1", &high))];
    world
}

fn warning(world: &World) -> Option<String> {
    let policy = world.loaded.policy("p0").unwrap().clone();
    let warnings = PolicyView::running(policy, &world.loaded, &world.alarms).warnings;
    warnings.into_iter().find(|it| it.code == ThresholdsFlap).map(|it| it.message)
}

fn percent(amount: i64) -> Value {
    json!({"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": amount})
}

fn steps(steps: &Value) -> Value {
    json!({"adjustment_type": "ChangeInCapacity", "bounds": "absolute", "steps": steps})
}

#[test]
fn thresholds_of_80_and_60_flap_at_a_load_of_170_and_the_advice_ends_that() {
    let mut world = pair(2, &[change(-1), change(1)], 60, &json!({}));
    let expected = "policy p1 will keep undoing its scale-ins, if the metric is an average over the \
        members: a steady load of 170 is 56.7 at a size of 3, which scales in, and 85 at a size of 2, \
        which scales out; scale in only below 53.3";
    assert_eq!(warning(&world).unwrap(), expected);
    world.run(60, |ready| [("cpu", 170.0 / ready)]);
    assert_eq!(world.sizes(), [3, 2, 3, 2, 3, 2]);

    let mut world = pair(2, &[change(-1), change(1)], 53, &json!({}));
    world.run(60, |ready| [("cpu", 170.0 / ready)]);
    assert_eq!((world.sizes(), warning(&world)), (vec![3], None));
}

#[test]
fn it_is_given_only_where_a_steady_load_never_settles() {
    let exactly = json!({"adjustment_type": "ExactCapacity", "scaling_adjustment": 1});
    for (min_size, policies, low, more, safe) in [
        (1, [change(-1), change(1)], 60, json!({}), Some("40")),
        (0, [change(-1), change(1)], 30, json!({}), None),
        (1, [change(-1), change(1)], 40, json!({}), None),
        (3, [change(-1), change(1)], 60, json!({}), None),
        (1, [change(-1), change(10)], 30, json!({}), None),
        (1, [change(-1), change(1)], 90, json!({}), Some("40")),
        (5000, [percent(-50), percent(100)], 60, json!({}), Some("40")),
        (10, [change(-5), change(5)], 60, json!({}), Some("53.3")),
        (500, [change(-400), change(400)], 75, json!({}), Some("44.4")),
        (1, [change(-5), change(1)], 60, json!({}), Some("13.3")),
        (1, [exactly, change(1)], 60, json!({}), None),
        (1, [change(-1), change(1)], 60, json!({"statistic": "Sum"}), None),
        (1, [change(-1), change(1)], 60, json!({"metric": {"name": "memory"}}), None),
        (1, [change(-1), change(1)], 60, json!({"actions_enabled": false}), None),
        (1, [change(-1), with(change(1), &json!({"enabled": false}))], 60, json!({}), None),
    ] {
        let case = format!("from {min_size}, {policies:?} below {low} {more}");
        let warning = warning(&pair(min_size, &policies, low, &more));
        assert_eq!(warning.as_ref().and_then(|it| it.rsplit(' ').next()), safe, "{case}");
    }
}

#[test]
fn steps_that_webhooks_fire_are_checked_by_their_own_bounds() {
    let down = |below| json!({"upper_bound": below, "scaling_adjustment": -1});
    let keep = json!({"lower_bound": 60, "upper_bound": 80, "scaling_adjustment": 0});
    let up = json!({"lower_bound": 80, "scaling_adjustment": 1});
    let offsets = json!({"bounds": "relative", "threshold": 60, "comparison": "<"});
    for (policies, flaps) in [
        (vec![steps(&json!([down(60), keep, up]))], true),
        (vec![steps(&json!([down(60)])), steps(&json!([up]))], true),
        (vec![with(steps(&json!([down(0)])), &offsets), steps(&json!([up]))], true),
        (vec![steps(&json!([down(30)])), steps(&json!([up]))], false),
        (vec![steps(&json!([down(5000)])), steps(&json!([up]))], false),
        (vec![steps(&json!([down(60)])), change(1)], false),
    ] {
        assert_eq!(warning(&World::new(2, &policies)).is_some(), flaps, "{policies:?}");
    }
}
