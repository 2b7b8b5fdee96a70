//! What a target policy stores from one value to the next.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{
    Period, TargetRule,
    cursor::{Cursor, MOST_REPEATS, Read},
};
use crate::domain::{
    Time,
    alerting::alarm::Firing,
    input::warning::{Warning, WarningCode},
    metric::{Incomplete, Measured, next_multiple},
    value::{id::AlarmId, number::Number, seconds::Seconds, size::Size, words},
};

/// Bounds what is stored, however often values come.
const MOST_RECOMMENDATIONS: usize = 64;

/// How long the warning about a stuck value lasts.
const WARN_FOR: Seconds = Seconds::new(60 * 60);

/// A size that a target wanted, and when it last did. Time without data moves `at` forward.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recommendation {
    pub size: Size,
    pub at: Time,
}

/// A group's member counts when a value is observed.
#[derive(Debug, Clone, Copy)]
pub struct MemberCounts {
    pub ready: Size,
    pub desired: Size,
    /// How many more exist than are ready or desired, such as those that drain.
    pub leaving: Size,
    /// A scale-out is under way, and has not stalled.
    pub starting: bool,
}

/// A value, and the size that it calls for before any floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    pub value: Number,
    pub size: Size,
    /// The members were changing when it was measured.
    pub unsettled: bool,
    /// It repeats a value from when this many members were ready, and was multiplied by those.
    pub repeated_from: Option<Size>,
    pub incomplete: Option<Incomplete>,
    /// The size that the policy's forecast called for then, if it is to scale the group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Size>,
    pub at: Time,
}

impl Observation {
    /// Observes a value that was measured just now.
    pub fn new(rule: &TargetRule, value: Number, members: MemberCounts, at: Time) -> Self {
        let size = rule.wanted(value, members.ready, members);
        let (repeated_from, incomplete, forecast) = (None, None, None);
        Self { value, size, unsettled: members.starting, repeated_from, incomplete, forecast, at }
    }

    /// The size that it calls for, now that `desired` members are asked for.
    pub fn size_from(self, rule: &TargetRule, desired: Size) -> Size {
        rule.keep_direction(self.value, self.size, desired).max(self.forecast.unwrap_or_default())
    }

    /// The fewest members that it allows. Incomplete data allows no scale-in.
    pub fn allows(self, desired: Size) -> Size {
        let size = self.size.max(self.forecast.unwrap_or_default());
        if self.incomplete.is_some() { size.max(desired) } else { size }
    }
}

/// A value that stayed the same while the members changed, and when it last did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stuck {
    value: Number,
    at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracking {
    /// The recommendations that can still become the highest within `scale_in_after`. Each is later
    /// and lower than the one before.
    #[serde(rename = "wishes")]
    recommendations: Vec<Recommendation>,
    /// The last observation that was accepted.
    pub latest: Option<Observation>,
    /// The size to ask for, once every floor is applied.
    #[serde(rename = "aim")]
    pub stabilized: Option<Size>,
    pub(super) metric: Cursor,
    /// One for each alarm that is firing it.
    alarms: BTreeMap<AlarmId, Cursor>,
    /// Time without data has been taken off the recommendations' ages up to this time.
    skipped_to: Option<Time>,
    pub evaluated_through: Option<Time>,
    stuck: Option<Stuck>,
    /// When it went on from an old copy of itself, if it has had no value since.
    #[serde(skip_serializing_if = "Option::is_none")]
    resumed_at: Option<Time>,
}

impl Tracking {
    /// When its metric is next to be evaluated, if it has one.
    pub fn due_at(&self, rule: &TargetRule) -> Option<Time> {
        let last = self.evaluated_through.unwrap_or(Time::UNIX_EPOCH);
        rule.metric.as_ref().map(|_| next_multiple(last, rule.period))
    }

    /// Reads the newest period of its metric, if that has not been used yet.
    pub fn measure(
        &mut self,
        rule: &TargetRule,
        measured: &Measured,
        members: MemberCounts,
        now: Time,
    ) -> Option<Observation> {
        self.evaluated_through = Some(measured.window.end);
        self.skip_silence(rule, now);
        self.metric.note_members(members);
        let (age, newest) = measured.present().next()?;
        let (end, value) = (measured.window.end_of(age), newest.get(rule.statistic)?);
        let period = Period { end, value, incomplete: measured.incomplete(newest, rule.statistic) };
        let read = self.metric.read(rule, period, members, now)?;
        Some(self.note_stuck(rule, read))
    }

    /// Reads an alarm's value, unless its look-back has brought the same data again.
    pub fn read_alarm(
        &mut self,
        rule: &TargetRule,
        (alarm, firing): (AlarmId, Firing),
        members: MemberCounts,
        now: Time,
    ) -> Option<Observation> {
        let (end, value) = firing.data_through.zip(firing.value)?;
        let period = Period { end, value, incomplete: firing.incomplete };
        let read = self.alarms.entry(alarm).or_default().read(rule, period, members, now)?;
        Some(self.note_stuck(rule, read))
    }

    /// Records a stuck value, to warn of it. An idle group's 0 and a value on target do not count:
    /// they can rightly stay the same at any size.
    fn note_stuck(&mut self, rule: &TargetRule, Read { observation, stuck }: Read) -> Observation {
        if stuck && observation.value > Number::ZERO && !rule.is_met_by(observation.value) {
            self.stuck = Some(Stuck { value: observation.value, at: observation.at });
        }
        observation
    }

    /// Warns if a value has lately stayed the same while the members changed.
    pub fn warning(&self, now: Time) -> Option<Warning> {
        let Stuck { value, .. } = self.stuck.filter(|stuck| now < stuck.at + WARN_FOR)?;
        let value = words::amount(value);
        let message = format!(
            "its value stayed at {value} for {MOST_REPEATS} periods after the number of ready \
             members changed, so it is saturated, out of date or a total: make the period as long \
             as the metric takes to refresh, or set per_member to false for a total"
        );
        Some(Warning { code: WarningCode::ValueRepeats, message })
    }

    /// Brings every time that lies after `now` back to it.
    pub fn rewind(&mut self, now: Time) {
        let recommendations =
            self.recommendations.iter_mut().map(|recommendation| &mut recommendation.at);
        let times = recommendations
            .chain(self.latest.as_mut().map(|latest| &mut latest.at))
            .chain(self.stuck.as_mut().map(|stuck| &mut stuck.at))
            .chain(&mut self.skipped_to)
            .chain(&mut self.resumed_at)
            .chain(&mut self.evaluated_through);
        for time in times {
            *time = now.min(*time);
        }
        for cursor in self.alarms.values_mut().chain([&mut self.metric]) {
            cursor.rewind(now);
        }
    }

    pub fn forget_alarm(&mut self, alarm: AlarmId) {
        self.alarms.remove(&alarm);
    }

    /// Makes an observation the one to act on, and records its recommendation.
    pub fn accept(&mut self, rule: &TargetRule, observation: Observation, desired: Size) {
        let (Observation { unsettled, at, .. }, size) = (observation, observation.allows(desired));
        self.skip_silence(rule, at);
        self.resumed_at = None;
        // A new policy has no earlier recommendations, so it starts with the current size.
        if self.latest.replace(observation).is_none() {
            self.note(rule, Recommendation { size: desired, at });
        }
        self.note(
            rule,
            Recommendation { size: if unsettled { size.max(desired) } else { size }, at },
        );
    }

    /// Forgets all recommendations and observations. Periods that were used are still not read
    /// again.
    pub fn restart(&mut self) {
        (self.recommendations, self.latest, self.stabilized, self.stuck) =
            (Vec::new(), None, None, None);
        self.resumed_at = None;
        self.metric.restart();
    }

    /// Goes on from an old copy, after the present one was lost. That may have wanted any size and
    /// used any period, so the target wants the size that the group has, and waits for a new period.
    pub fn resume(&mut self, desired: Size, now: Time) {
        self.recommendations = vec![Recommendation { size: desired, at: now }];
        (self.latest, self.stabilized, self.resumed_at) = (None, None, Some(now));
        // Due at once, so that all this is saved.
        self.evaluated_through = None;
        for cursor in self.alarms.values_mut().chain([&mut self.metric]) {
            cursor.skip_to(now);
        }
    }

    /// The highest size wanted during the last `scale_in_after`, or failing that the last one.
    pub fn peak(&self, rule: &TargetRule, now: Time) -> Option<Recommendation> {
        let live = self
            .recommendations
            .iter()
            .find(|recommendation| now < recommendation.at + rule.scale_in_after);
        live.or(self.recommendations.last()).copied()
    }

    /// Until when its recommendations count, if no new value comes.
    pub fn valid_until(&self, rule: &TargetRule) -> Option<Time> {
        Some(self.latest.map(|latest| latest.at).or(self.resumed_at)? + rule.value_lifetime())
    }

    /// Keeps time without data from counting toward `scale_in_after`, since it is no sign that the
    /// load has gone. A gap of any length counts as one period. A policy without a metric expects
    /// no values, so it has no gaps.
    fn skip_silence(&mut self, rule: &TargetRule, now: Time) {
        let silent =
            |latest: &Observation| rule.metric.is_some() && latest.at + rule.lookback() < now;
        let Some(latest) = self.latest.filter(silent) else { return };
        let start = latest.at + rule.period;
        let start = self.skipped_to.replace(now).map_or(start, |done| done.max(start));
        for recommendation in &mut self.recommendations {
            recommendation.at += (now - start.max(recommendation.at)).max(TimeDelta::zero());
        }
    }

    /// Keeps the policy from going below a size for `scale_in_after`.
    pub fn note(&mut self, rule: &TargetRule, new: Recommendation) {
        self.recommendations
            .retain(|old| old.size > new.size && new.at < old.at + rule.scale_in_after);
        if self.recommendations.len() >= MOST_RECOMMENDATIONS {
            self.merge_closest();
        }
        self.recommendations.push(new);
    }

    /// Merges the two recommendations that are closest in time, keeping the higher size and the
    /// later time. That errs towards more members.
    fn merge_closest(&mut self) {
        let pairs = self.recommendations.array_windows().enumerate();
        let Some((index, _)) = pairs.min_by_key(|(_, [old, new])| new.at - old.at) else { return };
        let higher = self.recommendations.remove(index);
        if let Some(successor) = self.recommendations.get_mut(index) {
            successor.size = higher.size;
        }
    }
}
