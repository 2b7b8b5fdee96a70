//! The launches that a group has had, as far as its members or a rollback still need them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Serialize};

use super::{Rollout, RolloutState, Stage};
use crate::domain::{Time, group::limits::Direction, reconcile::driver::Launch};

/// Every decision reads these with the group's row, so there must be few.
const MOST_EARLIER: usize = 10;

/// The number of one of a group's launches. The first is 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaunchVersion(pub i32);

impl Default for LaunchVersion {
    fn default() -> Self {
        Self(1)
    }
}

impl fmt::Display for LaunchVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// This is also its stored form.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Versions {
    written: LaunchVersion,
    highest: LaunchVersion,
    earlier: BTreeMap<LaunchVersion, EarlierLaunch>,
    /// How many members run a launch that is not known, or is no longer kept.
    unknown: u32,
    /// The latest rollout.
    pub rollout: Option<Box<Rollout>>,
    /// When a member will next reach the group's `max_member_age`.
    pub next_expiry: Option<Time>,
    /// A pause in one of these directions also keeps members from being replaced.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub suspended: BTreeSet<Direction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierLaunch {
    pub launch: Launch,
    /// How many members run it and are not leaving.
    pub members: u32,
}

impl Versions {
    /// The version of the group's own launch.
    pub fn written(&self) -> LaunchVersion {
        self.written
    }

    pub fn earlier(&self) -> &BTreeMap<LaunchVersion, EarlierLaunch> {
        &self.earlier
    }

    /// How many members run another launch than the written one, and are not leaving.
    pub fn out_of_date(&self) -> u32 {
        self.earlier.values().fold(self.unknown, |sum, it| sum.saturating_add(it.members))
    }

    pub fn rollout_state(&self) -> Option<RolloutState> {
        self.rollout.as_ref().map(|rollout| rollout.state())
    }

    /// The version of a member that turns up unasked, which is known only if there has been no other.
    pub fn presumed(&self) -> Option<LaunchVersion> {
        Some(self.written).filter(|_| self.highest == LaunchVersion::default())
    }

    /// Makes `launch` the written one, after `old` in a group of `total` members. A launch that is
    /// still kept gets its number back, so that its members are up to date again.
    pub fn write(&mut self, old: &Launch, launch: &Launch, total: u32) {
        let kept = self.earlier.iter().rfind(|(_, it)| it.launch == *launch && old != launch);
        let kept = kept.map(|(version, _)| *version);
        let members = total.saturating_sub(self.out_of_date());
        self.earlier.insert(self.written, EarlierLaunch { launch: old.clone(), members });
        self.written = kept.unwrap_or(LaunchVersion(self.highest.0.saturating_add(1)));
        self.highest = self.highest.max(self.written);
        self.earlier.remove(&self.written);

        // The versions that a rollout could go back to are the last to be forgotten.
        let needed = [self.good(), self.most_run()];
        let spare = self.earlier.keys().copied().find(|it| !needed.contains(&Some(*it)));
        let spare = spare.filter(|_| self.earlier.len() > MOST_EARLIER);
        if let Some(forgotten) = spare.and_then(|version| self.earlier.remove(&version)) {
            self.unknown = self.unknown.saturating_add(forgotten.members);
        }
    }

    /// The version that the latest rollout would go back to.
    pub fn good(&self) -> Option<LaunchVersion> {
        self.rollout.as_ref().map(|rollout| rollout.good)
    }

    /// The earlier version with the most members. Of equals it is the newest.
    pub fn most_run(&self) -> Option<LaunchVersion> {
        self.earlier.iter().max_by_key(|(_, it)| it.members).map(|(version, _)| *version)
    }

    /// Counts the members, each given by its version and by whether it stays, and forgets the
    /// launches that nothing needs.
    pub fn count(&mut self, members: impl Iterator<Item = (Option<LaunchVersion>, bool)>) {
        let mut counts = BTreeMap::<_, u32>::new();
        for (version, stays) in members.filter(|(version, _)| *version != Some(self.written)) {
            *counts.entry(version).or_default() += u32::from(stays);
        }
        let good = self.good();
        self.earlier.retain(|version, earlier| {
            let count = counts.remove(&Some(*version));
            earlier.members = count.unwrap_or(0);
            count.is_some() || good == Some(*version)
        });
        self.unknown = counts.values().sum();
    }

    /// Whether the reconciler has something new to act on, compared with `before`.
    pub fn needs_round(&self, before: &Self, now: Time) -> bool {
        fn orders(versions: &Versions) -> Option<(Stage, Time, bool, usize)> {
            let it = versions.rollout.as_ref()?;
            Some((it.stage, it.started_at, it.is_paused, it.waived.len()))
        }
        orders(self) != orders(before)
            || self.suspended != before.suspended
            || before.next_expiry.is_some_and(|at| at <= now)
    }
}
