//! The stored resources, and their owners.

use std::collections::{BTreeMap, BTreeSet};

use super::{Address, Part};
use crate::domain::{
    alerting::alarm::Alarm, group::Phase, scaling::loaded_group::LoadedGroup, value::name::Name,
};

/// Some groups with all their parts, and some alarms.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inventory {
    /// The owner is `None` if no manifest with an owner has applied it.
    pub(super) owners: BTreeMap<Address, Option<Name>>,
    /// The groups that are being deleted.
    pub(super) going: BTreeSet<Name>,
}

impl Inventory {
    pub fn new<'a>(
        loaded_groups: impl IntoIterator<Item = &'a LoadedGroup>,
        alarms: impl IntoIterator<Item = &'a Alarm>,
        owners: &BTreeMap<Address, Name>,
    ) -> Self {
        let mut all: Vec<_> =
            alarms.into_iter().map(|it| Address::Alarm(it.name.clone())).collect();
        let mut going = BTreeSet::new();
        for loaded in loaded_groups {
            let group = loaded.group();
            let policies = loaded.policies().map(|it| Part::Policy(it.name.clone()));
            let schedules = loaded.schedules().map(|it| Part::Schedule(it.name.clone()));
            let parts = policies.chain(schedules).chain([Part::Itself]);
            all.extend(parts.map(|part| Address::Group(group.name.clone(), part)));
            going.extend((group.status.phase == Phase::Deleting).then(|| group.name.clone()));
        }
        let owned = |address: Address| {
            let owner = owners.get(&address).cloned();
            (address, owner)
        };
        Self { owners: all.into_iter().map(owned).collect(), going }
    }
}
