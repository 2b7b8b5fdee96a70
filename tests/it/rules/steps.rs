//! Which step a value picks, and the words that say so.

use proptest::prelude::*;
use serde_json::{Value, json};
use tidegate::domain::{
    alerting::notification::Reading, scaling::decide::pick, value::number::Number,
};

use super::{
    list, model,
    strategies::{step_policy, tenth, valid},
};
use crate::support::seeded;

/// The places of the steps that cover `value`, worked out in whole tenths.
fn covering(policy: &Value, value: i32) -> Vec<usize> {
    let tenths = |it: &Value| it.as_f64().map(|number| (number * 10.0).round());
    let (value, threshold) = (f64::from(value), tenths(&policy["threshold"]));
    let origin = if policy["bounds"] == "relative" { threshold.unwrap() } else { 0.0 };
    let on = |upper_side: bool| -> Vec<usize> {
        let covers = |step: &Value| {
            let lower = tenths(&step["lower_bound"]).map_or(f64::MIN, |it| origin + it);
            let upper = tenths(&step["upper_bound"]).map_or(f64::MAX, |it| origin + it);
            if upper_side {
                (lower..upper).contains(&value)
            } else {
                lower < value && value <= upper
            }
        };
        let steps = list(&policy["steps"]).iter().enumerate();
        steps.filter(|(_, step)| covers(step)).map(|(place, _)| place).collect()
    };
    match (threshold, policy["comparison"].as_str()) {
        (Some(threshold), _) if value > threshold => on(true),
        (Some(threshold), _) if value < threshold => on(false),
        (_, Some(comparison)) => on(comparison.starts_with('>')),
        (Some(_), None) if on(true).is_empty() => on(false),
        (_, None) => on(true),
    }
}

/// Whether words such as "Add 1 when 70 <= value < 85" hold for `value`.
fn holds(text: &str, value: f64) -> bool {
    let words: Vec<_> = text.split_once(" when ").unwrap().1.split(' ').collect();
    let number = |word: &str| if word == "value" { value } else { word.parse().unwrap() };
    words.array_windows().step_by(2).all(|[left, sign, right]| match *sign {
        "<" => number(left) < number(right),
        "<=" => number(left) <= number(right),
        _ => panic!("cannot read {text}"),
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_value_matches_at_most_one_step_and_the_explanation_says_which(
        written in valid(step_policy(tenth()))
            .prop_filter("unplaced", |it| it["bounds"] == "absolute" || !it["threshold"].is_null()),
    ) {
        let view = model::view(model::policy(1, "p", &written).unwrap());
        for tenths in -62..=62 {
            let value = f64::from(tenths) / 10.0;
            let expected = covering(&written, tenths);
            prop_assert!(expected.len() <= 1);

            let picked = pick(&view.policy, Reading { value: Number::new(value), ..Reading::default() });
            let picked = picked.ok().map(|it| usize::try_from(it.amount() - 1).unwrap());
            prop_assert_eq!(picked.as_slice(), &expected, "at {}", value);

            let told = view.explanation.iter().enumerate().filter(|(_, it)| holds(&it.text, value));
            prop_assert_eq!(told.map(|(place, _)| place).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn the_order_in_which_steps_are_written_does_not_matter(
        (ascending, shuffled) in valid(step_policy(tenth())).prop_flat_map(|policy| {
            let steps = Just(list(&policy["steps"]).to_vec()).prop_shuffle();
            (Just(policy), steps)
        }),
    ) {
        let mut written = ascending.clone();
        written["steps"] = json!(shuffled);
        prop_assert_eq!(model::policy(1, "p", &written), model::policy(1, "p", &ascending));
    }
}

#[test]
fn offsets_that_look_like_values_are_told_both_readings() {
    let written = json!({"adjustment_type": "PercentChangeInCapacity", "bounds": "relative",
        "threshold": 70, "comparison": ">=", "steps": [
            {"lower_bound": 70, "upper_bound": 85, "scaling_adjustment": 15},
            {"lower_bound": 85, "scaling_adjustment": 30}]});
    let view = model::view(model::policy(1, "p", &written).unwrap());
    assert_eq!(view.explanation[0].text, "Add 15% when 140 <= value < 155");
    let (misread, uncovered) = (&view.warnings[0].message, &view.warnings[1].message);
    assert!(misread.contains("140..155") && misread.contains("0..15"), "{misread}");
    assert!(uncovered.contains("70 <= value < 140"), "{uncovered}");
}
