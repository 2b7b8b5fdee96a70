//! Filling ledgers from the tables, and writing back what happened in them.

use std::collections::{BTreeMap, HashMap};

use super::{
    Result, Session, activities, fleets,
    groups::{self, Found},
    known_alarms, memories,
    policies::{self, Owned},
    receipts, schedules,
    webhooks::{self, Touch},
    writes::Writes,
};
use crate::domain::{
    id::{ActivityId, GroupId},
    ledger::Ledger,
    policy::Policy,
    request::Request,
};

/// Opens groups for editing or reading. To write, lock them first: these are later statements,
/// and so see what the last holder of the lock committed.
pub async fn open(db: &mut Session, groups: Vec<Found>) -> Result<BTreeMap<GroupId, Ledger>> {
    if groups.is_empty() {
        return Ok(BTreeMap::new());
    }
    let ids: Vec<_> = groups.iter().map(|found| found.group.id).collect();
    let policies = policies::of_groups(db, &ids).await?;
    open_for(db, groups, policies, &[]).await
}

/// Loads all else that `requests` can touch. With none, it loads what an edit can.
pub async fn open_for(
    db: &mut Session,
    groups: Vec<Found>,
    policies: Vec<Owned>,
    requests: &[(GroupId, &Request)],
) -> Result<BTreeMap<GroupId, Ledger>> {
    let Some(now) = groups.iter().map(|found| found.now).max() else { return Ok(BTreeMap::new()) };
    let (mut by_group, mut owners) = (HashMap::<_, Vec<Policy>>::new(), HashMap::new());
    let mut holding = Vec::new();
    for Owned { group_id: group, policy } in policies {
        owners.insert(policy.id, group);
        holding.extend(policy.spec.sustain.map(|_| policy.id));
        by_group.entry(group).or_default().push(policy);
    }
    let mut ledgers = BTreeMap::new();
    for Found { group, .. } in groups {
        let policies = by_group.remove(&group.id).unwrap_or_default();
        ledgers.insert(group.id, Ledger::open(group, policies, now));
    }

    let (mut named, mut keys) = (Vec::new(), Vec::new());
    for (group, request) in requests {
        let Some(ledger) = ledgers.get(group) else { continue };
        named.extend(ledger.mentioned(request));
        keys.extend(request.keys.iter().map(|key| (*group, *key)));
    }
    named.sort_unstable();
    named.dedup();
    for row in known_alarms::load(db, &holding, &named).await? {
        if let Some(ledger) = owners.get(&row.policy).and_then(|group| ledgers.get_mut(group)) {
            ledger.recall_alarm(row.policy, row.fingerprint, row.alarm);
        }
    }
    for (group, key, receipt) in receipts::load(db, &keys).await? {
        if let Some(ledger) = ledgers.get_mut(&group) {
            ledger.recall_receipt(key, receipt);
        }
    }
    recall_schedules(db, &mut ledgers, requests.is_empty()).await?;
    Ok(ledgers)
}

/// Decisions need a group's schedules only at an edge. Between edges its overlay says it all.
async fn recall_schedules(
    db: &mut Session,
    ledgers: &mut BTreeMap<GroupId, Ledger>,
    editing: bool,
) -> Result<()> {
    let wanted = ledgers.iter().filter(|(_, ledger)| {
        ledger.schedules_are_due() || (editing && ledger.group().state.overlay.has_schedules)
    });
    let wanted: Vec<_> = wanted.map(|(id, _)| *id).collect();
    let mut by_group = HashMap::<_, Vec<_>>::new();
    for (group, schedule) in schedules::of_groups(db, &wanted).await? {
        by_group.entry(group).or_default().push(schedule);
    }
    for (group, schedules) in by_group {
        if let Some(ledger) = ledgers.get_mut(&group) {
            ledger.recall_schedules(schedules);
        }
    }
    Ok(())
}

/// Closes the ledgers and writes their journals. Gives the ids of each one's entries.
pub async fn save(db: &mut Session, ledgers: Vec<&mut Ledger>) -> Result<Vec<Vec<ActivityId>>> {
    save_touching(db, ledgers, &[]).await
}

/// As [`save`], and notes what webhooks received with no further round trip.
pub async fn save_touching(
    db: &mut Session,
    mut ledgers: Vec<&mut Ledger>,
    touches: &[&Touch],
) -> Result<Vec<Vec<ActivityId>>> {
    for ledger in &mut ledgers {
        ledger.close();
    }

    let (mut changed, mut stamped, mut alarms) = (Vec::new(), Vec::new(), Vec::new());
    let (mut kept, mut entries, mut nudged) = (Vec::new(), Vec::new(), Vec::new());
    for ledger in &ledgers {
        let group = ledger.group();
        changed.extend(ledger.state_changed().then_some(group));
        nudged.extend(ledger.nudges_reconciler().then_some(group.id));
        stamped.extend(ledger.stamped_policies());
        alarms.extend(ledger.changed_alarms().map(|(policy, fingerprint, alarm)| {
            let expires_at = alarm.expires_at(&policy.spec, ledger.now());
            known_alarms::Changed { policy: policy.id, fingerprint, alarm, expires_at }
        }));
        kept.extend(ledger.new_receipts().map(|(key, receipt)| (group.id, key, receipt)));
        entries.extend(ledger.entries().iter().map(|entry| (group.id, entry)));
    }
    let remembering: Vec<_> = ledgers.iter().flat_map(|it| it.changed_memories()).collect();
    memories::update(db, &remembering).await?;
    let moved: Vec<_> = ledgers.iter().flat_map(|ledger| ledger.moved_schedules()).collect();
    schedules::update_progress(db, &moved).await?;
    known_alarms::save(db, &alarms).await?;
    receipts::insert(db, &kept).await?;
    fleets::nudge(db, &nudged).await?;

    // A change seldom needs any writes but these.
    let mut writes = Writes::default();
    groups::update_states(&mut writes, &changed);
    policies::update_stamps(&mut writes, &stamped);
    webhooks::touch(&mut writes, touches);
    let mut ids = activities::record_with(db, writes, &entries).await?.into_iter();
    Ok(ledgers.iter().map(|ledger| ids.by_ref().take(ledger.entries().len()).collect()).collect())
}
