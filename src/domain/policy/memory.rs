//! What a policy keeps in mind from one evaluation to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Policy, PolicySpec};
use crate::domain::{
    Time,
    alarm::Firing,
    id::AlarmId,
    metric::{Metric, SeriesKey, Watcher},
    seconds::Seconds,
    target::Tracking,
};

/// This is also its stored form. It is empty for a policy that only webhooks fire.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// The built-in alarms that are firing it.
    pub firing: BTreeMap<AlarmId, Firing>,
    pub tracking: Tracking,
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
