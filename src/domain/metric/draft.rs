//! Checking a metric as a user named it.

use super::{Metric, MetricName, Query, Series};
use crate::domain::{
    input::{fault::Faults, field::Field},
    value::{labels::Labels, name::Name},
};

const MAX_QUERY_LEN: usize = 8192;

/// The fields of both kinds of metric, of which only one kind's may be set.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MetricDraft {
    pub name: Field<MetricName>,
    pub labels: Field<Labels>,
    pub source: Field<Name>,
    pub query: Field<String>,
    pub faults: Faults,
}

impl MetricDraft {
    pub const EXAMPLE: &str =
        r#"{"name": "cpu"} for pushed datapoints, or {"source": "prom", "query": "..."}"#;

    pub fn check(self) -> Result<Metric, Faults> {
        let mut faults = self.faults;
        if !self.source.is_set() && !self.query.is_set() {
            let name = self.name.required("name", Self::EXAMPLE, &mut faults);
            let labels = self.labels.optional("labels", &mut faults).unwrap_or_default();
            return faults.finish(name.map(|name| Metric::Pushed(Series { name, labels })));
        }
        for (field, set) in [("name", self.name.is_set()), ("labels", self.labels.is_set())] {
            if set {
                faults.add(field, "is for pushed datapoints: remove it, or source and query");
            }
        }
        let source = self.source.required("source", "one from the server's config", &mut faults);
        let text = self.query.required("query", "PromQL that gives one series", &mut faults);
        if text.as_ref().is_some_and(|text| text.trim().is_empty() || text.len() > MAX_QUERY_LEN) {
            faults.add("query", format!("must be 1 to {MAX_QUERY_LEN} bytes of PromQL"));
        }
        faults.finish(source.zip(text).map(|(source, text)| Metric::Query(Query { source, text })))
    }
}

impl From<&Metric> for MetricDraft {
    fn from(metric: &Metric) -> Self {
        match metric.clone() {
            Metric::Pushed(Series { name, labels }) => {
                Self { name: Field::Given(name), labels: Field::Given(labels), ..Self::default() }
            }
            Metric::Query(Query { source, text }) => {
                Self { source: Field::Given(source), query: Field::Given(text), ..Self::default() }
            }
        }
    }
}
