//! Groups and alarms, defined together in one file.

mod draft;

pub use self::draft::{ManifestDraft, ManifestGroupDraft};
use super::{
    alarm::CheckedAlarm,
    fault::Faults,
    group::{CheckedGroup, GroupDraft, GroupSpec},
    name::Name,
    policy::CheckedPolicy,
    schedule::CheckedSchedule,
};

/// Its names are distinct, and every action of its alarms names one of its policies. Lists are in
/// the order written.
#[derive(Debug, Clone, PartialEq)]
pub struct Manifest {
    pub owner: Option<Name>,
    pub groups: Vec<ManifestGroup>,
    pub alarms: Vec<CheckedAlarm>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ManifestGroup {
    /// As it would be created.
    pub group: CheckedGroup,
    pub policies: Vec<CheckedPolicy>,
    pub schedules: Vec<CheckedSchedule>,
    written: GroupDraft,
}

impl ManifestGroup {
    /// The group as it would replace one that is running, which keeps its size and its pause.
    pub fn replacing(&self, stored: &GroupSpec) -> Result<CheckedGroup, Faults> {
        self.written.clone().replace(&self.group.name, stored)
    }
}
