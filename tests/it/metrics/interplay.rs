//! Targets and built-in alarms among each other, and among cooldowns, schedules and edits.

use serde_json::{Value, json};
use tidegate::{
    domain::{
        alerting::notification::{Alert, AlertState, Reading},
        group::GroupDraft,
        policy::PolicyDraft,
        scaling::{
            activity::Actor,
            decision::Reason,
            request::{Request, RequestKind},
        },
        schedule::ScheduleDraft,
        value::{
            id::{PolicyId, Version},
            number::Number,
        },
    },
    wire,
};

use super::{
    change, cpu_alarm,
    tracking::execute,
    with,
    world::{World, alarm, at},
};

/// One member for every 10 of whatever it is sent.
fn total(more: &Value) -> Value {
    with(json!({"target_value": 10, "per_member": false, "scale_in_after": 60}), more)
}

/// One member for every 10 of the metric `queue`.
pub fn queue(more: &Value) -> Value {
    with(total(&json!({"metric": {"name": "queue"}})), more)
}

/// Adds an alarm that fires `p0` every 10 s while `cpu` is at 70 or more.
pub fn watch(world: &mut World, more: &Value) {
    let definition = with(json!({"metric": {"name": "cpu"}, "period": 10}), more);
    world.alarms.push(alarm(1, &cpu_alarm("web", "p0", &definition)));
}

fn replace(world: &mut World, definition: &Value) {
    let mut policy = world.loaded.policy("p0").unwrap().clone();
    let draft = wire::read::<PolicyDraft>(&with(json!({"name": "p0"}), definition)).unwrap();
    policy.spec = draft.check(None, None).unwrap().spec;
    world.loaded.put_policy(policy);
}

pub fn edit_group(world: &mut World, fields: &Value) {
    let checked = wire::read::<GroupDraft>(fields).unwrap().patch(world.loaded.group()).unwrap();
    world.loaded.redefine(checked.spec, checked.desired, Actor::tracking());
}

pub fn notify(world: &mut World, value: f64) {
    let reading = Reading { value: Number::new(value), ..Reading::default() };
    let alerts = vec![Alert::plain(AlertState::Firing(reading))];
    let ask = RequestKind::Notify { policy: PolicyId(0), alerts };
    world.loaded.handle(&Request::new(ask, Actor::tracking())).unwrap();
}

#[test]
fn an_alarm_hands_each_datapoint_to_a_target_once() {
    let mut world = World::new(2, &[json!({"target_value": 45})]);
    watch(&mut world, &json!({}));
    // The second is the first since two members came, so it does not count them yet.
    for (value, sizes) in [(90.0, &[4][..]), (89.0, &[4]), (88.0, &[4, 8])] {
        world.run(1, |_| [("cpu", value)]);
        world.run(29, |_| []);
        assert_eq!(world.sizes(), sizes);
        assert!(world.decisions.last().unwrap().message.ends_with("the alarm had no newer data"));
    }
}

#[test]
fn an_alarms_value_is_not_multiplied_by_members_that_came_after_it() {
    let mut world = World::new(2, &[json!({"target_value": 45})]);
    world.start_up = 9;
    watch(&mut world, &json!({}));
    world.run(100, |ready| [("cpu", 360.0 / ready)]);
    assert_eq!(world.sizes(), [8]);
}

#[test]
fn of_an_alarm_and_its_own_metric_a_target_acts_on_the_larger_recommendation() {
    for (own, sent, value, size) in [(20.0, 500.0, 500, 50), (900.0, 500.0, 900, 90)] {
        let mut world = World::new(2, &[queue(&json!({}))]);
        watch(&mut world, &json!({}));
        world.run(10, |_| [("queue", own), ("cpu", sent)]);
        assert_eq!((world.sizes(), world.decisions.len()), (vec![size], 1));
        assert_eq!(world.decisions[0].value, Some(value.into()));
    }
}

#[test]
fn an_alarm_without_a_value_does_not_mute_a_targets_metric() {
    let mut world = World::new(2, &[queue(&json!({}))]);
    watch(&mut world, &json!({"treat_missing_data": "breaching"}));
    world.run(10, |_| [("queue", 500.0)]);
    assert_eq!(world.sizes(), [50]);
}

#[test]
fn a_scale_out_that_stalls_holds_scale_ins_no_longer() {
    for (disable_scale_in, size) in [(false, 1), (true, 50)] {
        let target = queue(&json!({"disable_scale_in": disable_scale_in}));
        let mut world = World::new(2, &[change(-1), target]);
        edit_group(&mut world, &json!({"settle_timeout": 200}));
        world.start_up = 1_000_000;
        world.run(10, |_| [("queue", 500.0)]);
        world.run(190, |_| [("queue", 10.0)]);
        assert_eq!(execute(&mut world, 0.0).reason, Reason::ScaleOutFiring);
        assert_eq!(world.size(), 50);

        world.run(70, |_| [("queue", 10.0)]);
        assert_eq!(world.size(), size);
        if disable_scale_in {
            assert_eq!(execute(&mut world, 0.0).reason, Reason::Adjusted);
        }
    }
}

#[test]
fn a_target_leaves_a_schedules_or_an_operators_members_for_scale_in_after() {
    for scheduled in [true, false] {
        let mut world = World::new(2, &[queue(&json!({}))]);
        world.run(100, |_| [("queue", 20.0)]);
        if scheduled {
            let draft = json!({"name": "warm", "at": at(110), "desired_capacity": 40});
            let schedule = wire::read::<ScheduleDraft>(&draft).unwrap().check(None, None).unwrap();
            world.loaded.put_schedule(schedule, Version { id: 1, revision: 1 });
        }
        world.run(10, |_| [("queue", 20.0)]);
        if !scheduled {
            edit_group(&mut world, &json!({"desired_capacity": 40}));
        }
        world.run(59, |_| [("queue", 20.0)]);
        assert_eq!(world.size(), 40);
        world.run(1, |_| [("queue", 20.0)]);
        assert_eq!(world.size(), 2);
    }
}

#[test]
fn a_target_scales_out_when_its_cooldown_ends_unless_the_value_is_out_of_date() {
    for (cooldown, next, size) in [(45, None, 20), (45, Some(50.0), 5), (100, None, 5)] {
        let mut world = World::new(2, &[queue(&json!({"cooldown": cooldown}))]);
        world.run(10, |_| [("queue", 50.0)]);
        world.run(10, |_| [("queue", 200.0)]);
        assert_eq!(world.decisions.last().unwrap().reason, Reason::PolicyCooldown);
        if let Some(value) = next {
            execute(&mut world, value);
        }
        world.run(cooldown - 11, |_| []);
        assert_eq!(world.size(), 5);
        world.run(1, |_| []);
        assert_eq!(world.size(), size);
    }
}

#[test]
fn a_value_that_was_sent_waits_out_a_cooldown_unless_the_size_is_changed() {
    for (set, size) in [(json!({}), 20), (json!({"desired_capacity": 3}), 3)] {
        let mut world = World::new(2, &[total(&json!({"cooldown": 30}))]);
        execute(&mut world, 50.0);
        assert_eq!(execute(&mut world, 200.0).reason, Reason::PolicyCooldown);
        edit_group(&mut world, &set);
        world.run(50, |_| []);
        assert_eq!(world.size(), size);
    }
}

#[test]
fn a_firing_that_just_misses_a_cooldown_acts_once_when_that_ends() {
    for (stops, times) in [(false, &[10, 21, 32, 43][..]), (true, &[10])] {
        let mut world = World::new(1, &[with(change(1), &json!({"cooldown": 10}))]);
        world.start_up = 1;
        watch(&mut world, &json!({}));
        world.run(20, |_| [("cpu", 90.0)]);
        if stops {
            world.loaded.evaluate(&world.alarms.remove(0).stop_updates(), &[]);
        }
        world.run(29, |_| [("cpu", 90.0)]);
        let changes = world.decisions.iter().filter(|it| it.reason == Reason::Adjusted);
        assert!(
            changes.map(|it| it.at).eq(times.iter().copied().map(at)),
            "{:#?}",
            world.decisions
        );
    }
}

#[test]
fn a_firing_that_another_policy_answered_is_not_kept() {
    let mut world = World::new(1, &[change(1), change(3)]);
    edit_group(&mut world, &json!({"cooldown": 2}));
    let actions = ["p0", "p1"].map(|policy| json!({"group": "web", "policy": policy}));
    watch(&mut world, &json!({"actions": actions}));
    world.run(19, |_| [("cpu", 90.0)]);
    assert_eq!(world.sizes(), [4]);
}

#[test]
fn neither_silence_nor_an_outage_runs_the_window_down() {
    for outage in [false, true] {
        let mut world = World::new(2, &[queue(&json!({}))]);
        world.run(10, |_| [("queue", 200.0)]);
        world.run(10, |_| [("queue", 10.0)]);
        if outage {
            world.skip(600);
        } else {
            world.run(600, |_| []);
        }
        world.run(40, |_| [("queue", 10.0)]);
        assert_eq!(world.size(), 20);
        world.run(10, |_| [("queue", 10.0)]);
        assert_eq!(world.size(), 1);
    }
}

#[test]
fn enabling_a_target_or_changing_its_metric_starts_the_window_again() {
    for (meanwhile, size) in [
        (total(&json!({"enabled": false})), 20),
        (queue(&json!({})), 20),
        (total(&json!({"tolerance": 0.2})), 1),
    ] {
        let mut world = World::new(2, &[total(&json!({}))]);
        execute(&mut world, 200.0);
        replace(&mut world, &meanwhile);
        world.run(100, |_| []);
        replace(&mut world, &total(&json!({})));
        execute(&mut world, 10.0);
        assert_eq!(world.size(), size, "{meanwhile}");
    }
}

#[test]
fn a_held_value_scales_in_when_the_window_or_another_targets_need_ends() {
    let held = total(&json!({"sustain": 600, "cooldown": 1}));
    for (other, seconds) in [(None, 60), (Some(100.0), 90)] {
        let mut world = World::new(10, &[held.clone(), total(&json!({"scale_in_after": 90}))]);
        world.run(1, |_| []);
        let reading = Reading { value: other.and_then(Number::new), ..Reading::default() };
        let ask =
            RequestKind::Execute { honor_cooldown: true, policy: "p1".parse().unwrap(), reading };
        world.loaded.handle(&Request::new(ask, Actor::tracking())).unwrap();
        notify(&mut world, 20.0);
        world.run(seconds - 1, |_| []);
        assert_eq!(world.size(), 10);
        world.run(1, |_| []);
        assert_eq!(world.size(), 2);
    }
}

#[test]
fn a_target_stops_at_a_limit_that_would_refuse_other_policies() {
    let mut world = World::new(5, &[queue(&json!({}))]);
    edit_group(&mut world, &json!({"min_size": 1, "max_size": 10, "on_limit": "refuse"}));
    world.run(10, |_| [("queue", 500.0)]);
    world.run(100, |_| [("queue", 0.0)]);
    assert_eq!(world.sizes(), [10, 1]);
}

#[test]
fn each_comparison_fires_on_its_own_side_of_the_threshold() {
    for (comparison, expected) in
        [("<", [2, 1, 1]), ("<=", [2, 2, 1]), (">=", [1, 2, 2]), (">", [1, 1, 2])]
    {
        let sizes = [69.0, 70.0, 71.0].map(|value| {
            let mut world = World::new(1, &[change(1)]);
            watch(&mut world, &json!({"comparison": comparison}));
            world.run(10, |_| [("cpu", value)]);
            world.size()
        });
        assert_eq!(sizes, expected, "{comparison}");
    }
}
