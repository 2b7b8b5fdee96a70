//! Simulating a group on a trace of metric values.
//!
//! Nothing here decides. `LoadedGroup`, the alarms and the schedules are the server's own code, and
//! this module replaces what surrounds them: the clock, the stored datapoints and the members.

mod datapoints;
mod engine;
mod members;
mod scenario;
mod summary;
mod trace;

pub use self::{
    engine::Simulation,
    scenario::{Scenario, Threshold},
    summary::Summary,
    trace::{Sample, Trace, TraceError},
};
use super::{
    Time,
    group::Capacity,
    scaling::decision::Decision,
    value::{number::Number, seconds::Seconds, size::Size},
};

/// How the metric and the members respond to a change of size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Model {
    /// Without one, the values are replayed as they were.
    pub load: Option<Load>,
    /// How long a new member takes to be ready.
    pub start_up: Seconds,
}

/// The trace is a load, which the ready members share evenly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Load {
    /// How many shared it when it was recorded.
    pub recorded_size: Size,
    /// The most that the metric can show, such as 100 for a percentage.
    pub ceiling: Option<Number>,
}

/// What was decided at one instant, and how things then stood until the next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Moment {
    pub at: Time,
    pub until: Time,
    pub decisions: Vec<Decision>,
    pub value: Option<Number>,
    pub desired: Size,
    pub capacity: Capacity,
}

impl Model {
    /// What the metric shows for a recorded value. With no member to report it, it shows nothing.
    fn respond(self, recorded: Number, ready: Size) -> Option<Number> {
        let Some(Load { recorded_size, ceiling }) = self.load else { return Some(recorded) };
        let share = f64::from(recorded_size.get()) / f64::from(ready.get());
        let value = Number::new(six_digits(recorded.get() * share))?;
        Some(ceiling.map_or(value, |ceiling| value.min(ceiling)))
    }
}

/// Rounds to six digits: a model is no more exact, and its values are quoted in messages.
fn six_digits(value: f64) -> f64 {
    let mut scale = 1.0;
    while value.abs() * scale < 1e5 && scale < 1e22 {
        scale *= 10.0;
    }
    (value * scale).round() / scale
}
