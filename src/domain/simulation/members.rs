//! Members that take time to start and to drain, and never fail.

use std::collections::VecDeque;

use crate::domain::{
    Time,
    group::Capacity,
    value::{seconds::Seconds, size::Size},
};

/// Members are counted in batches, so a million cost no more than one.
#[derive(Debug)]
pub(super) struct SimulatedMembers {
    start_up: Seconds,
    drain: Seconds,
    ready: u32,
    starting: Queue,
    draining: Queue,
}

/// Batches of members, each with the time at which it is done, soonest first.
#[derive(Debug, Default)]
struct Queue {
    batches: VecDeque<(Time, u32)>,
    count: u32,
}

impl SimulatedMembers {
    pub(super) fn new(ready: Size, start_up: Seconds, drain: Seconds) -> Self {
        let (starting, draining) = Default::default();
        Self { start_up, drain, ready: ready.get(), starting, draining }
    }

    /// Starts or stops members to make `desired`, and finishes what is due.
    pub(super) fn follow(&mut self, desired: Size, now: Time) {
        let present = self.ready + self.starting.count;
        self.starting.push(now + self.start_up, desired.get().saturating_sub(present));
        // Those that carry no load yet go first.
        let stopped = self.starting.cancel(present.saturating_sub(desired.get()));
        self.draining.push(now + self.drain, stopped);
        self.ready = self.ready - stopped + self.starting.finish(now);
        self.draining.finish(now);
    }

    pub(super) fn capacity(&self) -> Capacity {
        let total = (self.ready + self.starting.count).saturating_add(self.draining.count);
        Capacity { total: Size::saturating(total), ready: Size::saturating(self.ready) }
    }

    pub(super) fn has_shrunk(&self) -> bool {
        self.draining.batches.is_empty()
    }

    pub(super) fn due_at(&self) -> Option<Time> {
        let next = |queue: &Queue| queue.batches.front().map(|(at, _)| *at);
        next(&self.starting).into_iter().chain(next(&self.draining)).min()
    }
}

impl Queue {
    fn push(&mut self, done_at: Time, count: u32) {
        if count > 0 {
            self.batches.push_back((done_at, count));
            self.count = self.count.saturating_add(count);
        }
    }

    /// Removes up to `count` of the newest, and returns how many of `count` it could not remove.
    fn cancel(&mut self, mut count: u32) -> u32 {
        while count > 0
            && let Some((at, batch)) = self.batches.pop_back()
        {
            self.count = self.count.saturating_sub(batch);
            self.push(at, batch.saturating_sub(count));
            count = count.saturating_sub(batch);
        }
        count
    }

    /// Takes out those that are done, and says how many they were.
    fn finish(&mut self, now: Time) -> u32 {
        let before = self.count;
        while let Some((_, batch)) = self.batches.pop_front_if(|(at, _)| *at <= now) {
            self.count = self.count.saturating_sub(batch);
        }
        before - self.count
    }
}
