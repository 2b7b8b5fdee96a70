//! A table of steps, which is checked when it is built.

use serde::{Deserialize, Serialize};

use crate::domain::{
    input::{fault::Faults, field::Field},
    scaling::adjustment::{Adjustment, Method},
    value::number::Number,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "lower_bound")]
    pub lower: Option<Number>,
    #[serde(rename = "upper_bound")]
    pub upper: Option<Number>,
    pub adjustment: Adjustment,
}

/// One step or more, ascending, each starting where the one before it ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Step>")]
pub struct Steps(Vec<Step>);

impl Steps {
    pub const MOST: usize = 100;

    /// Checks the field `steps`.
    pub fn check(method: Option<Method>, drafts: Vec<StepDraft>) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        let mut steps = Vec::new();
        for (index, draft) in drafts.into_iter().enumerate() {
            steps.extend(faults.keep(&format!("[{index}]"), draft.check(method)));
        }
        faults.finish(method.map(|_| steps))?.try_into()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        self.0.iter()
    }

    /// How all of the steps adjust.
    pub fn method(&self) -> Method {
        self.0.first().map_or(Method::Change, |step| step.adjustment.method())
    }

    /// The lowest and the highest bound.
    pub(super) fn span(&self) -> (Option<Number>, Option<Number>) {
        (self.0.first().and_then(|step| step.lower), self.0.last().and_then(|step| step.upper))
    }
}

/// Faults name steps by their index as written, not as sorted.
impl TryFrom<Vec<Step>> for Steps {
    type Error = Faults;

    fn try_from(steps: Vec<Step>) -> Result<Self, Faults> {
        if !(1..=Self::MOST).contains(&steps.len()) {
            let example = r#"{"lower_bound": 0, "scaling_adjustment": 1}"#;
            return Err(format!("must have 1 to {} steps, such as {example}", Self::MOST).into());
        }
        let mut faults = Faults::default();
        for (index, step) in steps.iter().enumerate() {
            faults.keep(&format!("[{index}]"), step.check_range());
        }
        let mut steps = faults.finish(Some(steps.into_iter().enumerate().collect::<Vec<_>>()))?;

        steps.sort_by_key(|(_, step)| step.lower);
        let mut faults = Faults::default();
        for [(before_index, before), (index, step)] in steps.array_windows() {
            faults.keep(&format!("[{index}]"), step.check_follows(before, *before_index));
        }
        faults.finish(Some(Self(steps.into_iter().map(|(_, step)| step).collect())))
    }
}

impl Step {
    fn check_range(&self) -> Result<(), String> {
        match (self.lower, self.upper) {
            (None, None) => Err("has no bounds: give it a lower_bound or an upper_bound, or use \
                                 a simple policy"
                .to_owned()),
            (Some(lower), Some(upper)) if lower >= upper => Err(format!(
                "covers nothing: lower_bound ({lower}) must be below upper_bound ({upper}). For \
                 \"no bound\", leave the bound out"
            )),
            _ => Ok(()),
        }
    }

    fn check_follows(&self, before: &Self, before_index: usize) -> Result<(), String> {
        match (before.upper, self.lower) {
            (Some(end), Some(start)) if end == start => Ok(()),
            (Some(end), Some(start)) if end < start => Err(format!(
                "leaves a gap from {end} to {start} after steps[{before_index}]: close it, or \
                 fill it with a step whose scaling_adjustment is 0"
            )),
            (_, Some(start)) if before.lower != self.lower => Err(format!(
                "overlaps steps[{before_index}]: set the upper_bound of that step to {start}"
            )),
            _ => Err(format!(
                "overlaps steps[{before_index}], which has the same lower_bound: start one where \
                 the other ends"
            )),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StepDraft {
    pub lower_bound: Field<Number>,
    pub upper_bound: Field<Number>,
    pub scaling_adjustment: Field<i64>,
    pub faults: Faults,
}

impl StepDraft {
    fn check(self, method: Option<Method>) -> Result<Step, Faults> {
        let mut faults = self.faults;
        let lower = self.lower_bound.optional("lower_bound", &mut faults);
        let upper = self.upper_bound.optional("upper_bound", &mut faults);
        let adjustment = Adjustment::check(method, self.scaling_adjustment, &mut faults);
        faults.finish(adjustment.map(|adjustment| Step { lower, upper, adjustment }))
    }
}

impl From<&Step> for StepDraft {
    fn from(step: &Step) -> Self {
        Self {
            lower_bound: step.lower.into(),
            upper_bound: step.upper.into(),
            scaling_adjustment: Field::Given(step.adjustment.amount()),
            faults: Faults::default(),
        }
    }
}
