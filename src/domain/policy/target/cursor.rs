//! Reading a series of periods so that no value is acted on twice.
//!
//! A per-member value is multiplied by its *carriers*: the members that shared the load when it was
//! measured. Many sources give the same value again until they next measure. If 4 members at 120
//! have become 8 and the value is still exactly 120, its carriers are still 4.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{MemberCounts, Observation, TargetRule};
use crate::domain::{
    Time,
    metric::Incomplete,
    value::{number::Number, size::Size},
};

/// A saturated metric repeats too, so a high value counts as new after this many periods.
pub const MOST_REPEATS: u32 = 10;

/// Values that differ by less than this fraction differ only by the rounding of an average.
const SAME: f64 = 1e-9;

/// The value of the period that ends at `end`.
#[derive(Debug, Clone, Copy)]
pub struct Period {
    pub end: Time,
    pub value: Number,
    pub incomplete: Option<Incomplete>,
}

/// How far a series of periods has been read: the policy's own metric, or an alarm's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// The end of the last period whose value was used. Each is used once.
    used_through: Option<Time>,
    /// How many members were ready then.
    ready: Option<Size>,
    /// How many were leaving then.
    leaving: Option<Size>,
    /// Another number were ready at some evaluation since, perhaps one without a value.
    #[serde(default)]
    members_changed: bool,
    streak: Option<Streak>,
}

/// Periods in a row that had the same per-member value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Streak {
    value: Number,
    /// How many members were ready when the value first came.
    first_ready: Size,
    carriers: Size,
    /// In how many periods it came again while `first_ready` or `carriers` was out of date.
    repeats: u32,
}

/// The result of reading one period.
pub struct Read {
    pub observation: Observation,
    /// The value has stayed the same for [`MOST_REPEATS`] periods, though the members changed.
    pub stuck: bool,
}

impl Cursor {
    /// Call it at each evaluation, with or without a value.
    pub fn note_members(&mut self, members: MemberCounts) {
        self.members_changed |= self.ready.is_some_and(|ready| ready != members.ready);
    }

    /// Uses the value of a period, unless it has been used.
    pub fn read(
        &mut self,
        rule: &TargetRule,
        Period { end, value, incomplete }: Period,
        members: MemberCounts,
        now: Time,
    ) -> Option<Read> {
        if Some(end) <= self.used_through {
            return None;
        }
        self.used_through = Some(end);
        let ready = members.ready;
        let before = self.ready.replace(ready).unwrap_or(ready);
        let mut observation =
            Observation { incomplete, ..Observation::new(rule, value, members, now) };
        let (last, members_changed) = (self.streak.take(), mem::take(&mut self.members_changed));
        // Members that left during the period may be in its average.
        let some_left = self.leaving.replace(members.leaving) > Some(members.leaving);
        if !rule.per_member {
            return Some(Read { observation, stuck: false });
        }

        // Members that became ready during the period did not carry all of its load.
        let throughout = before.min(ready);
        let high = value > rule.target_value;
        let new = |high_carriers| {
            let carriers = if high { high_carriers } else { ready };
            Streak { value, first_ready: ready, carriers, repeats: 0 }
        };
        let mut stuck = false;
        observation.unsettled |= members_changed || some_left || before != ready;
        let streak = match last {
            // The last value had no carriers, so nothing was done about it. Treat this one as new.
            Some(last) if last.carriers == Size::ZERO => new(throughout),
            Some(mut last) if is_same(last.value, value) => {
                last.repeat(ready, high);
                let overdue = last.repeats >= MOST_REPEATS;
                stuck = overdue && last.first_ready != ready;
                if overdue && high {
                    new(throughout)
                } else {
                    observation.repeated_from = (last.carriers != ready).then_some(last.carriers);
                    last
                }
            }
            // It may have been measured at any time since the last value first came.
            Some(last) => {
                observation.unsettled |= last.first_ready != ready;
                new(throughout.min(last.first_ready))
            }
            None => new(throughout),
        };
        self.streak = Some(streak);
        observation.size = rule.wanted(value, streak.carriers, members);
        Some(Read { observation, stuck })
    }

    /// Whether members have left since the last value was used, or were leaving then or are now.
    pub fn has_lost(&self, members: MemberCounts) -> bool {
        self.ready > Some(members.ready)
            || self.leaving.max(Some(members.leaving)) > Some(Size::ZERO)
    }

    /// The members that the last per-member value was multiplied by.
    pub fn carriers(&self) -> Option<Size> {
        self.streak.map(|streak| streak.carriers)
    }

    /// Forgets the last value, for a metric that has been replaced. Periods that were used are
    /// still not read again.
    pub fn restart(&mut self) {
        self.streak = None;
    }

    /// Counts every period that has ended by `now` as used.
    pub fn skip_to(&mut self, now: Time) {
        self.used_through = self.used_through.max(Some(now));
    }

    pub fn rewind(&mut self, now: Time) {
        self.used_through = self.used_through.min(Some(now));
    }
}

impl Streak {
    fn repeat(&mut self, ready: Size, high: bool) {
        // A low value may have been measured at any of these sizes. Assume the largest, which
        // scales in least.
        if !high {
            self.carriers = self.carriers.max(ready);
        }
        if self.first_ready != ready || self.carriers != ready {
            self.repeats = self.repeats.saturating_add(1);
        }
    }
}

fn is_same(one: Number, other: Number) -> bool {
    let (one, other) = (one.get(), other.get());
    (one - other).abs() <= SAME * one.abs().max(other.abs())
}
