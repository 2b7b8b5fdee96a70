//! What is stored at one moment, and how that differs from another.

use std::collections::{BTreeMap, BTreeSet};

use super::{Address, Part};
use crate::domain::{
    alarm::Alarm, group::Group, ledger::Ledger, name::Name, policy::Policy, schedule::Schedule,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    Group(Box<Group>),
    Policy(Box<Policy>),
    Schedule(Box<Schedule>),
    Alarm(Box<Alarm>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owned {
    pub resource: Resource,
    /// `None` if no manifest with an owner has applied it.
    pub owner: Option<Name>,
}

/// Some groups with all their parts, and some alarms.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inventory(pub(super) BTreeMap<Address, Owned>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Create(Owned),
    Update { from: Owned, to: Owned },
    Delete,
}

impl Inventory {
    pub fn new<'a>(
        ledgers: impl IntoIterator<Item = &'a Ledger>,
        alarms: impl IntoIterator<Item = &'a Alarm>,
        owners: &BTreeMap<Address, Name>,
    ) -> Self {
        let mut all = BTreeMap::new();
        let mut add = |address: Address, resource| {
            let owner = owners.get(&address).cloned();
            all.insert(address, Owned { resource, owner });
        };
        for ledger in ledgers {
            let at = |part| Address::Group(ledger.group().name.clone(), part);
            add(at(Part::Itself), Resource::Group(ledger.group().clone().into()));
            for policy in ledger.policies().cloned() {
                add(at(Part::Policy(policy.name.clone())), Resource::Policy(policy.into()));
            }
            for schedule in ledger.schedules().cloned() {
                add(at(Part::Schedule(schedule.name.clone())), Resource::Schedule(schedule.into()));
            }
        }
        for alarm in alarms {
            add(Address::Alarm(alarm.name.clone()), Resource::Alarm(alarm.clone().into()));
        }
        Self(all)
    }

    /// How the definitions and their owners differ in `later`.
    pub fn changes_to(mut self, mut later: Self) -> BTreeMap<Address, Change> {
        let addresses: BTreeSet<_> = self.0.keys().chain(later.0.keys()).cloned().collect();
        let compare = |address| {
            let change = match (self.0.remove(&address), later.0.remove(&address)) {
                (Some(from), Some(to)) if from.is_defined_as(&to) => return None,
                (Some(from), Some(to)) => Change::Update { from, to },
                (None, Some(created)) => Change::Create(created),
                (_, None) => Change::Delete,
            };
            Some((address, change))
        };
        addresses.into_iter().filter_map(compare).collect()
    }
}

impl Owned {
    /// Sizes, cooldowns and states are no part of a definition.
    fn is_defined_as(&self, other: &Self) -> bool {
        let same = match (&self.resource, &other.resource) {
            (Resource::Group(a), Resource::Group(b)) => a.spec == b.spec,
            (Resource::Policy(a), Resource::Policy(b)) => a.spec == b.spec,
            (Resource::Schedule(a), Resource::Schedule(b)) => a.spec == b.spec,
            (Resource::Alarm(a), Resource::Alarm(b)) => a.spec == b.spec,
            _ => false,
        };
        same && self.owner == other.owner
    }
}
