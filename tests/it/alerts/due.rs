//! Whatever happens to a group, its due time misses no change and causes no busy loop.

use std::cell::Cell;

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{RngSeed, TestRunner},
};
use serde_json::{Value, json};

use super::{batch, change, event, firing, resolved, rig::Rig, steps};

const POLICIES: [&str; 5] = ["up", "down", "exact", "steps", "both"];

#[derive(Debug, Clone)]
enum Step {
    Post(&'static str, Value),
    EditGroup(Value),
    EditPolicy(&'static str, Value),
    Release,
    /// A second replica, which read that the group was due before the first one woke it.
    Wake,
    /// Seconds, and whether a server is running meanwhile.
    Pass(i64, bool),
}

fn step() -> impl Strategy<Value = Step> {
    let (name, value) = (select(&["a", "b"]), select(&[10, 50, 75, 90, 200]));
    let body = prop_oneof![
        4 => (name.clone(), value, 0..9_i64).prop_map(|(id, v, at)| batch([firing(id, v, at)])),
        1 => (name, 0..9_i64).prop_map(|(id, at)| batch([resolved(id, 0, at)])),
        1 => (select(&["alarm", "ok"]), 0..9_i64).prop_map(|(state, at)| event(state, at)),
        1 => (0..3).prop_map(|id| json!({"event_id": id, "value": 80})),
    ];
    let group = prop_oneof![
        (select(&["cooldown", "scale_out_cooldown", "scale_in_cooldown"]), 0..9)
            .prop_map(|(field, seconds)| json!({field: seconds})),
        select(vec![json!([]), json!([]), json!(["scale_out"]), json!(["scale_in"])])
            .prop_map(|paused| json!({"paused": paused})),
        (12..30).prop_map(|size| json!({"max_size": size})),
        (0..12).prop_map(|size| json!({"desired_capacity": size})),
        select(&["clamp", "refuse"]).prop_map(|it| json!({"on_limit": it})),
    ];
    let policy = prop_oneof![
        (1..9).prop_map(|seconds| json!({"cooldown": seconds})),
        (0..30).prop_map(|seconds| json!({"sustain": seconds})),
        (0..9).prop_map(|seconds| json!({"duplicate_window": seconds})),
        (select(&["enabled", "honor_group_cooldown"]), any::<bool>())
            .prop_map(|(field, on)| json!({field: on})),
    ];
    prop_oneof![
        8 => (select(&POLICIES), body).prop_map(|(policy, body)| Step::Post(policy, body)),
        2 => group.prop_map(Step::EditGroup),
        2 => (select(&POLICIES), policy).prop_map(|(name, edit)| Step::EditPolicy(name, edit)),
        1 => Just(Step::Release),
        1 => Just(Step::Wake),
        5 => (1..12_i64, prop::bool::weighted(0.8)).prop_map(|(time, up)| Step::Pass(time, up)),
    ]
}

fn rig() -> Rig {
    let mut rig = Rig::new(json!({"max_size": 25, "cooldown": 2}));
    let held = |cooldown, sustain| json!({"cooldown": cooldown, "sustain": sustain});
    rig.policy("up", &change(1, held(3, 8)));
    rig.policy("down", &change(-1, held(2, 25)));
    rig.policy("exact", &change(14, held(4, 12)));
    rig.policy("exact", &json!({"adjustment_type": "ExactCapacity"}));
    rig.policy("steps", &steps(held(5, 15)));
    rig.policy("steps", &json!({"escalate": true}));
    // Its worst value matches no step, so a milder alarm can act only once that one has gone.
    let both_ways = json!([
        {"upper_bound": 30, "scaling_adjustment": -2},
        {"lower_bound": 30, "upper_bound": 70, "scaling_adjustment": 0},
        {"lower_bound": 70, "upper_bound": 100, "scaling_adjustment": 2},
    ]);
    rig.policy("both", &steps(held(3, 14)));
    rig.policy("both", &json!({"steps": both_ways}));
    rig
}

/// Lets time pass second by second, and counts the changes. The rig itself fails on a spin.
fn pass(rig: &mut Rig, seconds: i64) -> usize {
    let times = rig.now..=rig.now + seconds;
    let tick = |now| {
        let changes = rig.run_until(now).len();
        assert_eq!(rig.clone().wake(), [], "a change was possible at {now}, but not due");
        changes
    };
    times.map(tick).sum()
}

#[test]
fn a_group_is_due_whenever_it_could_change_and_comes_to_rest() {
    let config = ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let changes = Cell::new(0);
    let result = TestRunner::new(config).run(&prop::collection::vec(step(), 1..40), |story| {
        let mut rig = rig();
        for step in story {
            match step {
                Step::Post(policy, body) => drop(rig.deliver(policy, &body, None)),
                Step::EditGroup(edit) => rig.edit(&edit),
                Step::EditPolicy(name, edit) => rig.policy(name, &edit),
                Step::Release => rig.release(),
                Step::Wake => drop(rig.wake()),
                Step::Pass(seconds, true) => changes.set(changes.get() + pass(&mut rig, seconds)),
                Step::Pass(seconds, false) => rig.now += seconds,
            }
        }
        // The longest `duplicate_window`, and then the longest `sustain`.
        pass(&mut rig, 60);
        prop_assert_eq!((rig.due(), rig.held().len()), (None, 0));
        Ok(())
    });
    result.unwrap();
    assert!(changes.get() > 200, "the stories hardly woke anything: {}", changes.get());
}
