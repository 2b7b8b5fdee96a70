//! Planning for a driver that makes members one by one.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use super::{Fleet, Plan, Progress, Reload, Step, back_off, digest};
use crate::domain::{
    Time,
    decision::Reason,
    driver::{MemberState, ObservedMember},
    group::{Capacity, Group, Phase, ScaleInOrder},
    ledger::Ledger,
    member::{Leaving, Member},
    seconds::Seconds,
    size::Size,
};

/// Rounds stay short, so that a change of mind is soon noticed.
const MOST_STEPS: usize = 128;

/// A call that the driver agreed to, but whose effect does not show, is repeated after this long.
const REPEAT_AFTER: Seconds = Seconds::new(10);

/// This long without a replacement, and earlier ones no longer count.
const FORGIVE_AFTER: Seconds = Seconds::new(15 * 60);
const LONGEST_REPLACEMENT_DELAY: Duration = Duration::from_mins(5);

pub fn plan(ledger: &mut Ledger, fleet: &mut Fleet, observed: &[ObservedMember]) -> Plan {
    let (group, now) = (&ledger.group().clone(), ledger.now());
    let deleting = group.status.phase == Phase::Deleting;
    let desired = if deleting { 0 } else { group.state.desired.get() as usize };

    let mut troubles = take_in(fleet, group, observed, now);
    troubles.extend(retire_broken(fleet, group, now));
    if let Some(first) = troubles.first().filter(|_| !deleting) {
        let more = Some(troubles.len() - 1).filter(|more| *more > 0);
        let more = more.map(|more| format!(", with {more} more")).unwrap_or_default();
        ledger.note_failure(Reason::MemberFailed, format!("{first}, and is being replaced{more}"));
        strike(fleet, now);
    }
    retire_surplus(fleet, group, desired);
    add_missing(fleet, group, desired, now);

    let reload = reload(fleet, group, now);
    let steps = fleet.members.values().filter_map(|member| step(member, group, now));
    let (mut steps, deletes): (Vec<_>, Vec<_>) =
        steps.partition(|step| matches!(step, Step::Create { .. }));
    steps.truncate(MOST_STEPS);
    steps.extend(deletes.into_iter().take(MOST_STEPS));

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
    Plan { reload, steps, blocked: None, progress }
}

/// Brings the records up to date with the driver's list, and tells of members that vanished.
fn take_in(
    fleet: &mut Fleet,
    group: &Group,
    observed: &[ObservedMember],
    now: Time,
) -> Vec<String> {
    // Whatever does not bear a name that we give is not ours to count or to touch.
    let ours = observed.iter().filter_map(|seen| Some((group.member_number(&seen.name)?, seen)));
    let ours: BTreeMap<_, _> = ours.collect();
    let mut lost = Vec::new();
    fleet.members.retain(|number, member| match (ours.contains_key(number), member.state) {
        (true, _) => true,
        (false, Some(_)) => {
            if member.leaving.is_none() {
                lost.push(format!("{} has vanished", group.member_name(*number)));
            }
            false
        }
        // Its creation may yet take effect, so it is forgotten only once it has been deleted.
        (false, None) => member.leaving.is_none() || member.acknowledged_at.is_none(),
    });
    for (number, seen) in ours {
        // With no record it is a late creation, or from before a restore. It may be in use.
        let found =
            || Member { listed: seen.state == MemberState::Ready, ..Member::new(number, now) };
        let member = fleet.members.entry(number).or_insert_with(found);
        member.state = Some(seen.state);
        member.address.clone_from(&seen.address);
        let ready = seen.state == MemberState::Ready;
        member.unready_since = (!ready).then(|| member.unready_since.unwrap_or(now));
    }
    lost
}

/// Protection is from scale-in only: a broken member goes regardless.
fn retire_broken(fleet: &mut Fleet, group: &Group, now: Time) -> Vec<String> {
    let timeout = group.spec.provisioning.settle_timeout;
    let mut broken = Vec::new();
    for member in fleet.members.values_mut().filter(|member| member.leaving.is_none()) {
        let name = group.member_name(member.number);
        // One that the driver has refused to create is a driver error, and is tried again.
        let exists = member.state.is_some() || member.acknowledged_at.is_some();
        if member.state == Some(MemberState::Failed) {
            broken.push(format!("{name} has failed"));
        } else if exists && member.unready_since.is_some_and(|since| since + timeout <= now) {
            broken.push(format!("{name} was not ready within the settle_timeout of {timeout}"));
        } else {
            member.unready_since =
                member.unready_since.map(|since| if exists { since } else { now });
            continue;
        }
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
    (member.leaving, member.acknowledged_at) = (Some(why), None);
}

fn strike(fleet: &mut Fleet, now: Time) {
    let recent = fleet.struck_at.is_some_and(|at| now < at + FORGIVE_AFTER);
    fleet.strikes = if recent { fleet.strikes.saturating_add(1) } else { 1 };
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
        let drains = member.listed || member.unlisted_at.is_some();
        let slow = member.acknowledged_at.is_some();
        fleet.failures == 0 && !slow && (!drains || group.spec.provisioning.drain.is_zero())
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
    let room = MOST_STEPS.saturating_sub(unseen.count());
    let free = (0..u32::MAX).filter(|number| !fleet.members.contains_key(number));
    let free: Vec<_> = free.take(missing.min(room)).collect();
    fleet.members.extend(free.into_iter().map(|number| (number, Member::new(number, now))));
}

/// The call to the load balancers, unless they are known to be up to date.
fn reload(fleet: &mut Fleet, group: &Group, now: Time) -> Option<Reload> {
    let mut members = Vec::new();
    for member in fleet.members.values_mut().filter(|member| member.serves()) {
        // Marked before the call, which may take effect without our hearing of it.
        (member.listed, member.unlisted_at) = (true, None);
        let (name, address) = (group.member_name(member.number), member.address.clone());
        members.push(ObservedMember { name, state: MemberState::Ready, address });
    }
    let current = group.spec.provisioning.load_balancers.clone();
    let detached = &fleet.attached - &current;
    let reload = Reload { digest: digest(&members, &current), current, detached, members };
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
    (fleet.published, fleet.attached) = (Some(reload.digest), reload.current);
    for member in fleet.members.values_mut().filter(|member| member.listed && !member.serves()) {
        (member.listed, member.unlisted_at) = (false, Some(now));
    }
}

fn step(member: &Member, group: &Group, now: Time) -> Option<Step> {
    if member.acknowledged_at.is_some_and(|at| now < at + REPEAT_AFTER) {
        return None;
    }
    let (number, name) = (member.number, group.member_name(member.number));
    if member.leaving.is_none() {
        return member.state.is_none().then_some(Step::Create { number, name });
    }
    let drained = member.unlisted_at.is_none_or(|at| at + group.spec.provisioning.drain <= now);
    (!member.listed && drained).then_some(Step::Delete { number, name })
}
