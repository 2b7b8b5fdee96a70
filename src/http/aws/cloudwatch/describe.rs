//! Listing alarms.

use super::{COMPARISONS, MISSING_DATA, STATES};
use crate::{
    domain::{
        alerting::alarm::Alarm,
        aws::{
            metadata::AwsMetadata,
            name::AwsName,
            notes::{AlarmNotes, shown},
        },
        value::keyword::Keyword,
    },
    http::aws::{
        Call, Doc, Params, Result,
        doc::structure,
        metrics,
        paging::Pager,
        params::{spell, wanted},
    },
};

pub(super) async fn alarms(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = AwsName::only(&mut params, "AlarmNames")?;
    let prefix = params.text("AlarmNamePrefix")?.unwrap_or_default();
    let action_prefix = params.text("ActionPrefix")?;
    let state = params.choice("StateValue", &STATES)?;
    let metric_alarms = wanted(&params.list("AlarmTypes")?, "MetricAlarm");
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;

    let fetch = |page| call.app.alarms_with_metadata(&call.caller, only.as_deref(), page);
    let listing = pager.in_chunks(fetch, |(alarm, metadata): (Alarm, Option<AwsMetadata>)| {
        let notes: AlarmNotes = metadata.as_ref().map(AwsMetadata::read).unwrap_or_default();
        let acts = |prefix: &String| actions(call, &alarm).any(|arn| arn.starts_with(prefix));
        let passes = metric_alarms
            && shown(notes.name.as_ref(), &alarm.name).starts_with(&prefix)
            && state.is_none_or(|state| state == alarm.status.state)
            && action_prefix.as_ref().is_none_or(acts);
        passes.then(|| (alarm.name.clone(), describe(call, &alarm, &notes)))
    });
    Ok(listing.await?.answer("MetricAlarms").with("CompositeAlarms", Doc::List(Vec::new())))
}

fn actions(call: &Call<'_>, alarm: &Alarm) -> impl Iterator<Item = String> {
    alarm.spec.actions.iter().map(|action| call.policy_arn(&action.group, &action.policy))
}

fn describe(call: &Call<'_>, alarm: &Alarm, notes: &AlarmNotes) -> Doc {
    let Alarm { name, spec, status, .. } = alarm;
    let datapoints = Some(spec.datapoints_to_alarm)
        .filter(|it| notes.names_datapoints || *it != spec.evaluation_periods);
    metrics::describe(&spec.metric).and(structure! {
        "AlarmName": shown(notes.name.as_ref(), name),
        "AlarmArn": call.alarm_arn(name),
        "AlarmDescription": notes.description.as_ref(),
        "Unit": notes.unit.as_ref(),
        "EvaluateLowSampleCountPercentile": notes.low_sample_count.as_ref(),
        "Statistic": spec.statistic.as_str(),
        "Period": spec.period,
        "EvaluationPeriods": spec.evaluation_periods,
        "DatapointsToAlarm": datapoints,
        "ComparisonOperator": spell(&spec.comparison, &COMPARISONS),
        "Threshold": spec.threshold,
        "TreatMissingData": spell(&spec.treat_missing_data, &MISSING_DATA),
        "ActionsEnabled": spec.actions_enabled,
        "AlarmActions": actions(call, alarm).collect::<Doc>(),
        "OKActions": Doc::List(Vec::new()),
        "InsufficientDataActions": Doc::List(Vec::new()),
        "StateValue": spell(&status.state, &STATES),
        "StateReason": &status.reason,
        "StateUpdatedTimestamp": status.since,
        "StateTransitionedTimestamp": status.since,
    })
}
