//! Moving a group's times back to the present, after the clock has been put back.
//!
//! Only times that lie in the future change, so rewinding twice, or with no need, does nothing.

use super::LoadedGroup;
use crate::domain::{
    Time,
    alerting::known_alarm::{CLOCK_SKEW, KnownAlarm},
    group::cooldown::Stamp,
};

impl LoadedGroup {
    /// Makes `now` the present, even if the group has seen later times. No cooldown or hold then
    /// has more than its length to run, and the limits in force are those of `now`.
    pub fn rewind(&mut self, now: Time) {
        self.rewind_timers(now);
        self.rewind_schedules();
    }

    /// As [`Self::rewind`], but does not touch the schedules, and so neither the limits nor the
    /// size.
    pub fn rewind_timers(&mut self, now: Time) {
        self.now = now;

        let state = &mut self.group.state;
        let last = state.last_change.as_mut().map(|change| &mut change.stamp);
        last.into_iter().chain(&mut state.last_scale_out).for_each(|it| rewind_stamp(it, now));
        if let Some(growth) = &mut state.growth {
            growth.since = growth.since.min(now);
        }
        for policy in self.policies.values_mut() {
            policy.last_change.iter_mut().for_each(|it| rewind_stamp(&mut it.stamp, now));
            policy.state.rewind(now);
        }
        self.alarms.values_mut().for_each(|alarm| rewind_alarm(alarm, now));
    }
}

fn rewind_stamp(stamp: &mut Stamp, now: Time) {
    stamp.at = stamp.at.min(now);
    stamp.settled_at = stamp.settled_at.map(|at| at.min(now));
}

fn rewind_alarm(alarm: &mut KnownAlarm, now: Time) {
    let resolve = alarm.resolve.as_mut().map(|it| (&mut it.heard_at, &mut it.ends_at));
    let (heard_at, ends_at) = resolve.unzip();
    let held = alarm.hold.iter_mut().flat_map(|hold| [&mut hold.since, &mut hold.heard_at]);
    for ours in held.chain(heard_at).chain(&mut alarm.changed_at) {
        *ours = now.min(*ours);
    }
    // A sender's clock may be up to `CLOCK_SKEW` ahead. A later time would make its next events
    // seem stale.
    for senders in alarm.event_at.iter_mut().chain(ends_at) {
        if *senders > now + CLOCK_SKEW {
            *senders = now;
        }
    }
}
