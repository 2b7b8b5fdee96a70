//! Documents that a front end keeps beside a resource. The rules never read them.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Time,
    id::{AlarmId, GroupId, PolicyId},
    ledger::StoredGroup,
};

/// The resource that an annex belongs to, and is deleted with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    Group(GroupId),
    Policy(PolicyId),
    Schedule(i64),
    Alarm(AlarmId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Annex {
    pub document: Value,
    pub created_at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Annexes(pub BTreeMap<Anchor, Annex>);

impl Anchor {
    /// Those of a group, its policies and its schedules.
    pub fn all_of(stored: &StoredGroup) -> impl Iterator<Item = Self> {
        let policies = stored.policies.keys().map(|id| Self::Policy(*id));
        let schedules = stored.schedules.iter().map(|it| Self::Schedule(it.version.id));
        policies.chain(schedules).chain([Self::Group(stored.group.id)])
    }
}

impl Annex {
    /// One that makes no sense reads as empty, so that it cannot hide its resource.
    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.document).unwrap_or_default()
    }
}

impl Annexes {
    pub fn read<T: DeserializeOwned + Default>(&self, anchor: Anchor) -> T {
        self.0.get(&anchor).map(Annex::read).unwrap_or_default()
    }

    pub fn created_at(&self, anchor: Anchor) -> Option<Time> {
        self.0.get(&anchor).map(|annex| annex.created_at)
    }
}
