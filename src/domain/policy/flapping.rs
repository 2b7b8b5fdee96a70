//! Thresholds that lie so close together that a steady load scales out and in for ever.
//!
//! A metric that is an average rises when members are removed. With thresholds of 80 and 60, a load
//! of 170 is 85 on 2 members and 57 on 3, so neither size lasts. This looks for a scale-in that can
//! lift the value over the scale-out threshold, and follows such a load to see whether it settles.

use std::iter::successors;

use super::{Policy, steps::Placed};
use crate::domain::{
    alerting::{alarm::Alarm, notification::Reading},
    group::{Group, limits::OnLimit},
    input::warning::{Warning, WarningCode},
    metric::Metric,
    scaling::{
        adjustment::{Adjustment, AdjustmentType, Method},
        decide::pick,
    },
    value::{
        comparison::{Comparison, Side},
        number::Number,
        size::Size,
    },
};

/// How many sizes in a row are tried: a percentage's rounding repeats every 100.
const SIZES: u32 = 100;

/// How many loads are followed for one trigger, and through how many changes each.
const MOST_LOADS: usize = 64;
const MOST_CHANGES: usize = 32;

/// A policy, and one condition under which it is fired.
struct Trigger<'a> {
    policy: &'a Policy,
    /// `None` if a webhook fires it, whose metric tidegate does not know.
    metric: Option<&'a Metric>,
    threshold: Option<Number>,
    comparison: Option<Comparison>,
}

/// Values at which a trigger makes an adjustment. An open end is infinite.
#[derive(Clone, Copy)]
struct Range {
    from: f64,
    to: f64,
    adjustment: Adjustment,
}

/// A scale-in that, at some loads, triggers a scale-out at once.
struct Overshoot {
    from: u32,
    to: u32,
    /// One such load.
    load: f64,
}

impl Policy {
    /// Warns if one of the group's `policies` would keep undoing this one's scale-ins.
    pub fn flapping<'a>(
        &self,
        group: &Group,
        policies: impl IntoIterator<Item = &'a Policy>,
        alarms: &[Alarm],
    ) -> Option<Warning> {
        let mut own = Trigger::all_of(self, group, alarms);
        own.retain(|trigger| trigger.scale_ins().next().is_some());
        if own.is_empty() {
            return None;
        }
        let all: Vec<_> =
            policies.into_iter().flat_map(|it| Trigger::all_of(it, group, alarms)).collect();
        own.iter().find_map(|trigger| trigger.flapping(group, &all))
    }
}

impl<'a> Trigger<'a> {
    /// A policy's triggers. Leaves out sums, counts and exact sizes: those are used with totals,
    /// which do not depend on the number of members.
    fn all_of(policy: &'a Policy, group: &Group, alarms: &'a [Alarm]) -> Vec<Self> {
        if !policy.spec.enabled || policy.spec.rule.method().is_none_or(|it| it == Method::Exact) {
            return Vec::new();
        }
        let mut alarms = alarms.iter().filter(|it| it.fires(&group.name, &policy.name)).peekable();
        if alarms.peek().is_none() {
            let own = policy.spec.rule.steps().map(|steps| Self {
                policy,
                metric: None,
                threshold: steps.threshold,
                comparison: steps.comparison,
            });
            return Vec::from_iter(own);
        }
        (alarms.map(|alarm| &alarm.spec))
            .filter(|spec| spec.actions_enabled && !spec.statistic.adds_up())
            .map(|spec| Self {
                policy,
                metric: Some(&spec.metric),
                threshold: Some(spec.threshold),
                comparison: Some(spec.comparison),
            })
            .collect()
    }

    fn flapping(&self, group: &Group, all: &[Trigger<'_>]) -> Option<Warning> {
        let scale_ins: Vec<_> = self.scale_ins().collect();
        let highest = scale_ins.iter().map(|range| range.to).reduce(f64::max)?;
        // A webhook's metric is unknown. If two ranges overlap, assume different metrics.
        let (outs, edges): (Vec<_>, Vec<_>) = (all.iter())
            .filter(|other| other.metric == self.metric)
            .filter_map(|other| Some((other, other.scales_out_from()?)))
            .filter(|(_, edge)| self.metric.is_some() || highest <= *edge)
            .unzip();
        let (out, edge) = outs.iter().zip(edges).min_by(|a, b| a.1.total_cmp(&b.1))?;

        let overshoots = overshoots(group, &scale_ins, edge);
        let triggers = [outs.as_slice(), &[self]].concat();
        let &Overshoot { from, to, load } =
            overshoots.iter().take(MOST_LOADS).find(|it| never_settles(group, &triggers, it))?;
        let safe = overshoots
            .iter()
            .map(|it| edge * f64::from(it.to) / f64::from(it.from))
            .reduce(f64::min)?;

        let assumed = if self.metric.is_some() { "the metric is" } else { "both are sent" };
        let message = format!(
            "policy {} will keep undoing its scale-ins, if {assumed} an average over the members: a \
             steady load of {} is {} at a size of {from}, which scales in, and {} at a size of \
             {to}, which scales out; scale in only below {}",
            out.policy.name,
            rounded(load, f64::round)?,
            rounded(load / f64::from(from), f64::round)?,
            rounded(load / f64::from(to), f64::round)?,
            rounded(safe, f64::floor)?,
        );
        Some(Warning { code: WarningCode::ThresholdsFlap, message })
    }

    /// The ranges in which it removes members because the value is low.
    fn scale_ins(&self) -> impl Iterator<Item = Range> {
        self.ranges().filter(|range| range.adjustment.amount() < 0 && range.to.is_finite())
    }

    /// The lowest value at which it adds members because the value is high.
    fn scales_out_from(&self) -> Option<f64> {
        let adding = self.ranges().filter(|range| range.adjustment.amount() > 0);
        adding.map(|range| range.from).reduce(f64::min).filter(|from| *from > 0.0)
    }

    fn ranges(&self) -> impl Iterator<Item = Range> {
        let (lowest, highest) = match (self.comparison.map(Comparison::side), self.threshold) {
            (Some(Side::Upper), Some(threshold)) => (threshold.get(), f64::INFINITY),
            (Some(Side::Lower), Some(threshold)) => (f64::NEG_INFINITY, threshold.get()),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        let rule = &self.policy.spec.rule;
        let steps = rule.steps().and_then(|steps| steps.place(self.threshold));
        let steps = steps.into_iter().flat_map(Placed::ranges);
        (steps.chain(rule.simple().map(|adjustment| ((None, None), adjustment))))
            .map(move |((from, to), adjustment)| Range {
                from: from.map_or(lowest, |from| from.get().max(lowest)),
                to: to.map_or(highest, |to| to.get().min(highest)),
                adjustment,
            })
            .filter(|range| range.from < range.to)
    }

    /// What it does at a value, if it is fired.
    fn adjustment(&self, value: Number) -> Option<Adjustment> {
        let condition = self.comparison.zip(self.threshold);
        condition.is_none_or(|(it, threshold)| it.breaches(value, threshold)).then_some(())?;
        let reading =
            Reading { value: Some(value), threshold: self.threshold, ..Reading::default() };
        pick(self.policy, reading).ok()
    }
}

/// The scale-ins that can lift the value past `edge`. They lift it most at the lowest sizes: just
/// above `min_size`, and where a whole step first fits above it.
fn overshoots(group: &Group, scale_ins: &[Range], edge: f64) -> Vec<Overshoot> {
    let (min, max) = (group.spec.limits.min().get().max(1), group.spec.limits.max().get());
    let overshoot = |range: &Range, from: u32| {
        // Skip a percentage that comes to less than one member: no threshold suits that.
        let share = range.adjustment.amount().unsigned_abs().saturating_mul(from.into());
        if range.adjustment.method().kind() == AdjustmentType::Percent && share < 100 {
            return None;
        }
        // Skip a size of 0, which has no average.
        let to = resize(group, from, range.adjustment).filter(|to| *to > 0 && from <= max)?;
        let least = (edge * f64::from(to)).max(range.from * f64::from(from));
        let most = range.to.min(edge) * f64::from(from);
        (least < most).then(|| Overshoot { from, to, load: least.midpoint(most) })
    };
    let fits: Vec<_> = scale_ins.iter().map(|it| first_fit(it.adjustment, min, max)).collect();
    let mut found = Vec::new();
    for offset in 0..SIZES {
        for (range, fit) in scale_ins.iter().zip(&fits) {
            found
                .extend([min + 1, *fit].into_iter().filter_map(|it| overshoot(range, it + offset)));
        }
    }
    found
}

/// The lowest size from which a scale-in stays at `min` or above, or failing that `max`.
fn first_fit(adjustment: Adjustment, min: u32, max: u32) -> u32 {
    let (mut low, mut high) = (min, max);
    while low < high {
        let middle = low.midpoint(high);
        if adjustment.wanted(Size::saturating(middle)) < min.into() {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    high
}

/// Whether a steady load brings the group back to a size that it has left. At each step the largest
/// size asked for wins.
fn never_settles(group: &Group, triggers: &[&Trigger<'_>], start: &Overshoot) -> bool {
    let next = |size: u32| {
        let value = Number::new(start.load / f64::from(size))?;
        triggers.iter().filter_map(|it| resize(group, size, it.adjustment(value)?)).max()
    };
    let sizes: Vec<_> =
        successors(Some(start.from), |size| next(*size)).take(MOST_CHANGES).collect();
    sizes.split_last().is_some_and(|(last, earlier)| earlier.contains(last))
}

/// The size after an adjustment, if that changes it.
fn resize(group: &Group, size: u32, adjustment: Adjustment) -> Option<u32> {
    let wanted = adjustment.wanted(Size::saturating(size));
    let to = group.spec.limits.clamp(wanted);
    let refused = group.spec.on_limit == OnLimit::Refuse && i64::from(to) != wanted;
    Some(to.get()).filter(|to| *to != size && !refused)
}

/// A positive value to three significant digits.
fn rounded(value: f64, round: fn(f64) -> f64) -> Option<Number> {
    let scale = 10_f64.powf(2.0 - value.log10().floor());
    Number::new(format!("{:.2e}", round(value * scale) / scale).parse().ok()?)
}
