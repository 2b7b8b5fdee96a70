//! Members as instances.

use super::Asg;
use crate::{
    domain::{
        aws::launch,
        group::Group,
        input::field::Field,
        reconcile::member::{MemberState, MemberView},
        value::{
            name::Name,
            page::{MAX_LIMIT, Page, PageDraft},
        },
    },
    http::aws::{
        Call, Doc, Error, Params, Result,
        doc::structure,
        paging::{Cursor, Pager, bad_token},
    },
};

const MOST_IDS: usize = 50;

pub(super) async fn describe(call: &Call<'_>, mut params: Params) -> Result<Doc> {
    let ids: Vec<String> = params.list("InstanceIds")?;
    let pager = Pager::read(&mut params, "MaxRecords")?;
    params.finish()?;
    if ids.len() > MOST_IDS {
        return Err(Error::invalid("InstanceIds", format!("must be at most {MOST_IDS}")));
    }
    let found = if ids.is_empty() { all(call, &pager).await? } else { named(call, &ids).await? };
    Ok(pager.cut(found).answer("AutoScalingInstances"))
}

async fn named(call: &Call<'_>, ids: &[String]) -> Result<Vec<(Cursor, Doc)>> {
    let mut found = Vec::new();
    for id in ids {
        let Some(name) = Group::of_member(id) else { continue };
        let Some(asg) = call.details(&name).await?.as_ref().and_then(Asg::of) else { continue };
        let Some(number) = asg.group.member_number(id) else { continue };
        let members = members(call, &asg.group, number, 1).await?;
        found.extend(
            members.iter().filter(|it| it.name == *id).map(|member| alone(call, &asg, member)),
        );
    }
    Ok(found)
}

/// Enough instances after the cursor to fill the page, and to show whether there is another.
async fn all(call: &Call<'_>, pager: &Pager) -> Result<Vec<(Cursor, Doc)>> {
    let (mut found, wanted) = (Vec::new(), pager.limit() + 1);
    let mut chunk = Page::<Name> { limit: wanted, after: None };
    if let Some((name, key)) = pager.after() {
        let first = key.parse::<u32>().map_err(|_| bad_token())?.saturating_add(1);
        if let Some(asg) = call.details(name).await?.as_ref().and_then(Asg::of) {
            let members = members(call, &asg.group, first, wanted).await?;
            found.extend(members.iter().map(|member| alone(call, &asg, member)));
        }
        chunk.after = Some(name.clone());
    }
    loop {
        let group_details = call.app.group_details(&call.caller, None, &chunk).await?;
        for asg in group_details.items.iter().filter_map(Asg::of) {
            let members = members(call, &asg.group, 0, wanted.saturating_sub(found.len())).await?;
            found.extend(members.iter().map(|member| alone(call, &asg, member)));
        }
        chunk.after = group_details.next;
        if found.len() >= wanted || chunk.after.is_none() {
            return Ok(found);
        }
    }
}

/// Up to `most` members, from the number `first` on.
pub async fn members(
    call: &Call<'_>,
    group: &Group,
    first: u32,
    most: usize,
) -> Result<Vec<MemberView>> {
    if group.has_driver() && !call.app.scales_by_count(group) {
        let (mut members, mut after) = (Vec::new(), first.checked_sub(1));
        while members.len() < most {
            let limit = Field::from(i64::try_from((most - members.len()).min(MAX_LIMIT)).ok());
            let page = PageDraft { limit, after: after.into(), ..PageDraft::default() };
            let page = call.app.members(&call.caller, &group.name, page).await?;
            members.extend(page.items);
            let Some(next) = page.next else { break };
            after = Some(next);
        }
        return Ok(members);
    }
    // Terraform waits for instances, so a group in count mode lists made-up ones.
    let (total, ready) = group.capacity().map_or((0, 0), |it| (it.total.get(), it.ready.get()));
    let member = |number| {
        let state = if number < ready { MemberState::Ready } else { MemberState::Starting };
        MemberView { state, ..MemberView::nominal(group, number) }
    };
    Ok((first..total).take(most).map(member).collect())
}

pub(super) fn in_group(call: &Call<'_>, asg: &Asg, member: &MemberView) -> Doc {
    let state = match member.state {
        _ if member.quarantined => "Standby",
        MemberState::Starting if member.hook.is_some() => "Pending:Wait",
        MemberState::Failed | MemberState::Draining if member.hook.is_some() => "Terminating:Wait",
        MemberState::Starting => "Pending",
        MemberState::Ready => "InService",
        MemberState::Failed | MemberState::Draining => "Terminating",
    };
    // As on AWS, an instance that runs an earlier launch is not shown with the group's.
    let settings = Some(&asg.notes.settings).filter(|_| member.is_up_to_date);
    structure! {
        "InstanceId": &member.name,
        "AvailabilityZone": asg.zones(call).first(),
        "LaunchConfigurationName": settings.and_then(|it| it.get(launch::NAME)),
        "LaunchTemplate": settings.and_then(launch::reference),
        "LifecycleState": state,
        "HealthStatus": health(member),
        "ProtectedFromScaleIn": member.protected,
    }
}

/// Outside its group, AWS writes an instance's health in capitals.
fn alone(call: &Call<'_>, asg: &Asg, member: &MemberView) -> (Cursor, Doc) {
    let number = asg.group.member_number(&member.name).unwrap_or_default();
    let doc = in_group(call, asg, member).and(structure! {
        "AutoScalingGroupName": asg.name(),
        "HealthStatus": health(member).to_ascii_uppercase(),
    });
    ((asg.group.name.clone(), format!("{number:010}")), doc)
}

fn health(member: &MemberView) -> &'static str {
    if member.state == MemberState::Failed { "Unhealthy" } else { "Healthy" }
}
