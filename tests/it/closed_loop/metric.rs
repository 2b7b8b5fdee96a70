//! A load, shared among the members that work, and the monitoring system that reports it.

use tidegate::domain::{Time, metric::Aggregate, value::number::Number};

use super::{Millis, scenario::PERIOD};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// Datapoints come after their period has been evaluated.
    Late,
    /// The last value is repeated.
    Stale,
    /// Most of the load is left out, and the answer says that it is partial.
    Partial,
    Missing,
}

#[derive(Default)]
pub struct Metric {
    pub load: f64,
    /// And until when.
    pub trouble: Option<(Trouble, Millis)>,
    /// The true load at each sample, oldest first.
    pub loads: Vec<f64>,
    last: Option<Aggregate>,
    /// Each with the time at which it arrives.
    datapoints: Vec<(Millis, Time, Aggregate)>,
}

impl Metric {
    pub fn sample(&mut self, working: u32, now: Millis, stamp: Time) {
        self.loads.push(self.load);
        // The wobble keeps two samples of a steady load from being the same number.
        let wobble = 1.0 + f64::from(u32::try_from(self.loads.len() % 7).unwrap()) / 1e4;
        let of = |load: f64| Number::new(load * wobble / f64::from(working)).map(Aggregate::of);
        let trouble = self.trouble.filter(|(_, until)| now < *until).map(|(trouble, _)| trouble);
        let value = match trouble {
            None | Some(Trouble::Late) => of(self.load),
            Some(Trouble::Stale) => self.last,
            Some(Trouble::Partial) => {
                of(self.load / 10.0).map(|it| Aggregate { partial: true, ..it })
            }
            Some(Trouble::Missing) => None,
        };
        let arrives = if trouble == Some(Trouble::Late) { now + PERIOD } else { now };
        self.datapoints.extend(value.map(|value| (arrives, stamp, value)));
        self.last = value;
    }

    pub fn recent(&self, now: Millis) -> impl Iterator<Item = (Time, Aggregate)> {
        let arrived = self.datapoints.iter().rev().take(6).filter(move |it| it.0 <= now);
        arrived.map(|(_, stamp, value)| (*stamp, *value))
    }
}
