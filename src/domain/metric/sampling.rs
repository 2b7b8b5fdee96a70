//! Asking a source for a query's value, and the ways in which data can be incomplete.

use serde::{Deserialize, Serialize};

use super::{Resolution, SeriesKey};
use crate::domain::{
    Time,
    input::warning::{Warning, WarningCode},
    value::{number::Number, seconds::Seconds},
};

/// One sample to take. `at` is the database's time, under which its value is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DueQuery {
    pub series: SeriesKey,
    pub query: String,
    /// That of its alarm or policy.
    pub period: Seconds,
    pub is_for_alarm: bool,
    pub at: Time,
}

impl DueQuery {
    /// Whether its samples must outlast a crash from the start. An alarm that lost all its seconds
    /// would change state, whereas a target only waits for its next value.
    pub fn needs_durable_seconds(&self) -> bool {
        self.is_for_alarm && Resolution::of(self.period) == Resolution::Second
    }
}

/// What a source answered.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sample {
    Complete(Number),
    /// The source could read only some of its data.
    Partial {
        value: Number,
        why: String,
    },
    /// The source read all of its data, and found no value.
    Empty,
    Failed(String),
}

/// How the sampling of one query is going.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sampling {
    pub every: Seconds,
    /// Why the last sample failed, if it did.
    pub error: Option<String>,
    /// Why the last sample was partial, if it was.
    pub partial: Option<String>,
    /// Since when every sample has been taken and answered.
    pub answered_since: Option<Time>,
}

/// Why data may show less load than there is. Such data can raise a size, but never lowers one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Incomplete {
    PartialAnswer,
    /// A sum or a count lacks some of its period's samples.
    MissingSamples,
    /// Periods have no data because the query failed or was not run.
    Unanswered,
    /// Periods have no data, and no server may have been running to receive it.
    Outage,
    /// An alarm is taken to be firing because no data has come since it last breached.
    Silence,
}

impl Incomplete {
    pub fn cause(self) -> &'static str {
        match self {
            Self::PartialAnswer => "the source gave a partial answer",
            Self::MissingSamples => "some of the period's samples are missing",
            Self::Unanswered => "the query has not been answered throughout",
            Self::Outage => "tidegate may have been down when the data was sent",
            Self::Silence => "too few periods have data",
        }
    }

    pub fn warning(self) -> Warning {
        let hint = match self {
            Self::PartialAnswer => "see which of its stores is down",
            Self::MissingSamples => "have the query always give a value, as \"or vector(0)\" does",
            Self::Unanswered => "see whether the source is up",
            Self::Outage => "this ends with the next evaluation",
            Self::Silence => "send the metric in every period, or lengthen the period",
        };
        let message = format!("it cannot scale in, since {}: {hint}", self.cause());
        Warning { code: WarningCode::IncompleteData, message }
    }
}
