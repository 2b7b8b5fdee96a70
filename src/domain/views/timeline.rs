//! A group's capacity and cooldowns over a stretch of the past.

use std::ops::Range;

use chrono::TimeDelta;

use crate::domain::{
    Time,
    group::{
        Group,
        cooldown::{LastChange, Stamp},
        limits::Direction,
    },
    value::{seconds::Seconds, size::Size},
};

/// A count changed. `None` is a count that was not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SizeChange {
    pub at: Time,
    pub from: Option<Size>,
    pub to: Option<Size>,
}

/// A count that held for a while.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub during: Range<Time>,
    pub size: Size,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Timeline {
    pub during: Range<Time>,
    /// It starts later than was asked, because there were too many changes to read.
    pub cut_short: bool,
    pub desired: Vec<Level>,
    /// Empty for a group that never had a driver.
    pub ready: Vec<Level>,
    pub scale_out_held: Vec<Range<Time>>,
    pub scale_in_held: Vec<Range<Time>>,
}

impl Timeline {
    /// How many of the newest changes of each count are read.
    pub const MOST_CHANGES: usize = 1000;

    /// The time of the oldest change whose cooldown can reach into the last `span`.
    pub fn reaches_back_to(group: &Group, span: Seconds, now: Time) -> Time {
        let cooldown = |direction| group.spec.cooldowns.toward(direction);
        let longest = cooldown(Direction::Out).max(cooldown(Direction::In));
        before(before(before(now, span), longest), group.spec.provisioning.settle_timeout)
    }

    /// The changes run oldest first.
    pub fn new(
        group: &Group,
        desired: &[SizeChange],
        ready: &[SizeChange],
        span: Seconds,
        now: Time,
    ) -> Self {
        let asked = before(now, span);
        let full = [desired, ready].into_iter().filter(|it| it.len() >= Self::MOST_CHANGES);
        let start = full.filter_map(|it| Some(it.first()?.at)).fold(asked, Time::max);
        let during = start..now;
        let held = |direction| held(group, direction, desired, ready, &during);
        Self {
            cut_short: start > asked,
            desired: levels(desired, Some(group.state.desired), &during),
            ready: levels(ready, group.status.observed.map(|it| it.ready), &during),
            scale_out_held: held(Direction::Out),
            scale_in_held: held(Direction::In),
            during,
        }
    }
}

fn before(time: Time, length: Seconds) -> Time {
    time.checked_sub_signed(TimeDelta::seconds(length.get().into())).unwrap_or(Time::UNIX_EPOCH)
}

fn clip(range: Range<Time>, to: &Range<Time>) -> Option<Range<Time>> {
    Some(range.start.max(to.start)..range.end.min(to.end)).filter(|it| !it.is_empty())
}

fn levels(changes: &[SizeChange], present: Option<Size>, during: &Range<Time>) -> Vec<Level> {
    let ends = changes.iter().map(|change| (change.at, change.from)).chain([(during.end, present)]);
    let mut start = during.start;
    let level = |(end, size): (Time, Option<Size>)| {
        let during = clip(std::mem::replace(&mut start, end)..end, during)?;
        Some(Level { during, size: size? })
    };
    ends.filter_map(level).collect()
}

/// When the group's cooldown held back changes in `direction`, had it always had today's lengths.
fn held(
    group: &Group,
    direction: Direction,
    desired: &[SizeChange],
    ready: &[SizeChange],
    during: &Range<Time>,
) -> Vec<Range<Time>> {
    let mut past = group.clone();
    past.state.last_scale_out = None;
    let ends = desired.iter().skip(1).map(|next| next.at).chain([during.end]);
    let replay = |(change, end): (&SizeChange, Time)| {
        let stamp = stamp(group, change, ready, end)?;
        past.state.last_change = Some(LastChange { stamp, cause: String::new() });
        if stamp.direction == Direction::Out {
            past.state.last_scale_out = Some(stamp);
        }
        clip(change.at..past.cooling(direction, change.at)?.until.min(end), during)
    };
    desired.iter().zip(ends).filter_map(replay).collect()
}

/// Only the last change's stamp is stored. An earlier change is assumed to have settled when the
/// ready count reached it, and at the latest when it was superseded at `end`.
fn stamp(group: &Group, change: &SizeChange, ready: &[SizeChange], end: Time) -> Option<Stamp> {
    let direction = Direction::of(change.from?, change.to?)?;
    let reaches = |seen: &&SizeChange| match direction {
        Direction::Out => seen.to >= change.to,
        Direction::In => seen.to <= change.to,
    };
    let stored = group.state.last_change.as_ref().filter(|last| last.stamp.at == change.at);
    let settled_at = match stored {
        Some(last) => last.stamp.settled_at,
        None if group.has_driver() => {
            let meanwhile = ready.iter().filter(|seen| (change.at..end).contains(&seen.at));
            meanwhile.filter(reaches).map(|seen| seen.at).min()
        }
        None => Some(change.at),
    };
    Some(Stamp { at: change.at, direction, settled_at: Some(settled_at.unwrap_or(end)) })
}
