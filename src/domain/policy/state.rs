//! What a policy stores from one evaluation to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{PolicySpec, forecast::ForecastState, target::Tracking};
use crate::domain::{
    Time,
    alerting::{
        alarm::Firing,
        notification::{Fingerprint, Reading},
    },
    metric::Incomplete,
    value::{id::AlarmId, name::Name, number::Number, seconds::Seconds, size::Size},
};

/// This is also its stored form. It is usually empty for a policy that only webhooks fire.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicyState {
    /// The built-in alarms that are firing it.
    pub firing: BTreeMap<AlarmId, Firing>,
    /// For each of those, the end of the data that it had when the size last changed.
    pub answered_through: BTreeMap<AlarmId, Time>,
    pub tracking: Tracking,
    #[serde(skip_serializing_if = "ForecastState::is_empty")]
    pub forecast: ForecastState,
    pub pending: Option<Pending>,
    pub refired: BTreeMap<Fingerprint, Refired>,
    /// Evaluations in a row that found no data in its own metric, up to the few that matter.
    pub empty_evaluations: u8,
}

/// A firing alert that arrived after its alarm's resolve, but started before it. Either it is a
/// late copy or the alarm is still firing, and only a further resolve would show which.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refired {
    pub value: Option<Number>,
    pub threshold: Option<Number>,
    /// When it first came.
    pub at: Time,
}

/// A reading that a cooldown refused, to be decided again when that ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pending {
    pub value: Option<Number>,
    pub threshold: Option<Number>,
    pub incomplete: Option<Incomplete>,
    /// The built-in alarm that brought it, if one did.
    pub alarm: Option<FiringAlarm>,
    /// When it was refused.
    #[serde(default)]
    pub at: Time,
    /// When it is too old to act on.
    pub until: Time,
}

/// A built-in alarm that fired a policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FiringAlarm {
    pub id: AlarmId,
    pub name: Name,
}

impl Pending {
    pub fn reading(&self) -> Reading {
        Reading {
            value: self.value,
            threshold: self.threshold,
            hint: None,
            incomplete: self.incomplete,
        }
    }
}

impl PolicyState {
    /// The size that a stateful policy asks for, with every floor taken into account.
    pub fn stabilized(&self) -> Option<Size> {
        self.tracking.stabilized
    }

    pub fn set_stabilized(&mut self, size: Size) {
        self.tracking.stabilized = Some(size);
    }

    /// Updates the state for a new definition. `old` is `None` for a new policy.
    pub fn redefine(&mut self, old: Option<&PolicySpec>, new: &PolicySpec, now: Time) {
        match new.forecast_load() {
            None => self.forecast = ForecastState::default(),
            load if load != old.and_then(PolicySpec::forecast_load) => self.forecast.restart(),
            Some(_) => {}
        }
        let old = old.filter(|old| old.enabled == new.enabled);
        self.pending.take_if(|_| old.is_none_or(|old| old.rule != new.rule));
        if old.is_none_or(|old| old.rule.metric() != new.rule.metric()) {
            self.tracking.restart();
        }
        match new.rule.stateful() {
            Some(rule) => rule.skip_to(self, now),
            None => self.tracking = Tracking::default(),
        }
    }

    /// Whether it differs from `other` in more than its tracking, which each value changes.
    pub fn differs_beyond_tracking(&self, other: &Self) -> bool {
        // No `..`, so that a new field cannot be forgotten here.
        let Self {
            firing,
            answered_through,
            tracking: _,
            forecast,
            pending,
            refired,
            empty_evaluations,
        } = self;
        *firing != other.firing
            || *answered_through != other.answered_through
            || *forecast != other.forecast
            || *pending != other.pending
            || *refired != other.refired
            || *empty_evaluations != other.empty_evaluations
    }

    /// The reading that is waiting for a cooldown, unless it has become too old.
    pub fn pending_at(&self, now: Time) -> Option<&Pending> {
        self.pending.as_ref().filter(|pending| now < pending.until)
    }

    /// Drops all that came from an alarm which has stopped firing.
    pub fn forget_alarm(&mut self, alarm: AlarmId) {
        self.firing.remove(&alarm);
        self.answered_through.remove(&alarm);
        self.tracking.forget_alarm(alarm);
        self.pending.take_if(|it| it.alarm.as_ref().is_some_and(|firing| firing.id == alarm));
    }

    /// Notes a change of size. A reading from the old size must not be applied to the new one.
    pub fn note_change(&mut self) {
        self.pending = None;
        let read = self.firing.iter().filter_map(|(id, it)| Some((*id, it.data_through?)));
        self.answered_through.extend(read);
    }

    /// Whether the size has already changed on the data that an alarm is firing on now.
    pub fn has_acted_on(&self, alarm: AlarmId, firing: Firing) -> bool {
        self.answered_through.get(&alarm).is_some_and(|end| firing.has_nothing_after(*end))
    }

    /// After the clock was put back, moves each time back to the latest that it could be if written
    /// at `now`.
    pub fn rewind(&mut self, now: Time) {
        self.tracking.rewind(now);
        self.forecast.rewind(now);
        for firing in self.firing.values_mut() {
            firing.rewind(now);
        }
        let refired = self.refired.values_mut().map(|refired| &mut refired.at);
        for time in self.answered_through.values_mut().chain(refired) {
            *time = now.min(*time);
        }
        if let Some(pending) = self.pending.as_mut().filter(|pending| now < pending.at) {
            (pending.at, pending.until) = (now, now + Seconds::until(pending.at, pending.until));
        }
    }
}
