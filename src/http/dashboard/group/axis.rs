//! A step policy drawn over its metric's axis.

use maud::{Markup, html};

use crate::{
    domain::{
        policy::steps::StepRule,
        scaling::adjustment::{Adjustment, Method},
        value::{
            comparison::{Comparison, Side},
            number::Number,
        },
    },
    http::dashboard::widgets::percent,
};

/// The share of the width at each end that stands for "and beyond".
const MARGIN: f64 = 0.2;
/// The share of the width that a label needs.
const LABEL: f64 = 0.07;

pub struct Axis<'a> {
    pub rule: &'a StepRule,
    pub threshold: Option<Number>,
    pub comparison: Option<Comparison>,
    /// The value that is being tried.
    pub value: Option<Number>,
}

impl Axis<'_> {
    pub fn draw(&self) -> Markup {
        // Offsets from an unknown threshold are drawn as they were written.
        let placed = self.rule.place(self.threshold).is_some();
        let threshold = if placed { self.threshold } else { Some(Number::ZERO) };
        let value = self.value.filter(|_| placed);
        let steps = self.rule.explain(threshold);
        let mut bounds: Vec<_> = steps.iter().flat_map(|it| [it.from, it.to]).flatten().collect();
        bounds.dedup();

        let points = || bounds.iter().copied().chain(threshold).chain(value);
        let (low, high) =
            (points().min().unwrap_or(Number::ZERO), points().max().unwrap_or(Number::ZERO));
        let x = |point: Number| {
            // Halves cannot overflow when they are subtracted.
            let above_low = |point: Number| point.get() / 2.0 - low.get() / 2.0;
            let share = Some(above_low(point) / above_low(high)).filter(|it| it.is_finite());
            MARGIN + (1.0 - 2.0 * MARGIN) * share.unwrap_or(0.5)
        };
        let mut last = f64::MIN;
        let labelled = bounds.iter().filter(|bound| {
            let fits = x(**bound) - last >= LABEL;
            last = if fits { x(**bound) } else { last };
            fits
        });
        let firing = threshold.zip(self.comparison).map(|(at, it)| match it.side() {
            Side::Upper => (x(at), 1.0),
            Side::Lower => (0.0, x(at)),
        });
        html! {
            // The list beneath says the same in words.
            svg.axis aria-hidden="true" {
                rect.track y="22" width="100%" height="30" rx="5" {}
                @if let Some((from, to)) = firing { (block("firing", from, to, "")) }
                @for (step, range) in self.rule.steps.iter().zip(&steps) {
                    @let (class, label) = short(step.adjustment);
                    (block(class, range.from.map_or(0.0, x), range.to.map_or(1.0, x), &label))
                }
                @for bound in labelled { text.middle x=(percent(x(*bound))) y="67" { (bound) } }
                @if let Some(at) = threshold {
                    @let x = percent(x(at));
                    line.threshold x1=(x) x2=(x) y1="6" y2="54" {}
                    text.end x=(x) dx="-5" y="14" { "threshold" @if placed { " " (at) } }
                }
                @if let Some(at) = value {
                    @let x = percent(x(at));
                    line.tried x1=(x) x2=(x) y1="10" y2="54" {}
                    circle.tried cx=(x) cy="10" r="3.5" {}
                    text.tried x=(x) dx="8" y="14" { (at) }
                }
            }
        }
    }
}

fn block(class: &str, from: f64, to: f64, label: &str) -> Markup {
    html! {
        rect.(class) x=(percent(from)) y="22" width=(percent(to - from)) height="30" rx="5" {}
        @if to - from >= LABEL && !label.is_empty() {
            text.middle.label.(class) x=(percent(from.midpoint(to))) y="41.5" { (label) }
        }
    }
}

/// A step's class and its label.
fn short(adjustment: Adjustment) -> (&'static str, String) {
    let amount = adjustment.amount();
    let class = if amount < 0 { "shrink" } else { "grow" };
    match adjustment.method() {
        Method::Exact => ("grow", format!("= {amount}")),
        _ if amount == 0 => ("keep", "keep".to_owned()),
        Method::Change => (class, format!("{amount:+}")),
        Method::Percent { .. } => (class, format!("{amount:+}%")),
    }
}
