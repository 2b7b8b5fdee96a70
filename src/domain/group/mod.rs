//! A set of like members whose number is scaled.

pub mod cooldown;
mod draft;
mod growth;
mod hooks;
pub mod limits;
mod provisioning;
mod repair;
mod status;
mod storable;
mod trouble;

use std::collections::BTreeSet;

use self::{
    cooldown::{ActiveCooldown, Cooldowns, LastChange, Stamp},
    limits::{Direction, Limits, OnLimit},
};
pub use self::{
    draft::{CheckedGroup, GroupDraft},
    growth::Growth,
    hooks::{Hook, HookDraft, HookResult, HookSpec, Hooks, HooksDraft},
    provisioning::{Provisioning, ProvisioningDraft, ScaleInOrder, Service},
    repair::{Repair, RepairDraft},
    status::{Capacity, GroupStatus, Phase},
    trouble::{Trouble, TroubleCode},
};
use super::{
    Time,
    schedule::Overlay,
    value::{
        id::{GroupId, PolicyId, Version},
        labels::Labels,
        name::Name,
        seconds::Seconds,
        size::Size,
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub id: GroupId,
    pub name: Name,
    /// Counts edits of the definition.
    pub revision: i64,
    pub spec: GroupSpec,
    pub state: ScalingState,
    pub status: GroupStatus,
}

/// What the operator defines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroupSpec {
    pub limits: Limits,
    pub on_limit: OnLimit,
    pub cooldowns: Cooldowns,
    pub paused: BTreeSet<Direction>,
    pub labels: Labels,
    pub provisioning: Provisioning,
}

/// What decisions change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ScalingState {
    pub desired: Size,
    /// Counts changes of `desired`.
    pub changes: i64,
    pub last_change: Option<LastChange>,
    pub last_scale_out: Option<Stamp>,
    /// Set while the last change is a policy's scale-out.
    pub run: Option<ScaleOutStreak>,
    /// The oldest scale-out whose members are not all ready yet.
    pub growth: Option<Growth>,
    /// Set while more members are asked for than the maximum allows: how far the size is below
    /// that. It is 0, unless `on_limit` refuses a step that would pass the maximum.
    pub room_at_max: Option<Size>,
    pub overlay: Overlay,
    /// When there will next be something to decide without anybody asking.
    pub due_at: Option<Time>,
}

/// Scale-outs in a row by one policy, all but the first of them top-ups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ScaleOutStreak {
    pub policy: PolicyId,
    /// The size before the first.
    pub from: Size,
}

impl Group {
    pub fn version(&self) -> Version {
        Version { id: self.id.0, revision: self.revision }
    }

    pub fn has_driver(&self) -> bool {
        self.spec.provisioning.driver.is_some()
    }

    /// Whether a change of size has to settle before its cooldowns count.
    pub fn is_enforced(&self) -> bool {
        self.has_driver() && !self.spec.provisioning.hands_off
    }

    /// How many members exist and are ready. Without a driver, all that are desired.
    pub fn capacity(&self) -> Option<Capacity> {
        let nominal = Capacity { total: self.state.desired, ready: self.state.desired };
        if self.has_driver() { self.status.observed } else { Some(nominal) }
    }

    /// A clock that steps back must not reorder the group's changes.
    pub fn no_earlier_than_last_change(&self, now: Time) -> Time {
        self.state.last_change.as_ref().map_or(now, |change| change.stamp.at.max(now))
    }

    /// The group's own cooldown, if it holds back a change in `direction`.
    pub fn cooling(&self, direction: Direction, now: Time) -> Option<ActiveCooldown> {
        let cooldowns = self.spec.cooldowns;
        // A recent scale-in must not hold back a spike.
        let since = if direction == Direction::Out && cooldowns.scale_out.is_some() {
            self.state.last_scale_out
        } else {
            self.state.last_change.as_ref().map(|change| change.stamp)
        };
        self.cooling_after(since?, cooldowns.toward(direction), direction, now)
    }

    /// A cooldown of `length` after the change `since`, if it holds back one in `direction`.
    pub fn cooling_after(
        &self,
        since: Stamp,
        length: Seconds,
        direction: Direction,
        now: Time,
    ) -> Option<ActiveCooldown> {
        // A scale-out never waits for old members to go.
        let waits = !(direction == Direction::Out && since.direction == Direction::In);
        let patience = if waits { self.spec.provisioning.settle_timeout } else { Seconds::ZERO };
        let latest_start = since.at + patience;
        let until = since.settled_at.unwrap_or(now).min(latest_start) + length;
        let pending = since.settled_at.is_none() && now < latest_start;
        (!length.is_zero() && now < until).then_some(ActiveCooldown {
            since,
            length,
            until,
            pending,
        })
    }

    /// A scale-out that has not settled within `settle_timeout`.
    pub fn stalled(&self, now: Time) -> Option<Growth> {
        self.state.growth.filter(|_| self.stalled_since(now).is_some())
    }

    /// When that scale-out stalled.
    pub fn stalled_since(&self, now: Time) -> Option<Time> {
        Some(self.state.growth?.since + self.spec.provisioning.settle_timeout)
            .filter(|due| *due <= now)
    }

    pub fn member_name(&self, number: u32) -> String {
        Self::name_of_member(&self.name, number)
    }

    /// As [`Self::member_name`], where only the group's name is at hand.
    pub fn name_of_member(group: &Name, number: u32) -> String {
        format!("{group}-{number}")
    }

    /// The group whose member could have this name.
    pub fn of_member(name: &str) -> Option<Name> {
        name.rsplit_once('-')?.0.parse().ok()
    }

    /// The number in a name that [`Self::member_name`] could have given.
    pub fn member_number(&self, name: &str) -> Option<u32> {
        Self::number_of_member(&self.name, name)
    }

    /// As [`Self::member_number`], where only the group's name is at hand.
    pub fn number_of_member(group: &Name, name: &str) -> Option<u32> {
        let number = name.rsplit_once('-')?.1.parse().ok()?;
        let is_ours = i32::try_from(number).is_ok() && Self::name_of_member(group, number) == name;
        is_ours.then_some(number)
    }
}
