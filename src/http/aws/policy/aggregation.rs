//! `MetricAggregationType`, which AWS sets on a policy and tidegate on the alarms that fire it.

use super::Stored;
use crate::{
    domain::{alerting::alarm::ActionValue, aws::alarms::AGGREGATION},
    http::aws::{
        Params,
        params::{Read, spell},
    },
};

const TYPES: [(&str, ActionValue); 3] = [
    ("Average", ActionValue::Average),
    ("Minimum", ActionValue::Minimum),
    ("Maximum", ActionValue::Maximum),
];

pub(super) fn read(params: &mut Params) -> Read<ActionValue> {
    Ok(params.choice(AGGREGATION, &TYPES)?.unwrap_or(ActionValue::Average))
}

/// The aggregation in force. Over a single period, all choices give the same value.
pub(super) fn describe(Stored { details, policy, notes }: &Stored<'_>) -> Option<&'static str> {
    let firing =
        details.alarms.iter().filter(|it| it.fires(&details.loaded.group().name, &policy.name));
    let mut used =
        firing.filter(|it| it.spec.evaluation_periods > 1).map(|it| it.spec.action_value);
    spell(&used.find(|used| Some(*used) != notes.aggregation).or(notes.aggregation)?, &TYPES)
}
