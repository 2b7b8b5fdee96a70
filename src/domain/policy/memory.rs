//! What a policy keeps in mind from one evaluation to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Policy;
use crate::domain::{Time, alarm::Firing, id::AlarmId, target::Tracking};

/// This is also its stored form. It is empty for a policy that only webhooks fire.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// The built-in alarms that are firing it.
    pub firing: BTreeMap<AlarmId, Firing>,
    pub tracking: Tracking,
}

impl Policy {
    /// When it is next to be evaluated, if it tracks a metric.
    pub fn due_at(&self) -> Option<Time> {
        self.memory.tracking.due_at(self.spec.rule.target().filter(|_| self.spec.enabled)?)
    }
}
