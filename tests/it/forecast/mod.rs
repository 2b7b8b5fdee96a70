//! Forecasts, on loads that the tests generate. Only `server` needs a server.

mod measuring;
mod patterns;
mod rules;
pub mod server;

use std::ops::Range;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use tidegate::{
    cli::manifest_file,
    domain::{
        policy::forecast::{Minute, minute_of, start_of},
        simulation::{Load, Model, Moment, Sample, Scenario, Simulation, Trace},
        value::{number::Number, seconds::Seconds, size::Size},
    },
};

use crate::metrics::with;

const HOUR: Minute = 60;
const DAY: Minute = 24 * HOUR;

/// 4 January 2027, 00:00 UTC.
const MONDAY: Minute = 20_822 * DAY;

/// The minutes of a day, counted from [`MONDAY`].
fn day(number: Minute) -> Range<Minute> {
    MONDAY + number * DAY..MONDAY + (number + 1) * DAY
}

fn days(count: Minute) -> Range<Minute> {
    MONDAY..MONDAY + count * DAY
}

/// From 1 - `spread` to 1 + `spread`, and always the same for one minute.
fn noise(minute: Minute, spread: f64) -> f64 {
    1.0 + StdRng::seed_from_u64(minute.unsigned_abs()).random_range(-spread..spread)
}

/// Enough for 10 members, and for 50 from 09:00 to 17:00.
fn office(minute: Minute) -> f64 {
    if (9 * HOUR..17 * HOUR).contains(&(minute % DAY)) { 49.5 } else { 9.5 }
}

/// From 20 to 60 members' worth and back, once a day.
fn wave(minute: Minute) -> f64 {
    let turns = f64::from(i32::try_from(minute % DAY).unwrap()) / 1440.0;
    40.0 + 20.0 * (turns * std::f64::consts::TAU).sin()
}

/// A group with a driver and one target policy, in which a member's worth is 100.
fn web(policy: &Value, group: &Value) -> Value {
    let track = json!({
        "name": "track", "target_value": 100, "metric": {"name": "load"}, "period": 60,
        "tolerance": 0, "scale_in_after": 0,
    });
    let web = json!({
        "name": "web", "min_size": 1, "max_size": 2000, "desired_capacity": 10, "driver": "fleet",
        "policies": [with(track, policy)],
    });
    with(web, group)
}

fn forecasting(forecast: &Value) -> Value {
    web(&json!({"forecast": with(json!({"mode": "scale"}), forecast)}), &json!({}))
}

fn plain() -> Value {
    web(&json!({}), &json!({}))
}

fn trace(minutes: Range<Minute>, members: impl Fn(Minute) -> f64) -> Trace {
    let sample = |at| Sample { at: start_of(at), value: Number::new(100.0 * members(at)) };
    Trace::new(minutes.map(sample).collect()).unwrap()
}

/// Members take five minutes to start.
fn simulation<'a>(group: &Value, trace: &'a Trace) -> Simulation<'a> {
    let manifest = manifest_file::parse(&json!({"groups": [group]}).to_string()).unwrap().manifest;
    let load = Some(Load { recorded_size: Size::saturating(1), ceiling: None });
    let model = Model { load, start_up: Seconds::new(300), ..Model::default() };
    Simulation::new(&Scenario::new(&manifest, &manifest.groups[0]), trace, model)
}

struct Run(Vec<Moment>);

impl Run {
    fn new(group: &Value, minutes: Range<Minute>, members: impl Fn(Minute) -> f64) -> Self {
        Self(simulation(group, &trace(minutes, members)).collect())
    }

    fn during(&self, minutes: Range<Minute>) -> impl Iterator<Item = &Moment> {
        self.0.iter().filter(move |moment| minutes.contains(&minute_of(moment.at)))
    }

    fn at(&self, minute: Minute) -> &Moment {
        self.during(minute..minute + 1).next().unwrap()
    }

    fn sizes(&self, minutes: Range<Minute>) -> Vec<u32> {
        self.during(minutes).map(|moment| moment.desired.get()).collect()
    }

    fn said(&self, minute: Minute) -> &str {
        &self.at(minute).decisions[0].message
    }

    /// What was paid for, as a multiple of the load.
    fn cost(&self, minutes: Range<Minute>) -> f64 {
        self.share(minutes, |moment| 100.0 * f64::from(moment.desired.get()))
    }

    /// The share of the load that the ready members could not carry.
    fn unserved(&self, minutes: Range<Minute>) -> f64 {
        let carried = |moment: &Moment| 100.0 * f64::from(moment.capacity.ready.get());
        self.share(minutes, |moment| (moment.load.unwrap() - carried(moment)).max(0.0))
    }

    fn share(&self, minutes: Range<Minute>, part: impl Fn(&Moment) -> f64) -> f64 {
        let load: f64 = self.during(minutes.clone()).map(|moment| moment.load.unwrap()).sum();
        self.during(minutes).map(part).sum::<f64>() / load
    }
}

#[track_caller]
fn assert_within(found: f64, range: Range<f64>) {
    assert!(range.contains(&found), "{found} is not in {range:?}");
}
