//! Groups and alarms, defined together in one file.
//!
//! This module checks and reviews a manifest, and works out what its owner owns. `edit` applies it.

mod address;
mod apply;
mod draft;
mod inventory;
mod review;

pub use self::{
    address::{Address, Kind, Part},
    apply::{Apply, ApplyDraft},
    draft::{MOST_ALARMS, MOST_GROUPS, ManifestDraft, ManifestGroupDraft},
    inventory::Inventory,
    review::Review,
};
use super::{
    alerting::alarm::CheckedAlarm, group::CheckedGroup, policy::CheckedPolicy,
    schedule::CheckedSchedule, value::name::Name,
};

/// Its names are distinct, and every action of its alarms names one of its policies. Lists are in
/// the order written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    pub owner: Option<Name>,
    pub groups: Vec<ManifestGroup>,
    pub alarms: Vec<CheckedAlarm>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ManifestGroup {
    /// As it would be created.
    pub group: CheckedGroup,
    pub policies: Vec<CheckedPolicy>,
    pub schedules: Vec<CheckedSchedule>,
}

impl Manifest {
    /// Everything that it defines.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        let alarms = self.alarms.iter().map(|alarm| Address::Alarm(alarm.name.clone()));
        self.groups.iter().flat_map(ManifestGroup::addresses).chain(alarms)
    }
}

impl ManifestGroup {
    fn addresses(&self) -> impl Iterator<Item = Address> {
        let policies = self.policies.iter().map(|policy| Part::Policy(policy.name.clone()));
        let schedules = self.schedules.iter().map(|schedule| Part::Schedule(schedule.name.clone()));
        let parts = [Part::Itself].into_iter().chain(policies).chain(schedules);
        parts.map(|part| Address::Group(self.group.name.clone(), part))
    }
}
