//! Step policies. AWS's bounds are always offsets from the alarm's threshold.

use super::{Stored, aggregation};
use crate::{
    domain::{
        aws::policies::PolicyInput,
        input::field::Field,
        policy::steps::{Bounds, StepDraft, StepRule},
        scaling::adjustment::Method,
        value::{keyword::Keyword, number::Number},
    },
    http::aws::{Doc, Params, doc::structure, params::Read},
};

pub fn read_method(params: &mut Params, wanted: &mut PolicyInput) -> Read<()> {
    let rule = &mut wanted.draft.rule;
    rule.adjustment_type = params.field("AdjustmentType")?;
    rule.min_adjustment_magnitude = params.field("MinAdjustmentMagnitude")?;
    Ok(())
}

pub fn read(params: &mut Params, wanted: &mut PolicyInput) -> Read<()> {
    read_method(params, wanted)?;
    let steps = params.parts("StepAdjustments", |step| {
        Ok(StepDraft {
            lower_bound: step.field("MetricIntervalLowerBound")?,
            upper_bound: step.field("MetricIntervalUpperBound")?,
            scaling_adjustment: step.field("ScalingAdjustment")?,
            ..StepDraft::default()
        })
    })?;
    let rule = &mut wanted.draft.rule;
    rule.steps = Field::Given(steps);
    rule.bounds = Field::Given(Bounds::Relative);
    rule.escalate = Field::Given(true);
    wanted.notes.aggregation = Some(aggregation::read(params)?);
    Ok(())
}

pub fn describe_method(method: Method) -> Doc {
    structure! {
        "AdjustmentType": method.kind().as_str(),
        "MinAdjustmentMagnitude": method.min_magnitude(),
    }
}

pub fn describe(stored: &Stored<'_>, rule: &StepRule) -> Doc {
    let origin = match rule.bounds {
        Bounds::Relative => Some(Number::ZERO),
        Bounds::Absolute => rule.threshold,
    };
    // Metric values must never be passed off as offsets. With no threshold, no steps are shown.
    let steps = origin.into_iter().flat_map(|origin| {
        rule.steps.iter().map(move |step| {
            structure! {
                "MetricIntervalLowerBound": step.lower.map(|bound| bound.minus(origin)),
                "MetricIntervalUpperBound": step.upper.map(|bound| bound.minus(origin)),
                "ScalingAdjustment": step.adjustment.amount(),
            }
        })
    });
    describe_method(rule.steps.method())
        .with("StepAdjustments", steps.collect::<Doc>())
        .with("MetricAggregationType", aggregation::describe(stored))
}
