//! How fast a driver or a load balancer may be called, by all of a replica's groups together.

use std::{num::NonZeroU32, time::Duration};

use tokio::{
    sync::{Mutex, MutexGuard, watch},
    time::{Instant, Interval, MissedTickBehavior, interval},
};

pub struct Budget {
    /// Spaces calls evenly, in the order in which they asked. `None` if there is no limit.
    turns: Option<Mutex<Interval>>,
    /// Held by the one routine look that may wait for a turn.
    routine: Mutex<()>,
    /// Until when the other side has asked to be left alone.
    throttled_until: watch::Sender<Instant>,
}

/// A place in the line for a look at a group that needs no change.
pub struct RoutinePlace<'a> {
    _held: Option<MutexGuard<'a, ()>>,
}

impl Budget {
    pub fn new(calls_per_minute: Option<NonZeroU32>) -> Self {
        let turns = calls_per_minute.map(|calls| {
            let mut turns = interval(Duration::from_mins(1) / calls.get());
            turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
            Mutex::new(turns)
        });
        let throttled_until = watch::Sender::new(Instant::now());
        Self { turns, routine: Mutex::new(()), throttled_until }
    }

    /// Waits for a turn. Fails, with the time that is left, while no call may be made.
    pub async fn wait_for_turn(&self) -> Result<(), Duration> {
        if let Some(turns) = &self.turns {
            let mut turns = turns.lock().await;
            if self.throttled_for().is_none() {
                turns.tick().await;
            }
        }
        self.throttled_for().map_or(Ok(()), Err)
    }

    /// Only one routine look waits at a time. So however many groups there are, a change is never
    /// behind more than one of them, and they are never shut out.
    pub fn routine_place(&self) -> Option<RoutinePlace<'_>> {
        let held = self.turns.as_ref().map(|_| self.routine.try_lock()).transpose().ok()?;
        self.throttled_for().is_none().then_some(RoutinePlace { _held: held })
    }

    pub fn throttle(&self, length: Duration) {
        self.throttled_until.send_modify(|until| *until = (*until).max(Instant::now() + length));
    }

    pub fn throttled_for(&self) -> Option<Duration> {
        let left = self.throttled_until.borrow().saturating_duration_since(Instant::now());
        (!left.is_zero()).then_some(left)
    }
}
