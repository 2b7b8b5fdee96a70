//! The axes of a chart over time.
//!
//! Lines are drawn in a box that stretches. Text is placed by percentages outside that box, so it
//! keeps its size on any screen.

use std::ops::Range;

use maud::{Markup, html};

use crate::{
    domain::{
        Time,
        value::{seconds::Seconds, words},
        views::plot::Point,
    },
    http::dashboard::widgets::percent,
};

/// Far enough below the largest float that no difference overflows.
const LARGEST: f64 = 1e200;

pub struct Frame<'a> {
    during: &'a Range<Time>,
    /// Between grid lines.
    gap: f64,
    /// The bottom and the top, in gaps from zero.
    bottom: i32,
    top: i32,
}

impl<'a> Frame<'a> {
    /// Holds zero and all `values`, in about `rows` rows of at least `finest`.
    pub fn new(
        during: &'a Range<Time>,
        values: impl IntoIterator<Item = f64>,
        rows: i32,
        finest: f64,
    ) -> Self {
        let values = values.into_iter().map(|value| value.clamp(-LARGEST, LARGEST));
        let (low, high) = values.fold((0.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let high = if high > low { high } else { 1.0 };
        let least = ((high - low) / f64::from(rows)).max(finest);
        let power = 10_f64.powf(least.log10().floor());
        let round = [1.0, 2.0, 5.0].map(|digit| digit * power);
        let gap = round.into_iter().find(|gap| *gap >= least).unwrap_or(10.0 * power);
        let reach =
            |value: f64| (0..=rows).find(|it| f64::from(*it) * gap >= value).unwrap_or(rows);
        Self { during, gap, bottom: -reach(-low), top: reach(high) }
    }

    pub fn x(&self, time: Time) -> f64 {
        let since_start = |time: Time| (time - self.during.start).as_seconds_f64();
        (since_start(time) / since_start(self.during.end).max(1e-6)).clamp(0.0, 1.0)
    }

    pub fn y(&self, value: impl Into<f64>) -> f64 {
        let rows = f64::from((self.top - self.bottom).max(1));
        ((f64::from(self.top) - value.into() / self.gap) / rows).clamp(0.0, 1.0)
    }

    /// The grid, and the labels of both axes.
    pub fn axes(&self) -> Markup {
        html! {
            @for value in (self.bottom..=self.top).map(|row| f64::from(row) * self.gap) {
                @let y = percent(self.y(value));
                line.grid x2="100%" y1=(y) y2=(y) {}
                text.end x="-8" y=(y) dy="4" { (short(value)) }
            }
            @for (x, label) in self.ticks() { text.middle x=(percent(x)) y="100%" dy="18" { (label) } }
        }
    }

    /// The box for paths, in which `x` and `y` run from 0 to 1.
    pub fn canvas(paths: &Markup) -> Markup {
        html! { svg viewBox="0 0 1 1" preserveAspectRatio="none" { (paths) } }
    }

    /// A path through `points`, broken where they are more than `joins` apart. With round caps, a
    /// point that stands alone is a dot.
    pub fn curve(&self, points: &[Point], joins: Seconds) -> String {
        let mut previous = None;
        let stroke = |&Point { at, value }: &Point| {
            let (x, y) = (self.x(at), self.y(value));
            match previous.replace(at) {
                Some(before) if at <= before + joins => format!("L{x:.4} {y:.4}"),
                _ => format!("M{x:.4} {y:.4}h0"),
            }
        };
        points.iter().map(stroke).collect()
    }

    /// Round times, at most seven of them, with their labels.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        const DAY: i64 = 86_400;
        let (start, end) = (self.during.start.timestamp(), self.during.end.timestamp());
        let gaps = [10, 30, 60, 180, 300, 600, 1800, 3600, 4 * 3600, 12 * 3600, DAY];
        let gap = gaps.into_iter().find(|gap| end - start <= 7 * gap).unwrap_or(5 * DAY);
        let format = match gap {
            ..60 => "%H:%M:%S",
            DAY.. => "%b %-d",
            _ => "%H:%M",
        };
        let times =
            (start / gap + 1..=end / gap).filter_map(move |n| Time::from_timestamp(n * gap, 0));
        times.map(move |time| (self.x(time), time.format(format).to_string()))
    }
}

/// A label that fits the margin: `20k` for 20,000.
fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|(unit, _)| (*unit..unit * 1e3).contains(&value.abs())) {
        Some((unit, suffix)) => words::amount(value / unit) + suffix,
        None => words::amount(value),
    }
}
