//! Planning for a driver that makes members one by one.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use super::{Action, Digest, Fleet, Plan, Progress, Reload, pace::back_off};
use crate::domain::{
    Time,
    decision::Reason,
    driver::{ObservedMember, ObservedState},
    fault::excerpt,
    group::{Capacity, Group, Phase, ScaleInOrder},
    ledger::Ledger,
    member::{Leaving, Member},
    seconds::Seconds,
    size::Size,
};

/// Rounds stay short, so that a change of mind is soon noticed.
const MOST_NEW: usize = 128;
const MOST_ACTIONS: usize = 2 * MOST_NEW;

/// A call that the driver agreed to, but whose effect does not show, is repeated after this long.
const REPEAT_AFTER: Seconds = Seconds::new(10);

/// This long without a replacement, beyond the time to start, and earlier ones no longer count.
const FORGIVE_AFTER: Seconds = Seconds::new(15 * 60);
const LONGEST_REPLACEMENT_DELAY: Duration = Duration::from_mins(5);

/// A member that has to be replaced.
struct Trouble {
    what: String,
    created_at: Time,
}

pub fn plan(ledger: &mut Ledger, fleet: &mut Fleet, observed: &[ObservedMember]) -> Plan {
    let (group, now) = (&ledger.group().clone(), ledger.now());
    let deleting = group.status.phase == Phase::Deleting;
    let desired = if deleting { 0 } else { group.state.desired.get() as usize };

    let mut troubles = take_in(fleet, group, observed, now);
    troubles.extend(retire_broken(fleet, group, observed, now));
    if let Some(first) = troubles.first().filter(|_| !deleting) {
        let more = Some(troubles.len() - 1).filter(|more| *more > 0);
        let more = more.map(|more| format!(", with {more} more")).unwrap_or_default();
        ledger.note_failure(
            Reason::MemberFailed,
            format!("{}, and is being replaced{more}", first.what),
        );
        strike(fleet, group, &troubles, now);
    }
    retire_surplus(fleet, group, desired);
    add_missing(fleet, group, desired, now);

    let reload = reload(fleet, group, now);
    let mut actions: Vec<_> = fleet
        .members
        .values()
        .filter_map(|it| Some((it.failures, action(it, group, now)?)))
        .collect();
    // Calls that keep failing go last, so that they cannot crowd out the others.
    actions.sort_by_key(|(failures, action)| (*failures, matches!(action, Action::Delete { .. })));

    let count = |test: fn(&Member) -> bool| fleet.members.values().filter(|it| test(it)).count();
    let (total, ready) = (count(|member| member.state.is_some()), count(Member::serves));
    let capacity = Capacity { total: Size::saturating(total), ready: Size::saturating(ready) };
    ledger.observe(capacity, count(|member| member.leaving == Some(Leaving::Surplus)) == 0);

    let at_rest = reload.is_none() && ready == fleet.members.len() && ready >= desired;
    let progress = match (at_rest, deleting) {
        (false, _) => Progress::UnderWay,
        (true, false) => Progress::Settled,
        (true, true) => Progress::Gone,
    };
    let mut plan = Plan { reload, progress, ..Plan::default() };
    if fleet.retry_in(now).is_some() {
        let failed = plan.reload.take_if(|reload| fleet.failed_reload == Some(reload.digest));
        plan.withheld = failed.is_some() || actions.iter().any(|(failures, _)| *failures > 0);
        actions.retain(|(failures, _)| *failures == 0);
    }
    plan.actions = actions.into_iter().map(|(_, action)| action).take(MOST_ACTIONS).collect();
    plan
}

/// Brings the records up to date with the driver's list, and tells of members that vanished.
fn take_in(
    fleet: &mut Fleet,
    group: &Group,
    observed: &[ObservedMember],
    now: Time,
) -> Vec<Trouble> {
    // Whatever does not bear a name that we give is not ours to count or to touch.
    let ours = observed.iter().filter_map(|seen| Some((group.member_number(&seen.name)?, seen)));
    let ours: BTreeMap<_, _> = ours.collect();
    let mut lost = Vec::new();
    fleet.members.retain(|number, member| match (ours.contains_key(number), member.state) {
        (true, _) => true,
        (false, Some(_)) => {
            if member.leaving.is_none() {
                let what = format!("{} has vanished", group.member_name(*number));
                lost.push(Trouble { what, created_at: member.created_at });
            }
            false
        }
        // Its creation may yet take effect, so it is forgotten only once it has been deleted.
        (false, None) => member.leaving.is_none() || member.acknowledged_at.is_none(),
    });
    for (number, seen) in ours {
        let member = fleet.members.entry(number).or_insert_with(|| {
            // It is a late creation, or from before a restore, so a load balancer may know of it.
            fleet.published = None;
            Member { published: true, ..Member::new(number, now) }
        });
        if member.leaving.is_none() {
            member.failures = 0;
        }
        member.state = Some(seen.state);
        member.address.clone_from(&seen.address);
        let ready = seen.state == ObservedState::Ready;
        member.unready_since = (!ready).then(|| member.unready_since.unwrap_or(now));
    }
    lost
}

/// Protection is from scale-in only: a broken member goes regardless.
fn retire_broken(
    fleet: &mut Fleet,
    group: &Group,
    observed: &[ObservedMember],
    now: Time,
) -> Vec<Trouble> {
    let details = observed.iter().filter_map(|seen| Some((&seen.name, seen.detail.as_deref()?)));
    let details: BTreeMap<_, _> = details.collect();
    let timeout = group.spec.provisioning.settle_timeout;
    let mut broken = Vec::new();
    for member in fleet.members.values_mut().filter(|member| member.leaving.is_none()) {
        let name = group.member_name(member.number);
        // One that the driver has refused to create is a driver error, and is tried again.
        let exists = member.state.is_some() || member.acknowledged_at.is_some();
        let what = if member.state == Some(ObservedState::Failed) {
            format!("{name} has failed")
        } else if !exists {
            member.unready_since = Some(now);
            continue;
        } else if member.unready_since.is_some_and(|since| since + timeout <= now) {
            format!("{name} was not ready within the settle_timeout of {timeout}")
        } else {
            continue;
        };
        let detail = details.get(&name).map(|detail| format!(" ({})", excerpt(detail, 200)));
        broken.push(Trouble {
            what: what + &detail.unwrap_or_default(),
            created_at: member.created_at,
        });
        retire(member, Leaving::Broken);
    }
    broken
}

fn retire_surplus(fleet: &mut Fleet, group: &Group, desired: usize) {
    let mut staying: Vec<_> =
        fleet.members.values_mut().filter(|it| it.leaving.is_none()).collect();
    let surplus = staying.len().saturating_sub(desired);
    staying.retain(|member| !member.protected || group.status.phase == Phase::Deleting);
    let oldest_first = group.spec.provisioning.scale_in_order == ScaleInOrder::Oldest;
    staying.sort_by_key(|member| {
        let age = oldest_first.then_some((member.created_at, member.number));
        (member.serves(), age, Reverse(member.number))
    });
    staying.into_iter().take(surplus).for_each(|member| retire(member, Leaving::Surplus));
}

fn retire(member: &mut Member, why: Leaving) {
    (member.leaving, member.acknowledged_at, member.failures) = (Some(why), None, 0);
}

/// Only the failure of a member made since the last strike shows that replacing does not help.
fn strike(fleet: &mut Fleet, group: &Group, troubles: &[Trouble], now: Time) {
    let timeout = group.spec.provisioning.settle_timeout;
    match fleet.struck_at.filter(|at| now < *at + timeout + FORGIVE_AFTER) {
        None => fleet.strikes = 1,
        Some(at) if troubles.iter().any(|trouble| trouble.created_at >= at) => {
            fleet.strikes = fleet.strikes.saturating_add(1);
        }
        Some(_) => return,
    }
    fleet.struck_at = Some(now);
}

fn add_missing(fleet: &mut Fleet, group: &Group, desired: usize, now: Time) {
    // The first replacement is prompt. If members keep failing, each waits longer.
    let delay = back_off(fleet.strikes.saturating_sub(1), LONGEST_REPLACEMENT_DELAY);
    if fleet.strikes > 1 && fleet.struck_at.is_some_and(|at| now < at + delay) {
        return;
    }
    // A broken member that is about to go keeps its place, so that its successor gets its number
    // and the group never exceeds its size. One that lingers must not hold up its successor.
    let goes_at_once = |member: &Member| {
        let unpublished_at_once =
            fleet.failed_reload.is_none() && group.spec.provisioning.drain.is_zero();
        let free = if member.published { unpublished_at_once } else { drained(member, group, now) };
        free && member.failures == 0 && member.acknowledged_at.is_none()
    };
    let holds_a_place = |member: &&Member| match member.leaving {
        None => true,
        Some(Leaving::Broken) => goes_at_once(member),
        Some(Leaving::Surplus) => false,
    };
    let missing = desired.saturating_sub(fleet.members.values().filter(holds_a_place).count());
    // Records run only a round ahead of the driver, however large the group is to become.
    let unseen =
        fleet.members.values().filter(|it| it.state.is_none() && it.acknowledged_at.is_none());
    let room = MOST_NEW.saturating_sub(unseen.count());
    let free = (0..u32::MAX).filter(|number| !fleet.members.contains_key(number));
    let free: Vec<_> = free.take(missing.min(room)).collect();
    fleet.members.extend(free.into_iter().map(|number| (number, Member::new(number, now))));
}

/// The call to the load balancers, unless they are known to be up to date.
fn reload(fleet: &mut Fleet, group: &Group, now: Time) -> Option<Reload> {
    let mut members = Vec::new();
    for member in fleet.members.values_mut().filter(|member| member.serves()) {
        // Marked before the call, which may take effect without our hearing of it.
        (member.published, member.unpublished_at) = (true, None);
        let (name, address) = (group.member_name(member.number), member.address.clone());
        members.push(ObservedMember { name, state: ObservedState::Ready, address, detail: None });
    }
    let current = group.spec.provisioning.load_balancers.clone();
    let detached = &fleet.attached - &current;
    let reload = Reload { digest: Digest::of(&members, &current), current, detached, members };
    let nobody_to_tell = reload.current.is_empty() && reload.detached.is_empty();
    if nobody_to_tell || (fleet.published == Some(reload.digest) && reload.detached.is_empty()) {
        publish(fleet, reload, now);
        return None;
    }
    fleet.published = None;
    fleet.attached.extend(reload.current.iter().cloned());
    Some(reload)
}

/// Notes that the load balancers hold the serving members and no others. Drains start here.
pub fn publish(fleet: &mut Fleet, reload: Reload, now: Time) {
    (fleet.published, fleet.failed_reload, fleet.attached) =
        (Some(reload.digest), None, reload.current);
    for member in fleet.members.values_mut().filter(|member| member.published && !member.serves()) {
        (member.published, member.unpublished_at) = (false, Some(now));
    }
}

fn action(member: &Member, group: &Group, now: Time) -> Option<Action> {
    if member.acknowledged_at.is_some_and(|at| now < at + REPEAT_AFTER) {
        return None;
    }
    let (number, name) = (member.number, group.member_name(member.number));
    if member.leaving.is_none() {
        return member.state.is_none().then_some(Action::Create { number, name });
    }
    drained(member, group, now).then_some(Action::Delete { number, name })
}

/// Whether it gets no traffic, and has had its time to finish what it got.
fn drained(member: &Member, group: &Group, now: Time) -> bool {
    !member.published
        && member.unpublished_at.is_none_or(|at| at + group.spec.provisioning.drain <= now)
}
