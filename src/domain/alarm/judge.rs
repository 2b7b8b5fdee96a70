//! Whether M of N periods breach, when some may be missing. The results are CloudWatch's.

use super::{ActionValue, AlarmSpec, AlarmState, MissingData};
use crate::domain::{
    Time,
    decision::Wording,
    metric::{Aggregate, Measured, Statistic},
    number::Number,
};

pub struct Verdict {
    /// `None` leaves the state as it is.
    pub state: Option<AlarmState>,
    pub reason: String,
    pub value: Option<Number>,
    /// The end of the newest period with data.
    pub data_through: Option<Time>,
}

pub fn judge(spec: &AlarmSpec, measured: &Measured, wording: Wording) -> Verdict {
    let (wanted, needed) = (spec.evaluation_periods, spec.datapoints_to_alarm);
    let (mut values, mut found, mut breaches, mut reach) = (Vec::new(), 0, 0, 0);
    for (age, aggregate) in measured.present() {
        let Some(value) = aggregate.get(spec.statistic).filter(|_| found < wanted) else { break };
        values.push(value);
        found += 1;
        breaches += u32::from(spec.comparison.breaches(value, spec.threshold));
        reach = age + 1;
    }
    let missing = wanted - found;

    let (state, gaps) = match spec.treat_missing_data {
        _ if breaches >= needed => (Some(AlarmState::Alarm), ""),
        _ if missing == 0 => (Some(AlarmState::Ok), ""),
        MissingData::Breaching => {
            let state =
                if breaches + missing >= needed { AlarmState::Alarm } else { AlarmState::Ok };
            (Some(state), ", which counts as breaching")
        }
        MissingData::NotBreaching => (Some(AlarmState::Ok), ", which counts as not breaching"),
        _ if breaches < found => (Some(AlarmState::Ok), ""),
        MissingData::Ignore => (None, ", so the state is kept"),
        // A breach followed by silence has had its time to recover, and has not.
        MissingData::Missing if reach >= needed => {
            (Some(AlarmState::Alarm), ", and nothing since the breach says that it is over")
        }
        MissingData::Missing => (Some(AlarmState::InsufficientData), ""),
    };

    let AlarmSpec { statistic, comparison, threshold, period, .. } = spec;
    let reason = match values.first() {
        _ if wording == Wording::Changes => String::new(),
        None => format!("no data came in the last {wanted} x {period}{gaps}{}", measured.excuse()),
        Some(latest) => {
            let gaps = match missing {
                0 => String::new(),
                _ => format!("; {missing} had no data{gaps}{}", measured.excuse()),
            };
            format!(
                "the {statistic} over {period} was {comparison} {threshold} in {breaches} of \
                 {wanted} periods (it takes {needed}), and was last {latest}{gaps}"
            )
        }
    };
    let data_through = measured.present().next().map(|(age, _)| measured.window.end_of(age));
    Verdict { state, reason, value: action_value(spec.action_value, &values), data_through }
}

/// `values` are newest first.
fn action_value(choice: ActionValue, values: &[Number]) -> Option<Number> {
    let statistic = match choice {
        ActionValue::Latest => return values.first().copied(),
        ActionValue::Average => Statistic::Average,
        ActionValue::Minimum => Statistic::Minimum,
        ActionValue::Maximum => Statistic::Maximum,
    };
    values.iter().copied().map(Aggregate::of).reduce(Aggregate::merge)?.get(statistic)
}
