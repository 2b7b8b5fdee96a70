//! Steps spelled out in metric values.

use std::{fmt, ops::Bound};

use super::{Placed, Step, StepRule};
use crate::domain::value::number::Number;

/// One step in plain words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Explanation {
    /// A metric value; `None` when it is infinite or the threshold is unknown.
    pub from: Option<Number>,
    pub to: Option<Number>,
    pub text: String,
}

/// Values between two ends, which prints as `70 <= value < 85`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Interval {
    pub from: Bound<Number>,
    pub to: Bound<Number>,
    /// The ends are offsets from a threshold that is not known yet.
    pub offsets: bool,
}

impl StepRule {
    /// Spells out each step for a threshold.
    pub fn explain(&self, threshold: Option<Number>) -> Vec<Explanation> {
        let (placed, offsets) = self.place_or_offsets(threshold);
        let explain = |step: &Step| {
            let (from, to) = if offsets { (None, None) } else { placed.range(step) };
            let mut text = format!("{} when {}", step.adjustment, placed.interval(step, offsets));
            if let Some(initial) = text.get_mut(..1) {
                initial.make_ascii_uppercase();
            }
            Explanation { from, to, text }
        };
        self.steps.iter().map(explain).collect()
    }

    /// The steps in metric values if possible. Otherwise they are offsets, and the flag is true.
    pub(super) fn place_or_offsets(&self, threshold: Option<Number>) -> (Placed<'_>, bool) {
        self.place(threshold).map_or_else(|| (self.as_written(), true), |placed| (placed, false))
    }
}

impl Placed<'_> {
    /// All the values that some step covers.
    pub fn coverage(&self) -> impl fmt::Display {
        let (from, to) = self.rule.steps.span();
        let covered = |value| self.step(value).is_some();
        Interval::between(self.at(from), self.at(to), covered, false)
    }

    /// A step's interval. It tests each end with the code that picks steps, so the text always
    /// matches the behaviour.
    pub(super) fn interval(&self, step: &Step, offsets: bool) -> Interval {
        let (from, to) = self.range(step);
        Interval::between(from, to, |value| self.step(value) == Some(step), offsets)
    }
}

impl Interval {
    pub(super) fn between(
        from: Option<Number>,
        to: Option<Number>,
        includes: impl Fn(Number) -> bool,
        offsets: bool,
    ) -> Self {
        let end = |value: Option<Number>| match value {
            Some(value) if includes(value) => Bound::Included(value),
            Some(value) => Bound::Excluded(value),
            None => Bound::Unbounded,
        };
        Self { from: end(from), to: end(to), offsets }
    }

    fn end(&self, value: Number) -> String {
        match value {
            _ if !self.offsets => value.to_string(),
            _ if value > Number::ZERO => format!("threshold + {value}"),
            _ if value < Number::ZERO => format!("threshold - {}", Number::ZERO.minus(value)),
            _ => "threshold".to_owned(),
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.from {
            Bound::Included(from) => write!(f, "{} <= value", self.end(from))?,
            Bound::Excluded(from) => write!(f, "{} < value", self.end(from))?,
            Bound::Unbounded => f.write_str("value")?,
        }
        match self.to {
            Bound::Included(to) => write!(f, " <= {}", self.end(to)),
            Bound::Excluded(to) => write!(f, " < {}", self.end(to)),
            Bound::Unbounded => Ok(()),
        }
    }
}
