//! Readings that a cooldown refused and that nobody will send again: a target's call for more
//! members, and a built-in alarm's firing. Each makes at most one change, when the cooldown ends.

use super::Ledger;
use crate::domain::{
    Time,
    decision::Decision,
    id::PolicyId,
    notification::Reading,
    policy::{Firer, Pending, Policy},
};

impl Ledger {
    /// Keeps the reading of a decision that a cooldown refused, if the cooldown may end by `until`.
    pub(super) fn defer(
        &mut self,
        id: PolicyId,
        decision: &Decision,
        Reading { incomplete, .. }: Reading,
        alarm: Option<Firer>,
        until: Option<Time>,
    ) {
        let Decision { value, threshold, retry_at, .. } = *decision;
        if let Some(until) = until.filter(|until| retry_at.is_some_and(|at| at < *until)) {
            let pending = Pending { value, threshold, incomplete, alarm, at: self.now, until };
            self.remember(id, |memory, _| memory.pending = Some(pending));
        }
    }

    pub(super) fn pending<'a>(&self, policy: &'a Policy) -> Option<&'a Pending> {
        policy.memory.pending.as_ref().filter(|pending| self.now < pending.until)
    }

    /// What was read at another size says nothing about this one.
    pub(super) fn outdate_readings(&mut self) {
        for policy in self.policies.values_mut() {
            if policy.memory.pending.is_some() || !policy.memory.firing.is_empty() {
                policy.memory.note_change();
                self.journal.memories.insert(policy.id);
            }
        }
    }
}
