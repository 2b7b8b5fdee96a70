//! The rows that a group's decisions add to the history.

use super::LoadedGroup;
use crate::domain::{
    scaling::{
        activity::{Actor, NewActivity},
        decision::{Decision, Reason, Subject},
    },
    value::{id::PolicyId, size::Size},
};

/// A decision, and which of the group's new entries holds it. A dry run is in none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recorded {
    pub decision: Decision,
    pub entry: Option<usize>,
}

impl LoadedGroup {
    pub fn entries(&self) -> &[NewActivity] {
        &self.entries
    }

    pub(super) fn record(&mut self, decision: Decision, actor: Actor) -> Recorded {
        let entry =
            self.add_entry(NewActivity::new(decision.clone(), actor, self.group.state.changes));
        Recorded { decision, entry: Some(entry) }
    }

    /// Adds an entry, or folds it into one that is like it, and gives its index.
    pub(super) fn add_entry(&mut self, new: NewActivity) -> usize {
        let newest_first = self.entries.iter_mut().enumerate().rev();
        let mut since_last_change = newest_first.take_while(|(_, old)| old.changes == new.changes);
        if let Some((index, old)) = since_last_change.find(|(_, old)| old.is_like(&new)) {
            old.absorb(new);
            return index;
        }
        self.entries.push(new);
        self.entries.len() - 1
    }

    /// A decision that leaves the size as it is.
    pub(super) fn unchanged(
        &self,
        policy: Option<PolicyId>,
        reason: Reason,
        message: String,
    ) -> Decision {
        let policy = policy.and_then(|id| self.policies.get(&id)).map(|policy| policy.name.clone());
        let subject = self.subject(self.group.state.desired);
        Decision { policy, ..Decision::new(reason, message, Some(subject), self.now) }
    }

    pub(super) fn subject(&self, to: Size) -> Subject {
        Subject { group: self.group.name.clone(), from: self.group.state.desired, to }
    }
}
