//! Reading groups with all that deciding needs, and saving what was changed.

use std::collections::{BTreeMap, HashMap};

use super::{
    activities,
    groups::{self, GroupRow},
    known_alarms, policies, policy_states, receipts, schedules,
    snapshots::GroupVersion,
    webhooks::{self, WebhookDelivery},
};
use crate::{
    domain::{
        scaling::{
            loaded_group::{Changes, StoredGroup},
            request::Request,
        },
        value::id::{ActivityId, GroupId},
    },
    store::{Error, Result, Session, db::writes::Writes, events::outbox, reconcile::leases},
};

pub type Groups = BTreeMap<GroupId, StoredGroup>;

/// Adds to `groups` all that an edit or a reader can need. To write, lock them first: these are
/// later statements, and so see what the last holder of the lock committed.
pub async fn load(db: &mut Session, groups: Vec<GroupRow>) -> Result<Groups> {
    if groups.is_empty() {
        return Ok(Groups::new());
    }
    // Every group gets the latest of the read times, which is after the last lock was taken.
    let now = groups.iter().map(|found| found.now).max().unwrap_or_default();
    let ids: Vec<_> = groups.iter().map(|found| found.group.id).collect();
    let mut rows: HashMap<_, _> = policies::of_groups(db, &ids).await?.into_iter().collect();
    let stored = |GroupRow { group, .. }| {
        let rows = rows.remove(&group.id).unwrap_or_default();
        (group.id, policies::stored_group(group, rows, now))
    };
    let mut groups = groups.into_iter().map(stored).collect();
    load_alarms(db, &mut groups, &[]).await?;
    load_schedules(db, &mut groups, |it| it.group.state.overlay.has_schedules).await?;
    Ok(groups)
}

/// Adds to the `groups` of snapshots only what `requests` can need.
pub async fn load_for_requests(
    db: &mut Session,
    groups: Vec<StoredGroup>,
    requests: &[(GroupId, &Request)],
) -> Result<Groups> {
    let mut groups = groups.into_iter().map(|it| (it.group.id, it)).collect();
    load_alarms(db, &mut groups, requests).await?;
    let requests = requests.iter().filter(|(group, _)| groups.contains_key(group));
    let keys = requests.flat_map(|(group, request)| request.keys.iter().map(|key| (*group, *key)));
    for (group, key, receipt) in receipts::load(db, &keys.collect::<Vec<_>>()).await? {
        if let Some(stored) = groups.get_mut(&group) {
            stored.receipts.insert(key, receipt);
        }
    }
    load_schedules(db, &mut groups, StoredGroup::schedules_are_due).await?;
    Ok(groups)
}

async fn load_alarms(
    db: &mut Session,
    groups: &mut Groups,
    requests: &[(GroupId, &Request)],
) -> Result<()> {
    let policies = groups.values().flat_map(|stored| stored.policies.values());
    let holding: Vec<_> = policies.filter(|it| it.spec.sustain.is_some()).map(|it| it.id).collect();
    let mut named = Vec::new();
    for (group, request) in requests {
        named.extend(groups.get(group).into_iter().flat_map(|stored| stored.mentioned(request)));
    }
    named.sort_unstable();
    named.dedup();
    add_alarms(groups, known_alarms::load(db, &holding, &named).await?);
    Ok(())
}

pub(in crate::store) fn add_alarms(groups: &mut Groups, rows: Vec<known_alarms::Stored>) {
    if rows.is_empty() {
        return;
    }
    let owners = groups.iter().flat_map(|(id, it)| it.policies.keys().map(|policy| (*policy, *id)));
    let owners: HashMap<_, _> = owners.collect();
    for known_alarms::Stored { policy, fingerprint, alarm } in rows {
        if let Some(stored) = owners.get(&policy).and_then(|group| groups.get_mut(group)) {
            stored.alarms.insert((policy, fingerprint), alarm);
        }
    }
}

async fn load_schedules(
    db: &mut Session,
    groups: &mut Groups,
    is_wanted: fn(&StoredGroup) -> bool,
) -> Result<()> {
    let wanted: Vec<_> = groups.values().filter(|it| is_wanted(it)).map(|it| it.group.id).collect();
    for (group, schedule) in schedules::of_groups(db, &wanted).await? {
        if let Some(stored) = groups.get_mut(&group) {
            stored.schedules.push(schedule);
        }
    }
    Ok(())
}

/// The ids of the new history entries of each group that was saved.
pub type Saved = BTreeMap<GroupId, Vec<ActivityId>>;

/// Saves groups that the transaction has locked, and gives each a new version. So whoever changes
/// anything that a decision reads must save its group, and no earlier snapshot is then acted on.
pub async fn save(db: &mut Session, changes: &[Changes<'_>]) -> Result<()> {
    save_decisions(db, changes, &[], None).await.map(drop)
}

/// As [`save`], and notes what webhooks received. With `if_unchanged` it needs no lock and no
/// transaction, and leaves out each group that is locked, or no longer at its version.
pub async fn save_decisions(
    db: &mut Session,
    changes: &[Changes<'_>],
    touches: &[(GroupId, &WebhookDelivery)],
    if_unchanged: Option<&[GroupVersion]>,
) -> Result<Saved> {
    if changes.is_empty() {
        return Ok(Saved::new());
    }
    let mut writes = if_unchanged.map(Writes::if_unchanged).unwrap_or_default();
    groups::update(&mut writes, &gather(changes, |it| [it]));
    policies::update(&mut writes, &gather(changes, |it| it.policies.iter().copied()));
    policy_states::save(&mut writes, &gather(changes, |it| it.evaluated.iter().copied()));
    schedules::update_progress(&mut writes, &gather(changes, |it| it.schedules.iter().copied()));
    known_alarms::save(&mut writes, &gather(changes, |it| &it.alarms));
    receipts::insert(&mut writes, &gather(changes, |it| &it.receipts));
    leases::add_nudges(&mut writes, &gather(changes, |it| it.nudges_reconciler.then_some(())));
    webhooks::touch(&mut writes, touches);
    outbox::add(&mut writes, &db.subscriptions(), || gather(changes, Changes::events))?;
    activities::insert(&mut writes, &gather(changes, |it| it.entries));
    let written = writes.run(db).await?;

    let saved = || changes.iter().filter(|it| !written.conflicts.contains(&it.group.id));
    let ids = activities::ids(&written, &gather(saved(), |it| it.entries));
    let mut ids = ids.map_err(Error::after_commit)?.into_iter();
    Ok(saved().map(|it| (it.group.id, ids.by_ref().take(it.entries.len()).collect())).collect())
}

/// The rows that each group has of one kind, each with its group.
fn gather<'a, 'b: 'a, I: IntoIterator>(
    changes: impl IntoIterator<Item = &'a Changes<'b>>,
    rows: impl Fn(&'a Changes<'b>) -> I,
) -> Vec<(GroupId, I::Item)> {
    let of_group = |it: &'a Changes<'b>| rows(it).into_iter().map(|row| (it.group.id, row));
    changes.into_iter().flat_map(of_group).collect()
}
