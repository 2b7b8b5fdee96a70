//! Queries that serve only the dashboard.

pub mod overview;
pub mod size_changes;
