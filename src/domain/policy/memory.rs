//! What a policy keeps in mind from one evaluation to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Policy, PolicySpec};
use crate::domain::{
    Time,
    alarm::Firing,
    id::AlarmId,
    metric::{Metric, SeriesKey, Watcher},
    name::Name,
    notification::Reading,
    number::Number,
    seconds::Seconds,
    target::Tracking,
};

/// This is also its stored form. It is empty for a policy that only webhooks fire.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The built-in alarms that are firing it.
    pub firing: BTreeMap<AlarmId, Firing>,
    pub tracking: Tracking,
    pub pending: Option<Pending>,
}

/// A reading that a cooldown refused, to be decided again when that ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pending {
    pub value: Option<Number>,
    pub threshold: Option<Number>,
    /// The built-in alarm that brought it, if one did.
    pub alarm: Option<Firer>,
    /// When it is too old to act on.
    pub until: Time,
}

/// A built-in alarm that fired a policy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Firer {
    pub id: AlarmId,
    pub name: Name,
}

impl Pending {
    pub fn reading(&self) -> Reading {
        Reading { value: self.value, threshold: self.threshold, mend: None }
    }
}

impl Memory {
    /// Drops all that came from an alarm which has stopped firing.
    pub fn forget_alarm(&mut self, alarm: AlarmId) {
        self.firing.remove(&alarm);
        self.tracking.forget_alarm(alarm);
        self.pending.take_if(|it| it.alarm.as_ref().is_some_and(|firer| firer.id == alarm));
    }
}

impl PolicySpec {
    /// The metric that is being tracked, and its period.
    pub fn watching(&self) -> Option<(&Metric, Seconds)> {
        let rule = self.rule.target().filter(|_| self.enabled)?;
        Some((rule.metric.as_ref()?, rule.period))
    }
}

impl Policy {
    pub fn series(&self) -> Option<SeriesKey> {
        Some(self.spec.rule.metric()?.key(Watcher::Policy(self.id)))
    }

    /// When it is next to be evaluated, if it tracks a metric.
    pub fn due_at(&self) -> Option<Time> {
        self.memory.tracking.due_at(self.spec.rule.target().filter(|_| self.spec.enabled)?)
    }
}
