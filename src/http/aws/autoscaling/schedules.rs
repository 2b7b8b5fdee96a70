//! Scheduled actions, as schedules whose limits stand until the next one runs.

use super::{Asg, GROUP, done, open};
use crate::{
    app::Write,
    domain::{
        annex::Anchor,
        field::Field,
        id::Precondition,
        schedule::{Cron, Progress, Schedule, ScheduleDraft, Zone},
    },
    http::aws::{
        Call, Doc, Error, Params, Result,
        doc::structure,
        names::AwsName,
        notes::{ScheduleNotes, shown},
        paging::Pager,
        params::{Read, wanted},
    },
};

const NAME: &str = "ScheduledActionName";

pub(super) async fn put(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let group = AwsName::need(&mut params, GROUP)?;
    let AwsName { text, native: name } = AwsName::need(&mut params, NAME)?;
    let mut notes = ScheduleNotes { name: Some(text), ..ScheduleNotes::default() };
    let draft = read(params, &mut notes)?;

    let (mut open, _) = open(call.changeset().await?, &group).await?;
    let schedule = open.write_schedule(&Write::Put(name, Precondition::None), draft).await?;
    // The native API only warns of this, and here a warning would reach nobody.
    if schedule.progress == Progress::default() {
        return Err(Error::invalid(
            "StartTime",
            "leaves no run in the future: move it, or EndTime",
        ));
    }
    open.attach(Anchor::Schedule(schedule.version.id), &notes).await?;
    open.commit().await?;
    Ok(done())
}

fn read(mut params: Params, notes: &mut ScheduleNotes) -> Read<ScheduleDraft> {
    let mut draft = ScheduleDraft {
        cron: params.field("Recurrence")?,
        time_zone: params.field("TimeZone")?,
        min_size: params.field("MinSize")?,
        max_size: params.field("MaxSize")?,
        desired_capacity: params.field("DesiredCapacity")?,
        ..ScheduleDraft::default()
    };
    notes.names_zone = draft.time_zone.is_set();
    let start = Field::from(params.time("StartTime")?.or(params.time("Time")?));
    let end = params.time("EndTime")?;
    if draft.cron.is_set() {
        (draft.starts_at, draft.ends_at) = (start, end.into());
    } else {
        (draft.at, notes.end_time) = (start, end);
    }
    params.finish().map(|()| draft)
}

pub(super) async fn delete(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let (group, name) = (AwsName::need(&mut params, GROUP)?, AwsName::need(&mut params, NAME)?);
    params.finish()?;
    let (mut open, _) = open(call.changeset().await?, &group).await?;
    open.delete_schedule(&name.native).await?;
    open.commit().await?;
    Ok(done())
}

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let only = AwsName::get(&mut params, GROUP)?.map(|name| [name.native]);
    let names: Vec<String> = params.list("ScheduledActionNames")?;
    let (from, until) = (params.time("StartTime")?, params.time("EndTime")?);
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;

    // As on AWS, names take the place of the times.
    let in_range = |schedule: &Schedule| {
        let next = schedule.progress.next_run;
        !names.is_empty()
            || from.is_none_or(|from| next.is_some_and(|next| from <= next))
                && until.is_none_or(|until| next.is_some_and(|next| next <= until))
    };
    let listing = pager.in_groups(call, only.as_ref().map(|it| &it[..]), |dossier| {
        let Some(asg) = Asg::of(dossier) else { return Vec::new() };
        let found = dossier.ledger.schedules().filter(|it| in_range(it)).filter_map(|schedule| {
            let notes: ScheduleNotes = dossier.annexes.read(Anchor::Schedule(schedule.version.id));
            let passes = wanted(&names, shown(notes.name.as_ref(), &schedule.name));
            passes.then(|| (schedule.name.to_string(), action(call, &asg, schedule, &notes)))
        });
        found.collect()
    });
    Ok(listing.await?.answer("ScheduledUpdateGroupActions"))
}

fn action(call: &Call<'_>, asg: &Asg, schedule: &Schedule, notes: &ScheduleNotes) -> Doc {
    let Schedule { name, spec, .. } = schedule;
    let (at, cron, starts_at, ends_at) = spec.when.fields();
    let path = [("autoScalingGroupName", &asg.group.name), ("scheduledActionName", name)];
    structure! {
        "AutoScalingGroupName": asg.name(),
        "ScheduledActionName": shown(notes.name.as_ref(), name),
        "ScheduledActionARN": call.scaling_arn("scheduledUpdateGroupAction", &path),
        "Recurrence": cron.map(Cron::as_str),
        "StartTime": at.or(starts_at),
        "EndTime": if at.is_some() { notes.end_time } else { ends_at },
        "TimeZone": (notes.names_zone || spec.zone != Zone::UTC).then(|| spec.zone.as_str()),
        "MinSize": spec.min,
        "MaxSize": spec.max,
        "DesiredCapacity": spec.desired,
    }
}
