//! Watches the database's clock, and rewinds stored times when it has been put back.
//!
//! A rewind is two sweeps over the stored times: one at once, and one after the transactions that
//! were in flight when the clock stepped have ended. It stays pending in the database until the
//! second is done, so after a crash it is repeated.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::{Round, reconciler};
use crate::{
    app::{self, App, ClockReading, Pass, Sweep},
    domain::clock::Rewind,
};

/// A clock that is wrong for less time than this may go unnoticed.
pub const INTERVAL: Duration = Duration::from_millis(200);

/// The longest that a batch of decisions can be in flight.
const IN_FLIGHT: Duration = Duration::from_secs(5);

/// How soon a final sweep that met locks is repeated.
const AFTER_LOCKS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ClockWatcher(Mutex<State>);

#[derive(Default)]
struct State {
    last: Option<ClockReading>,
    rewinding: Option<Rewinding>,
}

struct Rewinding {
    rewind: Rewind,
    pass: Pass,
    /// The sweep of `pass`, once it has begun.
    sweep: Option<Sweep>,
    final_at: Instant,
}

impl ClockWatcher {
    /// Reads the clock and does one part of a sweep, so that a long sweep hides no further step.
    pub async fn run_once(&self, app: &App) -> app::Result<Round> {
        let state = &mut *self.0.lock().await;
        let reading = app.read_clock(state.last).await?;
        state.last = Some(reading);
        if reading.rewind != state.rewinding.as_ref().map(|it| it.rewind) {
            state.rewinding = reading.rewind.map(Rewinding::new);
        }
        match &mut state.rewinding {
            Some(rewinding) => rewinding.advance(app).await,
            None => Ok(Round::Finished),
        }
    }
}

impl Rewinding {
    fn new(rewind: Rewind) -> Self {
        Self { rewind, pass: Pass::First, sweep: None, final_at: Instant::now() + IN_FLIGHT }
    }

    async fn advance(&mut self, app: &App) -> app::Result<Round> {
        match (&mut self.sweep, self.pass) {
            (None, Pass::Final) if Instant::now() < self.final_at => return Ok(Round::Finished),
            (None, pass) => {
                self.sweep = Some(app.begin_sweep(self.rewind, pass, reconciler::LEASE).await?);
            }
            (Some(sweep), _) if sweep.has_more() => app.continue_sweep(sweep).await?,
            (Some(_), Pass::First) => (self.sweep, self.pass) = (None, Pass::Final),
            (Some(sweep), Pass::Final) if sweep.met_locks() => {
                (self.sweep, self.final_at) = (None, Instant::now() + AFTER_LOCKS);
            }
            (Some(_), Pass::Final) => {
                app.finish_rewind(self.rewind).await?;
                return Ok(Round::Finished);
            }
        }
        Ok(Round::MoreToDo)
    }
}
