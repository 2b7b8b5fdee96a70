//! Changing alarms.

use serde_json::Value;

use super::{COMPARISONS, MISSING_DATA, STATES, tagging};
use crate::{
    domain::{
        alerting::alarm::{Action, AlarmDraft, MOST_ACTIONS, SetStateDraft},
        aws::{
            alarms::{AlarmChange, EditEach, Put},
            name::AwsName,
            notes::AlarmNotes,
        },
        input::{fault::Faults, field::Field},
        metric::Metric,
        value::{labels::Labels, number::Number},
    },
    http::aws::{
        Call, Doc, Error, Params, Result,
        doc::structure,
        metrics,
        names::policy_in,
        params::{Read, at, required},
    },
};

const ONLY_POLICIES: &str = "tidegate sends no notifications, and fires policies only on ALARM";
const MOST_NAMES: usize = 100;

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let AwsName { text, native: name } = AwsName::need(&mut params, "AlarmName")?;
    let actions = read_actions(&mut params)?;
    let periods = params.need("EvaluationPeriods")?;
    let tags = at("Tags", Labels::new(tagging::read(&mut params)?))?;
    let draft = read(&mut params)?;
    let notes = AlarmNotes {
        name: Some(text),
        description: params.text("AlarmDescription")?,
        unit: params.text("Unit")?,
        low_sample_count: params.text("EvaluateLowSampleCountPercentile")?,
        names_datapoints: draft.datapoints_to_alarm.is_set(),
    };
    params.finish()?;
    call.run(&Put { name, draft, periods, actions, tags, notes }).await
}

fn read(params: &mut Params) -> Read<AlarmDraft> {
    params.refuse("Metrics", None, "there is no metric math, so name one metric")?;
    params.refuse(
        "ThresholdMetricId",
        None,
        "there is no anomaly detection, so set a Threshold",
    )?;
    params.refuse(
        "ExtendedStatistic",
        None,
        "percentiles are not kept, so push one as a metric",
    )?;
    let series = metrics::read(&params.need::<String>("Namespace")?, params)?;
    let comparison = params.choice("ComparisonOperator", &COMPARISONS)?;
    Ok(AlarmDraft {
        metric: Field::Given((&Metric::Pushed(series)).into()),
        statistic: Field::Given(required("Statistic", params.word("Statistic")?)?),
        period: Field::Given(params.need("Period")?),
        datapoints_to_alarm: params.field("DatapointsToAlarm")?,
        comparison: Field::Given(required("ComparisonOperator", comparison)?),
        threshold: params.field("Threshold")?,
        treat_missing_data: params.choice("TreatMissingData", &MISSING_DATA)?.into(),
        actions_enabled: params.field("ActionsEnabled")?,
        ..AlarmDraft::default()
    })
}

fn read_actions(params: &mut Params) -> Read<Vec<Action>> {
    const NAME: &str = "AlarmActions";
    params.refuse("OKActions", None, ONLY_POLICIES)?;
    params.refuse("InsufficientDataActions", None, ONLY_POLICIES)?;
    let arns: Vec<String> = params.list(NAME)?;
    if arns.len() > MOST_ACTIONS {
        return Err(Faults::one(NAME, format!("must be at most {MOST_ACTIONS}")));
    }
    let action = |(index, arn): (usize, &String)| {
        let hint = format!("must be an ARN from PutScalingPolicy: {ONLY_POLICIES}");
        policy_in(arn).ok_or_else(|| Faults::one(format!("{NAME}[{index}]"), hint))
    };
    arns.iter().enumerate().map(action).collect()
}

pub(super) async fn edit_each(
    call: &Call<'_>,
    mut params: Params,
    change: AlarmChange,
) -> Result<Doc> {
    let names = required("AlarmNames", AwsName::only(&mut params, "AlarmNames")?)?;
    params.finish()?;
    if names.len() > MOST_NAMES {
        return Err(Error::invalid("AlarmNames", format!("must be at most {MOST_NAMES}")));
    }
    call.run(&EditEach { names, change }).await
}

pub(super) async fn set_state(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let name = AwsName::need(&mut params, "AlarmName")?;
    let data = params.text("StateReasonData")?;
    let value = data.map(|data| at("StateReasonData", latest_value(&data))).transpose()?;
    let draft = SetStateDraft {
        state: Field::Given(required("StateValue", params.choice("StateValue", &STATES)?)?),
        reason: params.field("StateReason")?,
        value: value.flatten().into(),
        ..SetStateDraft::default()
    };
    params.finish()?;
    call.app.set_alarm_state(&call.caller, &name.native, draft).await?;
    Ok(structure! {})
}

/// A step policy needs a value, and this is where AWS looks for one.
fn latest_value(data: &str) -> Result<Option<Number>, &'static str> {
    let data: Value = serde_json::from_str(data).map_err(|_| "must be JSON")?;
    let recent = data.get("recentDatapoints").and_then(Value::as_array);
    Ok(recent.and_then(|values| values.iter().rev().find_map(Value::as_f64)).and_then(Number::new))
}
