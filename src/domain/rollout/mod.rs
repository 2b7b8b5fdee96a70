//! Replacing a group's members with ones that run a newer launch.
//!
//! - Each launch that a group has had is a numbered *version*. The group's own is the *written*
//!   one, and a member that runs another is *out of date*.
//! - A *rollout* replaces those members. Until it is done, the version from before it is the
//!   *good* one, to which a *rollback* returns.
//! - The *canaries* are its first new members, and the *bake* is how long they are watched.
//! - The *surge* is how many members it may add beyond the group's size.
//!
//! For example, a group of 8 with the default settings starts 1 canary, watches it for 5 minutes,
//! replaces the 8 old members 2 at a time, and watches for 5 minutes more.
//!
//! This module has what is stored. Edits start, pause and end a rollout in
//! `scaling/loaded_group/rollouts.rs`, and rounds move it on in `reconcile/plan/members/`.

mod bake;
mod gate;
mod out_of_date;
mod settings;
mod terms;
mod versions;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::{
    bake::Bake,
    gate::{AlarmReading, Gate, Waiver},
    out_of_date::OutOfDate,
    settings::{Allowance, OnFailure, RolloutDraft, RolloutSettings},
    terms::{NewLaunch, OnProtected, Terms},
    versions::{EarlierLaunch, LaunchVersion, Versions},
};
use super::{
    Time,
    group::{Group, limits::Direction},
    input::warning::{Warning, WarningCode},
    value::{keyword::keywords, name::Name},
};

keywords! {
    /// A rollout's state as operators see it.
    pub enum RolloutState {
        Running = "running",
        Baking = "baking",
        Paused = "paused",
        Done = "done",
        RolledBack = "rolled_back",
    }
}

keywords! {
    /// What an operator can tell a rollout to do.
    pub enum RolloutCommand {
        Start = "start",
        Pause = "pause",
        Resume = "resume",
        RollBack = "roll-back",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// No new member starts until every alarm is `ok`.
    Waiting,
    Canary,
    Replacing,
    /// The bake after the last old member has gone.
    Watching,
    /// The written launch is the good one again. Going back to it needs no canary and cannot fail.
    Reverting,
    Done,
    RollingBack,
    RolledBack,
}

/// This is also its stored form.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rollout {
    /// What it rolls out, which is always the written version.
    pub version: LaunchVersion,
    pub good: LaunchVersion,
    /// The version whose rollback this rollout follows.
    pub abandoned: Option<LaunchVersion>,
    pub stage: Stage,
    pub is_paused: bool,
    /// Why it was paused or rolled back, unless an operator paused it.
    pub failure: Option<String>,
    pub bake: Bake,
    /// The alarms that are passed over until they are next `ok`.
    pub waived: BTreeMap<Name, Waiver>,
    pub started_at: Time,
    /// When it was done, or its rollback was complete.
    pub ended_at: Option<Time>,
    /// How many members are ready and run the written launch.
    pub updated: u32,
    /// What it is doing, or waiting for.
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
}

impl Rollout {
    pub fn state(&self) -> RolloutState {
        match self.stage {
            Stage::Done => RolloutState::Done,
            Stage::RollingBack | Stage::RolledBack => RolloutState::RolledBack,
            _ if self.is_paused => RolloutState::Paused,
            _ if self.bake.is_running() => RolloutState::Baking,
            _ => RolloutState::Running,
        }
    }

    pub fn is_under_way(&self) -> bool {
        !matches!(self.state(), RolloutState::Done | RolloutState::RolledBack)
    }

    /// Whether it is under way, and has not failed.
    pub fn is_going_on(&self) -> bool {
        self.is_under_way() && self.failure.is_none()
    }

    /// Whether it has failed on terms of its own. Then nobody is expected to resume it, so it holds
    /// nothing up, though it can still be rolled back.
    pub fn has_given_up(&self) -> bool {
        self.terms.is_some() && self.is_under_way() && self.failure.is_some()
    }

    /// Whether its rollback replaces a member of this version.
    pub fn undoes(&self, version: Option<LaunchVersion>) -> bool {
        let is_spared = |it| self.terms.as_ref().is_some_and(|terms| terms.spared.contains(&it));
        version.is_none_or(|it| it != self.good && (it == self.version || !is_spared(it)))
    }

    /// Its own terms, until it has ended or given up.
    pub fn terms_in_force(&self) -> Option<&Terms> {
        self.terms.as_ref().filter(|_| self.ended_at.is_none() && !self.has_given_up())
    }

    pub fn is_rolled_back(&self) -> bool {
        self.state() == RolloutState::RolledBack
    }

    /// Whether a failed member or a firing alarm would fail it.
    pub fn can_fail(&self) -> bool {
        self.is_going_on() && self.stage != Stage::Reverting
    }

    /// The version that it has rolled back, or else the one that the rollout before it had.
    pub fn failed_version(&self) -> Option<LaunchVersion> {
        self.is_rolled_back().then_some(self.version).or(self.abandoned)
    }

    pub fn enter(&mut self, stage: Stage) {
        (self.stage, self.bake, self.ended_at) = (stage, Bake::default(), None);
    }

    /// Pauses it or rolls it back, and gives a sentence for the history.
    pub fn fail(&mut self, why: String, response: OnFailure) -> String {
        let written = self.version;
        self.is_paused = response == OnFailure::Pause;
        self.message = match response {
            OnFailure::Pause => format!("version {written} is paused, as {why}"),
            OnFailure::RollBack => {
                self.enter(Stage::RollingBack);
                format!("version {written} is being rolled back to version {}, as {why}", self.good)
            }
        };
        self.failure = Some(why);
        self.message.clone()
    }
}

impl Group {
    /// The settings by which its members are replaced now, unless those are the defaults.
    pub fn rollout_settings(&self) -> Option<&RolloutSettings> {
        let terms = self.status.versions.rollout.as_deref().and_then(Rollout::terms_in_force);
        terms.map(|terms| &terms.settings).or(self.spec.provisioning.rollout.as_ref())
    }

    /// Whether the AWS API's `Launch` is suspended, for `Out`, or its `Terminate`, for `In`. Ending
    /// the pause ends that too.
    pub fn is_suspended(&self, direction: Direction) -> bool {
        self.spec.paused.contains(&direction) && self.status.versions.suspended.contains(&direction)
    }

    /// Whether either is suspended. Replacing a member takes both a start and a delete.
    pub fn holds_replacements(&self) -> bool {
        self.is_suspended(Direction::Out) || self.is_suspended(Direction::In)
    }

    /// The alarms that a round of the reconciler must read.
    pub fn watched_alarms(&self) -> &[Name] {
        let can_fail = self.status.versions.rollout.as_ref().is_some_and(|it| it.can_fail());
        let settings = self.rollout_settings().filter(|_| can_fail);
        settings.map_or(&[], |settings| &settings.alarms)
    }

    /// When its rollout's bake ends, if that is running and is not interrupted.
    pub fn baking_until(&self) -> Option<Time> {
        let rollout = self.status.versions.rollout.as_ref().filter(|it| !it.is_paused)?;
        rollout.bake.ends_at(self.rollout_settings().cloned().unwrap_or_default().bake)
    }

    pub fn rollback_warning(&self) -> Option<Warning> {
        let versions = &self.status.versions;
        let rollout = versions.rollout.as_ref().filter(|it| it.is_rolled_back())?;
        let message = format!(
            "its launch, version {}, was rolled back, so members start from version {}: change \
             the launch, or retry with `tidegate rollout start {}`",
            versions.written(),
            rollout.good,
            self.name
        );
        Some(Warning { code: WarningCode::RolledBack, message })
    }
}
