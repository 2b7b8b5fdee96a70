//! What there is to save, found by comparing a group with what was loaded.

use std::collections::{BTreeMap, BTreeSet};

use super::{ConditionEvent, LoadedGroup, Receipt, ScopedKey, StoredGroup};
use crate::domain::{
    Time,
    alerting::{
        known_alarm::{KnownAlarm, KnownAlarms},
        notification::Fingerprint,
    },
    event::Event,
    group::{Group, GroupStatus, Phase, ScalingState, cooldown::LastChange},
    policy::{Policy, PolicyState},
    scaling::activity::NewActivity,
    schedule::{Progress, Schedule},
    value::id::{PolicyId, Version},
};

/// All that decisions have changed in one group. Definitions are saved by the edit instead.
#[derive(Debug)]
pub struct Changes<'a> {
    pub group: &'a Group,
    pub state_changed: bool,
    pub status_changed: bool,
    /// The group is to be made due for the reconciler at once.
    pub nudges_reconciler: bool,
    /// The policies with a change that must outlast a crash.
    pub policies: Vec<&'a Policy>,
    /// The policies that read a metric, or did until now, and whose state or due time differs.
    /// One that is only here has changed just its tracking, which can be lost: see `Tracking::resume`.
    pub evaluated: Vec<&'a Policy>,
    pub schedules: Vec<&'a Schedule>,
    pub alarms: Vec<ChangedAlarm<'a>>,
    pub receipts: Vec<(&'a ScopedKey, &'a Receipt)>,
    /// New rows for the history.
    pub entries: &'a [NewActivity],
    condition_events: &'a [ConditionEvent],
}

impl Changes<'_> {
    /// Its events, in order. They are made only when asked for.
    pub fn events(&self) -> impl Iterator<Item = Event> + use<> {
        let of_entries =
            self.entries.iter().filter_map(|it| Some((it.changes, Event::of_entry(it)?)));
        let of_conditions = self.condition_events.iter().map(|it| (it.changes, it.event.clone()));
        let mut events: Vec<_> = of_entries.chain(of_conditions).collect();
        // The sort is stable, so a change of size comes before the condition that it begins or ends.
        events.sort_by_key(|(changes, _)| *changes);
        events.into_iter().map(|(_, event)| event)
    }

    pub fn is_empty(&self) -> bool {
        // No `..`, so that a new field cannot be forgotten here.
        let Self {
            group: _,
            state_changed,
            status_changed,
            nudges_reconciler,
            policies,
            evaluated,
            schedules,
            alarms,
            receipts,
            entries,
            condition_events,
        } = self;
        let rows = policies.len() + schedules.len() + alarms.len() + receipts.len() + entries.len();
        rows + evaluated.len() + condition_events.len() == 0
            && !(*state_changed || *status_changed || *nudges_reconciler)
    }
}

#[derive(Debug)]
pub struct ChangedAlarm<'a> {
    pub policy: PolicyId,
    pub fingerprint: &'a Fingerprint,
    pub alarm: &'a KnownAlarm,
    /// When its row can be deleted.
    pub expires_at: Time,
}

/// The parts of a group that deciding can change, as they were loaded.
#[derive(Debug, Clone)]
pub(super) struct Baseline {
    revision: i64,
    state: ScalingState,
    status: GroupStatus,
    policies: BTreeMap<PolicyId, PolicyBaseline>,
    schedules: BTreeMap<i64, (Version, Progress)>,
    alarms: KnownAlarms,
    receipts: BTreeSet<ScopedKey>,
}

#[derive(Debug, Clone, Default)]
struct PolicyBaseline {
    revision: i64,
    last_change: Option<LastChange>,
    state: PolicyState,
    due_at: Option<Time>,
}

impl PolicyBaseline {
    fn has_lasting_change(&self, policy: &Policy) -> bool {
        policy.last_change != self.last_change
            || match (self.due_at, policy.due_at()) {
                (Some(_), Some(_)) => policy.state.differs_beyond_tracking(&self.state),
                (None, None) => policy.state != self.state,
                _ => true,
            }
    }

    fn has_evaluation(&self, policy: &Policy) -> bool {
        let due_at = policy.due_at();
        due_at != self.due_at || (due_at.is_some() && policy.state != self.state)
    }
}

impl Baseline {
    pub fn of(
        StoredGroup { group, policies, alarms, receipts, schedules, .. }: &StoredGroup,
    ) -> Self {
        let of_policy = |policy: &Policy| PolicyBaseline {
            revision: policy.revision,
            last_change: policy.last_change.clone(),
            state: policy.state.clone(),
            due_at: policy.due_at(),
        };
        Self {
            revision: group.revision,
            state: group.state.clone(),
            status: group.status.clone(),
            policies: policies.iter().map(|(id, policy)| (*id, of_policy(policy))).collect(),
            schedules: schedules
                .iter()
                .map(|it| (it.version.id, (it.version, it.progress)))
                .collect(),
            alarms: alarms.clone(),
            receipts: receipts.keys().copied().collect(),
        }
    }

    pub fn changes_in<'a>(&self, loaded: &'a LoadedGroup) -> Changes<'a> {
        let (group, new_policy) = (&loaded.group, PolicyBaseline::default());
        let before = |policy: &Policy| self.policies.get(&policy.id).unwrap_or(&new_policy);
        // Each target must remember how many members carried its last value before a change of size.
        let is_resized = group.state.changes != self.state.changes;
        let must_last = |it: &&Policy| {
            before(it).has_lasting_change(it) || (is_resized && it.due_at().is_some())
        };
        let has_moved =
            |it: &&Schedule| self.schedules.get(&it.version.id) != Some(&(it.version, it.progress));
        let alarms = loaded.alarms.iter().filter_map(|(key @ (id, fingerprint), alarm)| {
            let policy = loaded.policies.get(id)?;
            // An alarm's expiry depends on its policy's definition, so an edit of that counts too.
            let differs = self.alarms.get(key).unwrap_or(&KnownAlarm::default()) != alarm
                || policy.revision != before(policy).revision;
            let expires_at = differs.then(|| alarm.expires_at(&policy.spec, loaded.now))?;
            Some(ChangedAlarm { policy: *id, fingerprint, alarm, expires_at })
        });
        Changes {
            group,
            state_changed: group.state != self.state,
            status_changed: group.status != self.status,
            nudges_reconciler: group.has_driver() && self.needs_nudge(group, loaded.now),
            policies: loaded.policies().filter(must_last).collect(),
            evaluated: loaded.policies().filter(|it| before(it).has_evaluation(it)).collect(),
            schedules: loaded.schedules().filter(has_moved).collect(),
            alarms: alarms.collect(),
            receipts: loaded
                .receipts
                .iter()
                .filter(|(key, _)| !self.receipts.contains(key))
                .collect(),
            entries: loaded.entries(),
            condition_events: &loaded.condition_events,
        }
    }

    /// Whether the reconciler needs a nudge. Becoming active needs none: the reconciler does that.
    fn needs_nudge(&self, Group { revision, state, status, .. }: &Group, now: Time) -> bool {
        *revision != self.revision
            || state.changes != self.state.changes
            || (status.phase != self.status.phase && status.phase != Phase::Active)
            || status.versions.needs_round(&self.status.versions, now)
    }
}
