//! Getting decisions made: for requests, for timers, and for built-in alarms and metrics.

pub mod decider;
pub mod decisions;
pub mod evaluation;
pub mod group_ids;
