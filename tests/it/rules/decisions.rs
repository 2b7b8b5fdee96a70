//! What holds for any group under any run of alarms.

use proptest::{collection::vec, option, prelude::*, sample::select};
use serde_json::{Map, Value, json};
use tidegate::domain::scaling::decision::Outcome;

use super::{
    model::Model,
    strategies::{simple_policy, step_policy, tenth, valid},
};
use crate::support::seeded;

/// Three policies, named `p0` to `p2`.
fn policies(rule: impl Strategy<Value = Value>) -> impl Strategy<Value = Map<String, Value>> {
    vec((rule, select(&[0, 0, 7, 20][..])), 3).prop_map(|policies| {
        let named = policies.into_iter().enumerate().map(|(index, (mut policy, cooldown))| {
            policy["cooldown"] = json!(cooldown);
            (format!("p{index}"), policy)
        });
        named.collect()
    })
}

fn limits() -> impl Strategy<Value = (u32, u32)> {
    (0..10_u32, 0..30_u32).prop_map(|(min, room)| (min, min + room))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_size_stays_within_the_limits_and_only_changes_move_it(
        first in limits(),
        on_limit in select(&["clamp", "refuse"][..]),
        policies in policies(prop_oneof![simple_policy(), valid(step_policy(tenth()))]),
        events in vec((0..3, tenth(), option::weighted(0.15, limits())), 1..30),
    ) {
        let (mut min, mut max) = first;
        let group = json!({"min_size": min, "max_size": max, "on_limit": on_limit});
        let mut model = Model::new(&group, &policies);
        for ((policy, value, edit), second) in events.into_iter().zip(0_u32..) {
            let (before, time) = (model.size(), f64::from(3 * second));
            if let Some(limits) = edit {
                (min, max) = limits;
                model.edit(time, &json!({"min_size": min, "max_size": max}));
                prop_assert_eq!(model.size(), before.clamp(min, max));
            } else {
                let decision = model.fire(time, &format!("p{policy}"), &json!(value));
                prop_assert_eq!(decision.outcome() == Outcome::Applied, model.size() != before);
                let subject = decision.subject.unwrap();
                prop_assert_eq!((subject.from.get(), subject.to.get()), (before, model.size()));
            }
            prop_assert!((min..=max).contains(&model.size()));
        }
    }

    /// Each policy adds or removes one, far from any limit, so only a cooldown can refuse it.
    #[test]
    fn a_change_is_made_exactly_when_no_cooldown_runs(
        shared in 0..20_u32,
        scale_out in option::of(0..20_u32),
        scale_in in option::of(0..20_u32),
        policies in policies(select(&[1, -1][..]).prop_map(|amount| {
            json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": amount})
        })),
        events in vec((0..3_usize, 0..8_u32), 1..40),
    ) {
        let group = json!({"min_size": 0, "max_size": 200, "desired_capacity": 100,
            "cooldown": shared, "scale_out_cooldown": scale_out, "scale_in_cooldown": scale_in});
        let mut model = Model::new(&group, &policies);
        let (mut now, mut changed, mut scaled_out, mut fired) = (0, 0, 0, [None; 3]);
        for (index, wait) in events {
            now += wait;
            let name = format!("p{index}");
            let grows = policies[&name]["scaling_adjustment"] == 1;
            let own = u32::try_from(policies[&name]["cooldown"].as_u64().unwrap()).unwrap();
            let group_free = match (grows, scale_out) {
                (true, Some(length)) => scaled_out + length,
                (true, None) => changed + shared,
                (false, _) => changed + scale_in.unwrap_or(shared),
            };
            let free = group_free.max(fired[index].map_or(0, |at| at + own));

            let decision = model.fire(now.into(), &name, &Value::Null);
            prop_assert_eq!(decision.outcome() == Outcome::Applied, now >= free);
            let retry_at = decision.retry_at.map(|at| at.timestamp());
            prop_assert_eq!(retry_at, (now < free).then_some(free.into()));
            if now >= free {
                (changed, fired[index]) = (now, Some(now));
                scaled_out = if grows { now } else { scaled_out };
            }
        }
    }
}
