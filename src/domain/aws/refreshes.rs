//! Instance refreshes. Each is a rollout on terms of its own.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    Command, Refusal, Result, Subject, at,
    definition::Definition,
    launch,
    meaning::{launch::follows_ec2, replacing::HealthyRange},
    metadata::MetadataKey,
    name::AwsName,
    notes::{GroupNotes, Settings},
    processes,
};
use crate::domain::{
    Time,
    edit::{LockKey, Scope, Workspace},
    group::Group,
    input::fault::Faults,
    rollout::{
        LaunchVersion, OnFailure, OnProtected, Rollout, RolloutCommand, RolloutDraft,
        RolloutSettings, Stage, Terms,
    },
    value::{keyword::keywords, seconds::Seconds},
};

const MOST_KEPT: usize = 10;

keywords! {
    pub enum Status {
        InProgress = "InProgress",
        Successful = "Successful",
        Failed = "Failed",
        Cancelled = "Cancelled",
        RollbackInProgress = "RollbackInProgress",
        RollbackSuccessful = "RollbackSuccessful",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refresh {
    /// From 1, in its group.
    pub number: u32,
    pub started_at: Time,
    /// The call's parameters.
    pub written: Settings,
    /// The version that its `DesiredConfiguration` gave the group.
    #[serde(default)]
    pub desired: Option<LaunchVersion>,
    /// How it stood when its rollout was forgotten.
    pub last: Option<Progress>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Progress {
    pub status: Status,
    pub reason: String,
    pub ended_at: Option<Time>,
    pub percent: u32,
    pub left: u32,
}

impl Refresh {
    /// `None` if an edit over the REST API has replaced its rollout, so that its end is not known.
    pub fn progress(&self, group: &Group) -> Option<Progress> {
        let live = rollout(group).filter(|(number, _)| *number == self.number);
        live.map(|(_, rollout)| Progress::of(rollout, group)).or_else(|| self.last.clone())
    }
}

impl Progress {
    fn of(rollout: &Rollout, group: &Group) -> Self {
        let status = match rollout.stage {
            Stage::Done => Status::Successful,
            Stage::RollingBack => Status::RollbackInProgress,
            Stage::RolledBack => Status::RollbackSuccessful,
            _ if rollout.failure.is_some() => Status::Failed,
            _ => Status::InProgress,
        };
        let (percent, left) = if status == Status::Successful {
            (100, 0)
        } else {
            let percent = rollout.updated.saturating_mul(100) / group.state.desired.get().max(1);
            (percent.min(100), group.status.versions.out_of_date())
        };
        Self { status, reason: rollout.message.clone(), ended_at: rollout.ended_at, percent, left }
    }
}

/// The group's rollout, if it is a refresh, with its number.
fn rollout(group: &Group) -> Option<(u32, &Rollout)> {
    let rollout = group.status.versions.rollout.as_deref()?;
    Some((rollout.terms.as_ref()?.number, rollout))
}

/// The number of the refresh that is in progress.
pub(super) fn going_on(group: &Group) -> Option<u32> {
    rollout(group).filter(|(_, it)| it.is_going_on()).map(|(number, _)| number)
}

/// The version that AWS would have saved on the group. A `DesiredConfiguration` is saved there only
/// once its refresh has succeeded.
fn saved_version(group: &Group, notes: &GroupNotes) -> Option<LaunchVersion> {
    let versions = &group.status.versions;
    let is_unproven = notes.refreshes.last().is_some_and(|last| {
        last.desired == Some(versions.written())
            && last.progress(group).is_none_or(|it| it.status != Status::Successful)
    });
    match versions.rollout.as_deref() {
        Some(unfinished) if unfinished.stage != Stage::Done => Some(unfinished.good),
        _ => Some(versions.written()).filter(|_| !is_unproven),
    }
}

/// Keeps how a refresh stood `before`, if the group has no longer its rollout `after`.
pub(super) fn note_end(notes: &mut GroupNotes, before: &Group, after: &Group, now: Time) {
    let kept = rollout(after).map(|(number, _)| number);
    let Some((number, ended)) = rollout(before).filter(|(it, _)| Some(*it) != kept) else { return };
    let mut last = Progress::of(ended, before);
    if matches!(last.status, Status::InProgress | Status::RollbackInProgress) {
        last.status = Status::Cancelled;
        last.reason = format!("it was cancelled when {}", last.reason);
    }
    last.ended_at.get_or_insert(now);
    if let Some(refresh) = notes.refreshes.iter_mut().find(|it| it.number == number) {
        refresh.last = Some(last);
    }
}

/// Saves the notes of a group whose rollout has just been changed.
fn save_notes(workspace: &mut Workspace<'_>, before: &Group, mut notes: GroupNotes) -> Result<()> {
    let resources = workspace.resources();
    note_end(&mut notes, before, resources.group(&before.name)?.group(), resources.now);
    workspace.attach(LockKey::Group(before.name.clone()), MetadataKey::Group(before.id), &notes);
    Ok(())
}

#[derive(Debug, Clone, Default)]
pub struct Preferences {
    pub min_healthy: Option<i64>,
    pub max_healthy: Option<i64>,
    pub warmup: Option<Seconds>,
    pub bake: Seconds,
    pub alarms: Vec<AwsName>,
    pub rolls_back: bool,
    pub skips_matching: bool,
    pub on_protected: OnProtected,
    pub ignores_standby: bool,
}

/// Gives the refresh's number.
pub struct Start {
    pub group: AwsName,
    /// The `DesiredConfiguration`.
    pub launch: Settings,
    pub preferences: Preferences,
    pub written: Settings,
}

impl Command for Start {
    type Output = u32;

    fn scope(&self) -> Scope {
        let alarms = self.preferences.alarms.iter().map(|it| LockKey::Alarm(it.native.clone()));
        Definition::scope(&self.group.native).reading(alarms.chain(launch::source(&self.launch)))
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<u32> {
        let (before, mut it) = Definition::find(workspace.resources(), &self.group)?;
        if going_on(&before).is_some() {
            let message = format!("{} has an instance refresh in progress; cancel it", before.name);
            return Err(Refusal::coded("InstanceRefreshInProgress", message));
        }
        let saved = saved_version(&before, &it.notes);
        it.set(&self.launch);
        let (group, mut notes) = it.save(workspace)?;
        let has_new_launch = group.status.versions.written() != before.status.versions.written();
        self.check(workspace, &group, &notes)?;
        let number = notes.refreshes.last().map_or(1, |it| it.number.saturating_add(1));
        let terms = at("Preferences", self.terms(number, &notes))?;
        let (now, mut last) = (workspace.resources().now, None);
        if group.has_driver() {
            let (all, good) = (!self.preferences.skips_matching, saved.filter(|_| has_new_launch));
            workspace.start_rollout_on(&group.name, terms, all, good)?;
        } else {
            let reason = "the group has no driver, so there was nothing to replace".to_owned();
            let status = Status::Successful;
            last = Some(Progress { status, reason, ended_at: Some(now), percent: 100, left: 0 });
        }
        let version = workspace.resources().group(&group.name)?.group().status.versions.written();
        notes.refreshes.push(Refresh {
            number,
            started_at: now,
            written: self.written.clone(),
            desired: has_new_launch.then_some(version),
            last,
        });
        notes.refreshes.drain(..notes.refreshes.len().saturating_sub(MOST_KEPT));
        save_notes(workspace, &group, notes).map(|()| number)
    }
}

impl Start {
    fn check(&self, workspace: &Workspace<'_>, group: &Group, notes: &GroupNotes) -> Result<()> {
        let (wanted, resources) = (&self.preferences, workspace.resources());
        let missing = wanted.alarms.iter().find(|it| !resources.alarms.contains_key(&it.native));
        let (parameter, hint) = if notes.suspended.contains(processes::REFRESH) {
            ("AutoScalingGroupName", "has InstanceRefresh suspended: resume that first".to_owned())
        } else if let Some(alarm) = missing {
            ("Preferences.AlarmSpecification", format!("there is no alarm {}", alarm.text))
        } else if !wanted.ignores_standby && resources.member_facts(group.id).quarantined > 0 {
            let hint = "must be Ignore while instances are in Standby: or else return them first";
            ("Preferences.StandbyInstances", hint.to_owned())
        } else if wanted.skips_matching && follows_ec2(&group.spec.provisioning.launch) {
            let hint = "cannot tell which version of EC2's template an instance has: name one";
            ("Preferences.SkipMatching", hint.to_owned())
        } else {
            return Ok(());
        };
        Err(Refusal::invalid(parameter, hint))
    }

    fn terms(&self, number: u32, notes: &GroupNotes) -> Result<Terms, Faults> {
        let wanted = &self.preferences;
        let range = HealthyRange::of_refresh(
            wanted.min_healthy,
            wanted.max_healthy,
            notes.care.maintenance,
        )?;
        let settings = RolloutSettings {
            bake: wanted.bake,
            alarms: wanted.alarms.iter().map(|it| it.native.clone()).collect(),
            on_failure: if wanted.rolls_back { OnFailure::RollBack } else { OnFailure::Pause },
            ..range.rollout()
        };
        let grace = || notes.settings.get("HealthCheckGracePeriod")?.as_str()?.parse().ok();
        Ok(Terms {
            number,
            settings: RolloutDraft::from(settings).check(None)?,
            warmup: wanted.warmup.or(notes.warmup).or_else(grace).unwrap_or_default(),
            on_protected: wanted.on_protected,
            spared: BTreeSet::new(),
        })
    }
}

/// Cancels the refresh or rolls it back, and gives its number.
pub struct Stop {
    pub subject: Subject,
    pub rolls_back: bool,
}

impl Command for Stop {
    type Output = u32;

    fn scope(&self) -> Scope {
        self.subject.scope()
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<u32> {
        let (group, notes) = self.subject.find(workspace.resources())?;
        // One that has failed still decides which launch new members get, so it counts.
        let Some((number, open)) = rollout(&group).filter(|(_, it)| it.is_under_way()) else {
            let message = format!("{} has no instance refresh in progress", group.name);
            return Err(Refusal::coded("ActiveInstanceRefreshNotFound", message));
        };
        if !self.rolls_back {
            workspace.cancel_rollout(&group.name)?;
        } else if open.good == open.version {
            let message = "no earlier launch is known to have worked; cancel it instead".to_owned();
            return Err(Refusal::coded("IrreversibleInstanceRefresh", message));
        } else {
            workspace.command_rollout(&group.name, RolloutCommand::RollBack)?;
        }
        save_notes(workspace, &group, notes).map(|()| number)
    }
}
