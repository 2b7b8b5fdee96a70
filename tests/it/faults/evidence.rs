//! What the clients asked and were told, and what the database holds afterwards.
//!
//! Clients and Postgres share this machine's clock, so their times can be compared.

use std::{collections::BTreeMap, time::Duration};

use chrono::{DateTime, Utc};
use tidegate::wire::{Activity, Decision};

pub type Time = DateTime<Utc>;

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub groups: BTreeMap<String, Story>,
    /// How long each group took to answer while a replica was frozen.
    pub waits: Vec<Duration>,
}

#[derive(Debug, Clone, Default)]
pub struct Story {
    /// The first is the one that created the group.
    pub edits: Vec<Edit>,
    /// In seconds, by policy. They are never edited.
    pub policy_cooldowns: BTreeMap<String, u32>,
    /// By the value that each carried, which no other has. `None` if no decision came back.
    pub alarms: BTreeMap<u32, Option<Decision>>,
    /// The size, and since when, that each answered edit showed.
    pub sightings: Vec<(u32, Time)>,
    pub deletion: Option<Call>,

    /// Oldest first.
    pub history: Vec<Activity>,
    /// The rules and the size at the end, if the group still exists.
    pub end: Option<(Rules, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub min_size: u32,
    pub max_size: u32,
    pub cooldown: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Edit {
    pub rules: Rules,
    pub call: Call,
}

/// A call with no answer may take effect at any later time, or never.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub sent: Time,
    pub answered: Option<Time>,
}

impl Call {
    pub fn answered_before(self, time: Time) -> bool {
        self.answered.is_some_and(|answered| answered < time)
    }
}
