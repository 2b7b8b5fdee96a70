//! What a ledger has to write back.

use std::collections::BTreeSet;

use super::{Ledger, Receipt, ScopedKey};
use crate::domain::{
    activity::{Actor, Entry},
    decision::Decision,
    id::PolicyId,
    known_alarm::KnownAlarm,
    notification::Fingerprint,
    policy::Policy,
};

#[derive(Debug, Clone, Default)]
pub struct Journal {
    pub(super) group: bool,
    pub(super) nudge: bool,
    pub(super) policies: BTreeSet<PolicyId>,
    pub(super) memories: BTreeSet<PolicyId>,
    pub(super) alarms: BTreeSet<(PolicyId, Fingerprint)>,
    pub(super) receipts: BTreeSet<ScopedKey>,
    entries: Vec<Entry>,
}

/// A decision, and which of the ledger's entries holds it. A dry run is in none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recorded {
    pub decision: Decision,
    pub entry: Option<usize>,
}

impl Journal {
    pub(super) fn record(&mut self, decision: Decision, actor: Actor, changes: i64) -> Recorded {
        let entry = self.push(Entry::new(decision.clone(), actor, changes));
        Recorded { decision, entry: Some(entry) }
    }

    /// Adds an entry, or folds it into one that is like it, and gives its index.
    pub(super) fn push(&mut self, new: Entry) -> usize {
        let changes = new.changes;
        let recent = self.entries.iter_mut().enumerate().rev();
        let like =
            recent.take_while(|(_, old)| old.changes == changes).find(|(_, old)| old.is_like(&new));
        if let Some((index, old)) = like {
            old.absorb(new);
            index
        } else {
            self.entries.push(new);
            self.entries.len() - 1
        }
    }
}

impl Ledger {
    /// Works out when the group is next due. Call it last: since the time is derived afresh from
    /// all that happened, no edit, release or unpause needs to remember to wake anything.
    pub fn close(&mut self) {
        self.follow_schedules();
        self.expire_holds();
        self.renew_aims();
        let due_at = self.next_due().into_iter().chain(self.group.state.overlay.next_edge).min();
        self.journal.group |= due_at != self.group.state.due_at;
        self.group.state.due_at = due_at;
    }

    pub fn state_changed(&self) -> bool {
        self.journal.group
    }

    /// Whether the reconciler has something new to look at.
    pub fn nudges_reconciler(&self) -> bool {
        self.journal.nudge && self.group.has_driver()
    }

    pub fn stamped_policies(&self) -> impl Iterator<Item = &Policy> {
        self.journal.policies.iter().filter_map(|id| self.policies.get(id))
    }

    pub fn changed_alarms(&self) -> impl Iterator<Item = (&Policy, &Fingerprint, &KnownAlarm)> {
        let found = |key: &'_ (PolicyId, Fingerprint)| {
            let ((policy, fingerprint), alarm) = self.alarms.get_key_value(key)?;
            Some((self.policies.get(policy)?, fingerprint, alarm))
        };
        self.journal.alarms.iter().filter_map(found)
    }

    pub fn new_receipts(&self) -> impl Iterator<Item = (&ScopedKey, &Receipt)> {
        self.journal.receipts.iter().filter_map(|key| self.receipts.get_key_value(key))
    }

    /// For a ledger that stays open: no later decision folds into what has been taken.
    pub fn drain_entries(&mut self) -> impl Iterator<Item = Entry> {
        self.journal.entries.drain(..)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.journal.entries
    }
}
