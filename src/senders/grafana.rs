//! What Grafana adds to Alertmanager's batch: query results, and alerts that only look firing.

use super::json::Json;
use crate::domain::{
    alerting::{notification::AlertState, webhook::Format},
    value::number::Number,
};

const NAME_QUERY: &str = "name the query or expression that holds the metric (such as B) in the \
                          webhook's value_from, or in a value_from annotation on the rule";
const CHECK_QUERY: &str = "set value_from to a query or expression that has a number in the \
                           alert's values, such as the rule's Reduce expression";

/// Whether a batch is Grafana's. Alertmanager's has no organisation, and is version 4.
pub fn wrote(batch: Json) -> bool {
    let [organisation, version] = batch.pick(["orgId", "version"]);
    !organisation.is_null() || version.is("1")
}

/// The true state of a "firing" alert that is a test or a failed query. Grafana can send these
/// by way of an outside Alertmanager, so they are looked for in its batches too.
pub fn false_alarm(labels: Json, annotations: Json, sender: Format) -> Option<AlertState> {
    let [name, instance] = labels.pick(["alertname", "instance"]);
    if name.is("TestAlert") && (sender == Format::Grafana || instance.is("Grafana")) {
        return Some(AlertState::Test);
    }
    // Reasons may be joined, as in "NoData, KeepLast".
    let reasons = annotations.get("grafana_state_reason").text().unwrap_or_default();
    let is_blind = name.is("DatasourceNoData")
        || name.is("DatasourceError")
        || ["NoData", "Error", "MissingSeries"].iter().any(|reason| reasons.contains(reason));
    is_blind.then_some(AlertState::NoData)
}

/// The metric's value, and a hint for when there is none. `annotated` is the `value` annotation.
pub fn value(
    values: Json,
    annotations: Json,
    value_from: Option<&str>,
    annotated: Option<Number>,
) -> (Option<Number>, &'static str) {
    match value_from.or(annotations.get("value_from").id().as_deref()) {
        // Another query's number would be a guess, so a wrong name has no fallback.
        Some(query) => (values.get(query.trim()).number(), CHECK_QUERY),
        None => (annotated.or_else(|| infer(values)), NAME_QUERY),
    }
}

/// One entry is the condition, which is 1 while it fires. The others must agree.
fn infer(values: Json) -> Option<Number> {
    let mut met_condition = false;
    let mut agreed = None;
    values.each_field(|_, entry| {
        let number = entry.number();
        if !met_condition && number == Some(Number::from(1)) {
            met_condition = true;
        } else {
            agreed = Some(number.filter(|_| agreed.is_none_or(|agreed| agreed == number)));
        }
    });
    // A classic condition lists no entry of its own. But with no 1 in sight, a 0 may be the
    // condition itself, and -1 is what Grafana writes for no data.
    agreed.flatten().filter(|value| met_condition || !matches!(value.as_integer(), Some(0 | -1)))
}
