//! Picking an adjustment by the metric's value.
//!
//! This guards against two mistakes that are common with other tools. One is to take offsets for
//! metric values, so [`Bounds`] has no default and every table is spelled out again in metric
//! values. The other is to store "no bound" as a number, so here it is always `None`.

mod explain;
mod table;
mod warnings;

use serde::{Deserialize, Serialize};

pub use self::{
    explain::Explanation,
    table::{Step, StepDraft, Steps},
};
use crate::domain::{
    scaling::adjustment::Adjustment,
    value::{
        comparison::{Comparison, Side},
        keyword::keywords,
        number::Number,
    },
};

keywords! {
    /// What the bounds of steps are measured from.
    pub enum Bounds {
        /// They are metric values.
        Absolute = "absolute",
        /// They are offsets from the threshold.
        Relative = "relative",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRule {
    pub bounds: Bounds,
    pub threshold: Option<Number>,
    pub comparison: Option<Comparison>,
    /// Lets a worse reading add to a scale-out during its cooldown.
    pub escalate: bool,
    pub steps: Steps,
}

/// A rule's steps, with their bounds converted to metric values.
#[derive(Debug, Clone, Copy)]
pub struct Placed<'a> {
    rule: &'a StepRule,
    /// What is added to a bound to give a metric value.
    origin: Number,
    threshold: Option<Number>,
}

impl StepRule {
    /// Converts the bounds to metric values. Gives `None` for offsets without a threshold.
    pub fn place(&self, threshold: Option<Number>) -> Option<Placed<'_>> {
        let origin = match self.bounds {
            Bounds::Absolute => Number::ZERO,
            Bounds::Relative => threshold?,
        };
        Some(Placed { rule: self, origin, threshold })
    }

    /// The bounds as they were written. Offsets get a threshold of 0.
    fn as_written(&self) -> Placed<'_> {
        let threshold = match self.bounds {
            Bounds::Absolute => self.threshold,
            Bounds::Relative => Some(Number::ZERO),
        };
        Placed { rule: self, origin: Number::ZERO, threshold }
    }

    /// The side of the threshold where values are worse.
    pub fn firing_side(&self) -> Side {
        let lone_side = || self.as_written().lone_side();
        self.comparison.map(Comparison::side).or_else(lone_side).unwrap_or(Side::Upper)
    }

    /// Says why no alarm could ever match a step, if that is so.
    pub fn unreachable(&self) -> Option<String> {
        let comparison = self.comparison?;
        let side = self.as_written().lone_side().filter(|side| *side != comparison.side())?;
        let hint = match self.bounds {
            Bounds::Absolute => "move them, or turn the comparison round",
            Bounds::Relative => {
                "move them, turn the comparison round, or set bounds to \"absolute\" if they \
                 are metric values"
            }
        };
        let side = side.word();
        Some(format!("all lie {side} the threshold, where \"{comparison}\" never fires: {hint}"))
    }
}

impl Placed<'_> {
    /// The adjustment of the step that covers `value`.
    pub fn adjustment(&self, value: Number) -> Option<Adjustment> {
        self.step(value).map(|step| step.adjustment)
    }

    /// Each step's ends in metric values, and its adjustment.
    pub fn ranges(self) -> impl Iterator<Item = ((Option<Number>, Option<Number>), Adjustment)> {
        self.rule.steps.iter().map(move |step| (self.range(step), step.adjustment))
    }

    fn step(&self, value: Number) -> Option<&Step> {
        let on = |side| self.rule.steps.iter().find(|step| self.covers(step, value, side));
        match (self.threshold, self.rule.comparison) {
            (Some(threshold), _) if value > threshold => on(Side::Upper),
            (Some(threshold), _) if value < threshold => on(Side::Lower),
            (_, Some(comparison)) => on(comparison.side()),
            (Some(_), None) => on(Side::Upper).or_else(|| on(Side::Lower)),
            (None, None) => on(Side::Upper),
        }
    }

    /// A step includes the bound that is nearer to the threshold.
    fn covers(&self, step: &Step, value: Number, side: Side) -> bool {
        let (from, to) = self.range(step);
        match side {
            Side::Upper => from.is_none_or(|from| from <= value) && to.is_none_or(|to| value < to),
            Side::Lower => from.is_none_or(|from| from < value) && to.is_none_or(|to| value <= to),
        }
    }

    fn range(&self, step: &Step) -> (Option<Number>, Option<Number>) {
        (self.at(step.lower), self.at(step.upper))
    }

    fn at(&self, bound: Option<Number>) -> Option<Number> {
        let shifts = self.origin != Number::ZERO;
        bound.map(|bound| if shifts { self.origin.plus(bound) } else { bound })
    }

    /// Whether all of a step lies on one side of the threshold.
    fn lies(&self, step: &Step, side: Side) -> bool {
        let (from, to) = self.range(step);
        self.threshold.is_some_and(|threshold| match side {
            Side::Upper => from.is_some_and(|from| from >= threshold),
            Side::Lower => to.is_some_and(|to| to <= threshold),
        })
    }

    /// The side of the threshold that holds every step, if one does.
    fn lone_side(&self) -> Option<Side> {
        let holds_all = |side: &Side| self.rule.steps.iter().all(|step| self.lies(step, *side));
        [Side::Upper, Side::Lower].into_iter().find(holds_all)
    }
}
