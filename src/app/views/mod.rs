//! Reading the history, the audit trail and the overview.

pub mod audit;
pub mod history;
pub mod overview;
