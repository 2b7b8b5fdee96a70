//! Taking in datapoints, and saying why a metric has none.

pub mod datapoints;
pub mod warnings;
