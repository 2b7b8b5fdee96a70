//! Step tables that are valid, but will not do what their author expects.

use super::{Bounds, Placed, Step, StepRule, explain::Interval};
use crate::domain::{
    input::warning::{Warning, WarningCode},
    value::{
        comparison::{Comparison, Side},
        number::Number,
    },
};

impl StepRule {
    /// What looks wrong with these steps under an alarm with this threshold and comparison.
    pub fn warnings(
        &self,
        threshold: Option<Number>,
        comparison: Option<Comparison>,
    ) -> Vec<Warning> {
        let misread = threshold.and_then(|threshold| self.looks_absolute(threshold, comparison));
        let uncovered = comparison.and_then(|comparison| self.uncovered(threshold, comparison));
        [(WarningCode::BoundsLookAbsolute, misread), (WarningCode::UncoveredRange, uncovered)]
            .into_iter()
            .filter_map(|(code, message)| Some(Warning { code, message: message? }))
            .collect()
    }

    /// What the bounds mean and what was probably wanted, if they seem to be metric values.
    pub fn looks_absolute(
        &self,
        threshold: Number,
        comparison: Option<Comparison>,
    ) -> Option<String> {
        let side = comparison.map_or(Side::Upper, Comparison::side);
        // At a threshold of 0, offsets and metric values are the same.
        if self.bounds == Bounds::Absolute || threshold == Number::ZERO {
            return None;
        }
        let as_values = Placed { rule: self, origin: Number::ZERO, threshold: Some(threshold) };
        let as_offsets = self.place(Some(threshold))?;
        let odd_as_offsets = as_offsets.step(threshold).is_none()
            || self.steps.iter().any(|step| as_offsets.lies(step, side.opposite()));
        if as_values.lone_side() != Some(side) || !odd_as_offsets {
            return None;
        }
        let list = |shift: &dyn Fn(Number) -> Number| {
            let end = |bound: Option<Number>| bound.map(|bound| shift(bound).to_string());
            let range = |step: &Step| match (end(step.lower), end(step.upper)) {
                (Some(from), Some(to)) => format!("{from}..{to}"),
                (Some(from), None) => format!("from {from}"),
                (None, to) => format!("up to {}", to.unwrap_or_default()),
            };
            self.steps.iter().map(range).collect::<Vec<_>>().join(", ")
        };
        Some(format!(
            "these bounds are offsets from the threshold {threshold}, so the steps cover the \
             values {}. If you meant the values {}, set bounds to \"absolute\", or write the \
             offsets {}",
            list(&|bound| threshold.plus(bound)),
            list(&|bound| bound),
            list(&|bound| bound.minus(threshold)),
        ))
    }

    fn uncovered(&self, threshold: Option<Number>, comparison: Comparison) -> Option<String> {
        let (placed, offsets) = self.place_or_offsets(threshold);
        let threshold = placed.threshold?;
        let (lowest, highest) = self.steps.span();
        let (lowest, highest) = (placed.at(lowest), placed.at(highest));

        // Steps leave no gaps, so only what lies before the first and after the last is open.
        let gaps = match comparison.side() {
            Side::Upper => [
                lowest.filter(|lowest| *lowest > threshold).map(|to| (Some(threshold), Some(to))),
                highest.map(|highest| (Some(highest.max(threshold)), None)),
            ],
            Side::Lower => [
                lowest.map(|lowest| (None, Some(lowest.min(threshold)))),
                highest.filter(|top| *top < threshold).map(|from| (Some(from), Some(threshold))),
            ],
        };
        let missed = |value| comparison.breaches(value, threshold) && placed.step(value).is_none();
        let gaps: Vec<_> = (gaps.into_iter().flatten())
            .map(|(from, to)| Interval::between(from, to, missed, offsets).to_string())
            .collect();
        (!gaps.is_empty()).then(|| {
            let gaps = gaps.join(" or ");
            format!("the alarm fires but no step matches when {gaps}: widen the steps to cover it")
        })
    }
}
