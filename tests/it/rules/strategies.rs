//! Definitions as users might write them.

use proptest::{collection, num::f64 as float, option, prelude::*, sample::select};
use serde_json::{Value, json};

const TYPES: &[&str] = &["ChangeInCapacity", "ExactCapacity", "PercentChangeInCapacity"];

/// Tenths from -3 to 3, so that bounds, thresholds and values often meet.
pub fn tenth() -> impl Strategy<Value = f64> + Clone {
    (-30..=30).prop_map(|tenths| f64::from(tenths) / 10.0)
}

/// Also the numbers that other tools take for "no bound", and the extremes of a float.
fn number() -> impl Strategy<Value = f64> + Clone {
    let extremes = select(&[-1.0, 0.0, f64::MAX, f64::MIN, 5e-324, 1e19][..]);
    prop_oneof![tenth(), extremes, float::NORMAL | float::POSITIVE | float::NEGATIVE]
}

fn amount(kind: &str, amount: i32) -> i32 {
    if kind == "ExactCapacity" { amount.abs() } else { amount }
}

pub fn simple_policy() -> impl Strategy<Value = Value> {
    let wanted = prop_oneof![4 => -8..=8, 1 => -1_000_000..=1_000_000];
    (select(TYPES), wanted, option::of(1..5)).prop_map(|(kind, wanted, magnitude)| {
        json!({"type": "simple", "adjustment_type": kind, "scaling_adjustment": amount(kind, wanted),
            "min_adjustment_magnitude": magnitude.filter(|_| kind.starts_with("Percent"))})
    })
}

/// Ascending steps without gaps, no two of which adjust alike. They may all lie where the
/// comparison never fires.
pub fn step_policy(number: impl Strategy<Value = f64> + Clone) -> impl Strategy<Value = Value> {
    let edges = collection::vec(number.clone(), 1..6).prop_map(|mut edges| {
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        edges
    });
    let comparison = option::of(select(&[">", ">=", "<", "<="][..]));
    let bounds = select(&["absolute", "relative"][..]);
    (select(TYPES), edges, any::<[bool; 3]>(), bounds, option::of(number), comparison).prop_map(
        |(kind, edges, [open_below, open_above, escalate], bounds, threshold, comparison)| {
            let below = open_below.then_some(None);
            let above = (open_above || edges.len() == 1).then_some(None);
            let edges: Vec<_> =
                below.into_iter().chain(edges.into_iter().map(Some)).chain(above).collect();
            let steps = edges.array_windows().zip(1..).map(|([lower, upper], amount)| {
                json!({"lower_bound": lower, "upper_bound": upper, "scaling_adjustment": amount})
            });
            json!({"type": "step", "adjustment_type": kind, "bounds": bounds, "escalate": escalate,
                "threshold": threshold, "comparison": comparison, "steps": steps.collect::<Value>()})
        },
    )
}

pub fn valid(policies: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    policies.prop_filter("its steps can never match", |policy| {
        let faults = super::model::policy(1, "p", policy).err();
        faults.is_none_or(|faults| !faults.to_string().contains("never fires"))
    })
}

pub fn any_policy() -> impl Strategy<Value = Value> {
    let rule = prop_oneof![1 => simple_policy(), 3 => valid(step_policy(number()))];
    (rule, 0..=2_592_000, any::<[bool; 2]>()).prop_map(
        |(mut policy, cooldown, [enabled, honor])| {
            policy["cooldown"] = json!(cooldown);
            policy["enabled"] = json!(enabled);
            policy["honor_group_cooldown"] = json!(honor);
            policy
        },
    )
}
