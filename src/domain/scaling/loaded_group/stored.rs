//! A group as the store reads it.

use std::collections::BTreeMap;

use crate::domain::{
    Time,
    alerting::{
        known_alarm::KnownAlarms,
        notification::{DeliveryKey, Fingerprint, Timing},
    },
    group::Group,
    policy::Policy,
    scaling::request::{Request, RequestKind},
    schedule::Schedule,
    value::id::PolicyId,
};

/// A delivery key is scoped to one policy, or with `None` to the group's manual adjustments.
pub type ScopedKey = (Option<PolicyId>, DeliveryKey);

/// What the first delivery with a key did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt {
    pub at: Time,
    pub summary: String,
}

/// A group's rows as they were read, before anything is decided.
#[derive(Debug, Clone)]
pub struct StoredGroup {
    pub group: Group,
    pub policies: BTreeMap<PolicyId, Policy>,
    /// Every held alarm, and those that the requests at hand mention.
    pub alarms: KnownAlarms,
    /// The receipts for the keys of the requests at hand.
    pub receipts: BTreeMap<ScopedKey, Receipt>,
    /// All of its schedules, or none if the work at hand cannot need them.
    pub schedules: Vec<Schedule>,
    /// The database's time when it was read.
    pub now: Time,
}

impl StoredGroup {
    pub fn new(group: Group, policies: impl IntoIterator<Item = Policy>, now: Time) -> Self {
        let policies = policies.into_iter().map(|policy| (policy.id, policy)).collect();
        let (alarms, receipts, schedules) = Default::default();
        Self { group, policies, alarms, receipts, schedules, now }
    }

    /// The alarms that must be read before `request` is decided, besides the held ones.
    pub fn mentioned<'r>(
        &self,
        request: &'r Request,
    ) -> impl Iterator<Item = (PolicyId, &'r Fingerprint)> {
        request.alerts().iter().filter_map(|alert| {
            let policy = if let RequestKind::Notify { policy, .. } = request.kind {
                self.policies.get(&policy)?
            } else {
                let name = alert.route.policy.as_deref()?;
                self.policies.values().find(|policy| policy.name.as_str() == name)?
            };
            // An alert without times is stored only if it is held.
            let is_stored = alert.timing != Timing::Unknown || policy.spec.sustain.is_some();
            is_stored.then_some((policy.id, &alert.fingerprint))
        })
    }

    /// Whether its schedules must be read before anything is decided. Until one next runs or
    /// closes, the group's overlay is enough.
    pub fn schedules_are_due(&self) -> bool {
        let now = self.group.no_earlier_than_last_change(self.now);
        self.group.state.overlay.next_edge.is_some_and(|edge| edge <= now)
    }
}
