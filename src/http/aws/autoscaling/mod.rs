//! EC2 Auto Scaling. Every group that is not a scalable target is an Auto Scaling group.

mod activities;
mod capacity;
mod describe;
mod groups;
mod instances;
mod launch;
mod policies;
mod schedules;
mod tagging;

use super::{Call, Doc, Error, Params, Result, params::Read};
use crate::{
    app::GroupDetails,
    domain::{
        aws::{
            Subject,
            metadata::MetadataKey,
            name::AwsName,
            notes::{GroupNotes, shown},
        },
        group::Group,
    },
};

const GROUP: &str = "AutoScalingGroupName";

pub(super) async fn dispatch(call: &Call<'_>, action: &str, mut params: Params) -> Result<Doc> {
    if action.starts_with("Describe") {
        // Nothing here is managed by another service, so there is nothing more to include.
        params.flag("IncludeManagedResources")?;
    }
    match action {
        "CreateAutoScalingGroup" => groups::create(call, params).await,
        "UpdateAutoScalingGroup" => groups::update(call, params).await,
        "DeleteAutoScalingGroup" => groups::delete(call, params).await,
        "DescribeAutoScalingGroups" => describe::groups(call, params).await,
        "DescribeAutoScalingInstances" => instances::describe(call, params).await,
        "DescribeScalingActivities" => activities::describe(call, params).await,
        "SetDesiredCapacity" => capacity::set(call, params).await,
        "ExecutePolicy" => capacity::execute(call, params).await,
        "SuspendProcesses" => groups::suspend(call, params, true).await,
        "ResumeProcesses" => groups::suspend(call, params, false).await,
        "CreateOrUpdateTags" => tagging::put(call, params).await,
        "DeleteTags" => tagging::delete(call, params).await,
        "DescribeTags" => tagging::describe(call, params).await,
        "PutScalingPolicy" => policies::put(call, params).await,
        "DeletePolicy" => policies::delete(call, params).await,
        "DescribePolicies" => policies::describe(call, params).await,
        "PutScheduledUpdateGroupAction" => schedules::put(call, params).await,
        "DeleteScheduledAction" => schedules::delete(call, params).await,
        "DescribeScheduledActions" => schedules::describe(call, params).await,
        "CreateLaunchConfiguration" => launch::create(call, params).await,
        "DeleteLaunchConfiguration" => launch::delete(call, params).await,
        "DescribeLaunchConfigurations" => launch::describe(call, params).await,
        _ => Err(Error::unsupported(action)),
    }
}

/// An Auto Scaling group as it was read.
struct Asg {
    group: Group,
    notes: GroupNotes,
}

impl Asg {
    fn of(details: &GroupDetails) -> Option<Self> {
        let group = details.loaded.group();
        let notes: GroupNotes = details.aws_metadata.read(MetadataKey::Group(group.id));
        notes.target.is_none().then(|| Self { group: group.clone(), notes })
    }

    fn name(&self) -> &str {
        shown(self.notes.name.as_ref(), &self.group.name)
    }
}

fn read_subject(params: &mut Params) -> Read<Subject> {
    AwsName::need(params, GROUP).map(Subject::Group)
}
