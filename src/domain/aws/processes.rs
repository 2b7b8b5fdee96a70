//! Mapping suspended processes to a group's pause, its repair and its rollout.

use std::collections::BTreeSet;

use super::{Command, Refusal, Result, Subject, notes::GroupNotes, refreshes, subject::save};
use crate::domain::{
    edit::{Scope, Workspace, Write},
    group::{
        Group, GroupDraft, RepairDraft,
        limits::Direction::{self, In, Out},
    },
    input::{fault::excerpt, field::Field},
    reconcile::driver::{Catalogue, Mode},
    rollout::RolloutCommand,
};

pub const NAME: &str = "ScalingProcesses";
pub(super) const REFRESH: &str = "InstanceRefresh";
const REPLACE: &str = "ReplaceUnhealthy";

#[derive(Clone, Copy)]
enum Process {
    /// Starting or ending instances, whether to scale or to replace them.
    Members(Direction),
    /// Policies stop in both directions.
    Alarms,
    /// Schedules stop only if both directions are paused.
    Schedules,
    /// Replacing members that have failed.
    Repair,
    /// It cannot be suspended, but without a driver there is none.
    Balancing,
    /// An instance refresh is paused, and no other can start.
    Refresh,
    /// tidegate never does it.
    Absent,
}

const PROCESSES: [(&str, Process); 9] = [
    ("Launch", Process::Members(Out)),
    ("Terminate", Process::Members(In)),
    ("AlarmNotification", Process::Alarms),
    ("ScheduledActions", Process::Schedules),
    ("HealthCheck", Process::Repair),
    (REPLACE, Process::Repair),
    ("AddToLoadBalancer", Process::Balancing),
    ("AZRebalance", Process::Absent),
    (REFRESH, Process::Refresh),
];

impl Process {
    fn is_held(self, group: &Group) -> bool {
        let paused = |ways: &[Direction]| ways.iter().all(|way| group.spec.paused.contains(way));
        match self {
            Self::Members(direction) => paused(&[direction]),
            Self::Alarms | Self::Schedules => paused(&[Out, In]),
            Self::Repair => !(group.has_driver() && group.spec.provisioning.repair.enabled),
            Self::Balancing => !group.has_driver(),
            Self::Refresh | Self::Absent => true,
        }
    }
}

/// Suspends or resumes the named processes, or with none named all.
pub struct Change {
    pub subject: Subject,
    pub named: BTreeSet<String>,
    pub suspend: bool,
}

impl Command for Change {
    type Output = ();

    fn scope(&self) -> Scope {
        self.subject.scope()
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let all = PROCESSES.map(|(name, _)| name);
        if let Some(unknown) = self.named.iter().find(|name| !all.contains(&name.as_str())) {
            let message = format!("{} is none of {}", excerpt(unknown, 64), all.join(", "));
            return Err(Refusal::invalid(NAME, message));
        }
        let named =
            if self.named.is_empty() { &all.map(str::to_owned).into() } else { &self.named };

        let (group, mut notes) = self.subject.find(workspace.resources())?;
        let before = suspended(&group, &notes);
        notes.suspended = if self.suspend { &before | named } else { &before - named };
        let paused = Field::Given(pause_for(&notes.suspended).into_iter().collect());
        let mut draft = GroupDraft { paused, ..GroupDraft::default() };
        set_repair(&notes.suspended, workspace.catalogue(), &mut draft, Some(&group));
        if named.contains(REFRESH) && refreshes::going_on(&group).is_some() {
            if self.suspend {
                workspace.command_rollout(&group.name, RolloutCommand::Pause)?;
            } else {
                workspace.unpause_rollout(&group.name)?;
            }
        }
        let group = save(workspace, &Write::patch(&group.name), draft, &notes)?;
        // Not from the notes, which also have what a native pause implies and what 0.1 stored.
        let (stored, changed) = (&group.status.versions.suspended, &member_directions(named));
        let directions = if self.suspend { stored | changed } else { stored - changed };
        workspace.suspend(&group.name, directions)?;
        expect_held(&group, &notes.suspended)
    }
}

/// Turns repair on or off, if the draft's driver, or else that of the `stored` group, has any.
pub(super) fn set_repair(
    suspended: &BTreeSet<String>,
    catalogue: &Catalogue,
    draft: &mut GroupDraft,
    stored: Option<&Group>,
) {
    let driver = draft.provisioning.driver.given();
    let driver = driver.or_else(|| stored?.spec.provisioning.driver.as_ref());
    if driver
        .and_then(|name| catalogue.drivers.get(name))
        .is_some_and(|it| it.mode() == Mode::Members)
    {
        let enabled = Field::Given(!stops_repair(suspended));
        draft.provisioning.repair = Field::Given(RepairDraft { enabled, ..RepairDraft::default() });
    }
}

fn stops_repair(suspended: &BTreeSet<String>) -> bool {
    among(suspended).any(|(_, process)| matches!(process, Process::Repair))
}

/// Fails if the group would go on with one of the processes that are said to be suspended.
pub(super) fn expect_held(group: &Group, suspended: &BTreeSet<String>) -> Result<()> {
    let Some((name, process)) = among(suspended).find(|(_, it)| !it.is_held(group)) else {
        return Ok(());
    };
    let hint = match process {
        Process::Schedules => "alone: suspend and resume it together with AlarmNotification",
        Process::Repair => "in a group that is scaled by count: its platform replaces members",
        _ => "in a group with a driver: name the other processes that you want",
    };
    Err(Refusal::invalid(NAME, format!("{name} cannot be suspended {hint}")))
}

/// The suspended processes that the group's pause still stops, and those that a native pause
/// implies.
pub fn suspended(group: &Group, notes: &GroupNotes) -> BTreeSet<String> {
    let held = among(&notes.suspended).filter(|(_, process)| process.is_held(group));
    let mut names: BTreeSet<_> = held.map(|(name, _)| name.to_owned()).collect();
    for direction in &group.spec.paused - &pause_for(&names) {
        names.insert(if direction == Out { "Launch" } else { "Terminate" }.to_owned());
    }
    if !group.spec.provisioning.repair.enabled && !stops_repair(&names) {
        names.insert(REPLACE.to_owned());
    }
    names
}

fn among(names: &BTreeSet<String>) -> impl Iterator<Item = (&'static str, Process)> {
    PROCESSES.into_iter().filter(|(name, _)| names.contains(*name))
}

fn pause_for(names: &BTreeSet<String>) -> BTreeSet<Direction> {
    let stops_alarms = among(names).any(|(_, process)| matches!(process, Process::Alarms));
    if stops_alarms { [Out, In].into() } else { member_directions(names) }
}

/// The directions of `Launch` and `Terminate`, if they are among the names.
fn member_directions(names: &BTreeSet<String>) -> BTreeSet<Direction> {
    let direction = |(_, process)| if let Process::Members(it) = process { Some(it) } else { None };
    among(names).filter_map(direction).collect()
}
