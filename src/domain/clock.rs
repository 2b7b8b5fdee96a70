//! Noticing that the database's clock has been set.
//!
//! A *step* is a change of the clock that the passing of time does not explain. After a step
//! forward, things merely fall due early. After a step back, stored times lie in the future, and
//! whatever waits for them would stall. A *rewind* moves those times back to the present.
//!
//! For example, at 12:00 the clock steps to 20:00, and a group scales with a cooldown of a minute.
//! Four seconds later the clock returns. Without a rewind the cooldown would end at 20:01, and with
//! it at 12:01. That second step also *undoes* the first, so the times in between were false, and
//! the history is corrected too.

use std::ops::Range;

use chrono::TimeDelta;

use super::Time;

/// How often the latest time seen is stored, and so the smallest step that can be noticed.
const PRECISION: TimeDelta = TimeDelta::seconds(1);

/// A smaller step does no harm to the history, to datapoints or to retention.
const LARGE: TimeDelta = TimeDelta::minutes(1);

/// How much two steps may differ in size for one to undo the other, but never more than a tenth of
/// the earlier step. If no replica was running during a step, its measured size includes the
/// downtime.
const LEEWAY: TimeDelta = TimeDelta::minutes(5);

/// How long nothing is pruned after a step forward, in case it is a mistake.
const PROBATION: TimeDelta = TimeDelta::hours(1);

/// Further ahead than a sender may date a datapoint.
const BEYOND_SENDERS: TimeDelta = TimeDelta::minutes(6);

/// How far around the present old datapoints are cleared away while times are repeated.
const CLEARING: TimeDelta = TimeDelta::minutes(15);

/// What the replicas have seen of the clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    pub seen_at: Time,
    /// The last large step, unless a later one has undone it.
    pub step: Option<Step>,
    pub prune_after: Option<Time>,
    /// A rewind that is not finished.
    pub rewind: Option<Rewind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub from: Time,
    pub to: Time,
}

/// A step back for which the stored times have not been corrected yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rewind {
    pub step: Step,
    /// If this undoes a step forward, the time that that step jumped to.
    pub undoes: Option<Time>,
}

/// What a reading of the clock has shown, other than time passing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anomaly {
    Back(Step),
    Forward(Step),
    /// Either no replica was running, or the clock stepped forward before this one started.
    Gap(Step),
}

impl Clock {
    /// Checks the clock's time `now` for a step. `expected` is the latest that it could be by the
    /// replica's own monotonic clock, which a replica that has just started does not know.
    pub fn observe(&mut self, now: Time, expected: Option<Time>) -> Option<Anomaly> {
        let step = Step { from: self.seen_at, to: now };
        if step.size() <= PRECISION {
            return None;
        }
        self.seen_at = now;
        if step.is_back() {
            let undone = self.record(step);
            self.rewind = Some(Rewind { step, undoes: undone.map(|jump| jump.to) });
            let longest = undone.is_none().then_some(now + PROBATION);
            self.prune_after = self.prune_after.min(longest).filter(|after| *after > now);
            return Some(Anomaly::Back(step));
        }
        // A replica whose last reading is out of date must not report another's step again.
        let unexplained = Step { from: step.from.max(expected.unwrap_or(step.from)), to: now };
        if unexplained.to - unexplained.from >= LARGE {
            self.record(unexplained);
            self.prune_after = Some(now + PROBATION);
        }
        match (unexplained.to - unexplained.from, expected) {
            (ahead, Some(_)) if ahead > PRECISION * 2 => Some(Anomaly::Forward(unexplained)),
            (ahead, None) if ahead >= LARGE => Some(Anomaly::Gap(unexplained)),
            _ => None,
        }
    }

    /// Stores a large step, or returns the earlier one that it undoes.
    fn record(&mut self, step: Step) -> Option<Step> {
        let undone = self.step.take_if(|earlier| step.undoes(*earlier));
        if undone.is_none() && step.size() >= LARGE {
            self.step = Some(step);
        }
        undone
    }

    /// Whether what seems expired at `now` may be deleted. A step may be too new to be recorded.
    pub fn allows_pruning(&self, now: Time) -> bool {
        now - self.seen_at < LARGE && self.prune_after.is_none_or(|after| after <= now)
    }

    /// After a step back, the times that will soon come again. Their old datapoints must be
    /// deleted, or they would be added to the new ones.
    pub fn repeats_soon(&self, now: Time) -> Option<Range<Time>> {
        let step = self.step.filter(|step| step.is_back() && now < step.from)?;
        Some(now + BEYOND_SENDERS..(now + CLEARING).min(step.from + BEYOND_SENDERS))
    }
}

impl Step {
    pub fn size(self) -> TimeDelta {
        (self.to - self.from).abs()
    }

    fn is_back(self) -> bool {
        self.to < self.from
    }

    /// Whether it puts the clock where it would be without the `earlier` step. Landing between that
    /// step's ends is not enough: a night with no replica running looks like a step.
    fn undoes(self, earlier: Self) -> bool {
        let mismatch = (self.size() - earlier.size()).abs();
        self.is_back() != earlier.is_back()
            && mismatch <= LEEWAY.min(earlier.size() / 10)
            && (earlier.is_back() || self.to < earlier.to)
    }
}

impl Rewind {
    /// The times that the clock is now known to have shown wrongly. Each end has a margin for what
    /// was written just before a step was noticed.
    pub fn false_times(self) -> Option<Range<Time>> {
        Some((self.undoes? - LARGE).max(self.step.to)..self.step.from + LARGE)
    }

    /// The times whose datapoints would be mistaken for recent ones. Later ones are cleared
    /// gradually, by [`Clock::repeats_soon`], so little data is lost if the clock soon returns.
    pub fn misleading_times(self) -> Option<Range<Time>> {
        let Step { to, .. } = self.step;
        match self.step.size() {
            _ if self.undoes.is_some() => self.false_times(),
            size if size > CLEARING * 2 => Some(to - CLEARING..to + CLEARING),
            size if size >= LARGE => Some(to..to + CLEARING),
            _ => None,
        }
    }
}
