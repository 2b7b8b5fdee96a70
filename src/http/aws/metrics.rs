//! CloudWatch's metrics as pushed series: `Namespace/MetricName`, with dimensions for labels.

use std::collections::BTreeMap;

use super::{
    Doc, Params,
    doc::structure,
    params::{Read, at},
};
use crate::{
    domain::{
        input::fault::{Faults, excerpt},
        metric::{Metric, Series},
        value::labels::Labels,
    },
    wire::aws::{metric_name, split_metric_name},
};

/// Reads `MetricName` and `Dimensions`.
pub fn read(namespace: &str, params: &mut Params) -> Read<Series> {
    let name = at("MetricName", metric_name(namespace, &params.need::<String>("MetricName")?))?;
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

/// `Namespace`, `MetricName` and `Dimensions`. CloudWatch cannot express a query on a source.
pub fn describe(metric: &Metric) -> Doc {
    let Metric::Pushed(Series { name, labels }) = metric else { return structure! {} };
    let (namespace, name) = split_metric_name(name);
    let dimension = |(name, value)| structure! { "Name": name, "Value": value };
    structure! {
        "Namespace": namespace,
        "MetricName": name,
        "Dimensions": labels.as_map().iter().map(dimension).collect::<Doc>(),
    }
}
