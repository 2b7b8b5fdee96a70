//! CloudWatch's metrics as pushed series: `Namespace/MetricName`, with dimensions for labels.

use std::collections::BTreeMap;

use super::{
    Doc, Params,
    doc::structure,
    params::{Read, at},
};
use crate::domain::{
    fault::{Faults, excerpt},
    labels::Labels,
    metric::{Metric, MetricName, Series},
};

/// The namespace of the series whose names have none, such as `cpu`.
const BARE: &str = "tidegate";

/// Reads `MetricName` and `Dimensions`.
pub fn read(namespace: &str, params: &mut Params) -> Read<Series> {
    let name = at("MetricName", name(namespace, &params.need::<String>("MetricName")?))?;
    let pairs: Vec<(String, String)> =
        params.parts("Dimensions", |it| Ok((it.need("Name")?, it.need("Value")?)))?;
    let mut labels = BTreeMap::new();
    for (key, value) in pairs {
        if labels.contains_key(&key) {
            return Err(Faults::one("Dimensions", format!("name {} twice", excerpt(&key, 64))));
        }
        labels.insert(key, value);
    }
    Ok(Series { name, labels: at("Dimensions", Labels::new(labels))? })
}

/// A namespace may hold `/`, so the metric's own is escaped and the last one divides them.
pub fn name(namespace: &str, metric: &str) -> Result<MetricName, String> {
    if namespace.is_empty() || metric.is_empty() {
        return Err("must not be empty, and nor must Namespace".to_owned());
    }
    let metric = metric.replace("%2", "%252").replace('/', "%2F");
    if namespace == BARE { metric.parse() } else { format!("{namespace}/{metric}").parse() }
}

/// `Namespace`, `MetricName` and `Dimensions`. CloudWatch has no words for a query on a source.
pub fn describe(metric: &Metric) -> Doc {
    let Metric::Pushed(Series { name, labels }) = metric else { return structure! {} };
    let (namespace, name) = split(name);
    let dimension = |(name, value)| structure! { "Name": name, "Value": value };
    structure! {
        "Namespace": namespace,
        "MetricName": name,
        "Dimensions": labels.as_map().iter().map(dimension).collect::<Doc>(),
    }
}

fn split(name: &MetricName) -> (&str, String) {
    let (namespace, metric) = name.as_str().rsplit_once('/').unwrap_or((BARE, name.as_str()));
    (namespace, metric.replace("%2F", "/").replace("%252", "%2"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::http::aws::seeded())]

        #[test]
        fn names_come_back_as_they_went_in(
            namespace in "tidegate|[a/]{1,4}",
            metric in "(%|%2|%25|[/2F]){1,6}",
        ) {
            let name = super::name(&namespace, &metric).unwrap();
            prop_assert_eq!(super::split(&name), (namespace.as_str(), metric));
        }
    }
}
