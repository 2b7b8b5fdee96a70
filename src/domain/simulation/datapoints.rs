//! One series, in the same buckets as the server keeps it in.

use std::collections::VecDeque;

use crate::domain::{
    Time,
    metric::{Aggregate, Measured, Resolution, Window, last_multiple},
    value::number::Number,
};

#[derive(Debug, Default)]
pub(super) struct Datapoints {
    seconds: VecDeque<(Time, Aggregate)>,
    minutes: VecDeque<(Time, Aggregate)>,
}

impl Datapoints {
    /// Values must come in order.
    pub(super) fn add(&mut self, at: Time, value: Number) {
        let new = Aggregate::of(value);
        let both =
            [(Resolution::Second, &mut self.seconds), (Resolution::Minute, &mut self.minutes)];
        for (resolution, buckets) in both {
            let start = last_multiple(at, resolution.width());
            match buckets.back_mut() {
                Some((last, old)) if *last == start => *old = old.merge(new),
                _ => buckets.push_back((start, new)),
            }
            // No more than this many can lie within the time that is kept.
            if buckets.len() > (resolution.kept().get() / resolution.width().get()) as usize {
                buckets.pop_front();
            }
        }
    }

    pub(super) fn measure(&self, window: Window) -> Measured {
        let buckets = match Resolution::of(window.period) {
            Resolution::Second => &self.seconds,
            Resolution::Minute => &self.minutes,
        };
        let start = window.start();
        // A window reaches back only a few buckets, so the search starts from the newest.
        let first = buckets.iter().rposition(|(at, _)| *at < start).map_or(0, |older| older + 1);
        window.measure(buckets.range(first..).copied())
    }
}
