//! A set of like members whose number is scaled.

mod draft;

use std::collections::BTreeSet;

pub use self::draft::{CheckedGroup, GroupDraft};
use super::{
    Time,
    cooldown::{Cooldowns, Cooling, LastChange, Stamp},
    id::{GroupId, PolicyId, Version},
    labels::Labels,
    limits::{Direction, Limits, OnLimit},
    name::Name,
    size::Size,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub id: GroupId,
    pub name: Name,
    /// Counts edits of the definition.
    pub revision: i64,
    pub spec: GroupSpec,
    pub state: GroupState,
}

/// What the operator defines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroupSpec {
    pub limits: Limits,
    pub on_limit: OnLimit,
    pub cooldowns: Cooldowns,
    pub paused: BTreeSet<Direction>,
    pub labels: Labels,
}

/// What decisions change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GroupState {
    pub desired: Size,
    /// Counts changes of `desired`.
    pub changes: i64,
    pub last_change: Option<LastChange>,
    pub last_scale_out: Option<Stamp>,
    /// Set while the last change is a policy's scale-out.
    pub run: Option<Run>,
    /// When there will next be something to decide without anybody asking.
    pub due_at: Option<Time>,
}

/// Scale-outs in a row by one policy, all but the first of them top-ups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub policy: PolicyId,
    /// The size before the first.
    pub from: Size,
}

impl Group {
    pub fn version(&self) -> Version {
        Version { id: self.id.0, revision: self.revision }
    }

    /// The cooldown that holds back a change in `direction`, if one does.
    pub fn cooling(&self, direction: Direction, now: Time) -> Option<Cooling> {
        let Cooldowns { shared, scale_out, scale_in } = self.spec.cooldowns;
        let last_change = self.state.last_change.as_ref().map(|change| change.stamp);
        let (since, length) = match (direction, scale_out) {
            // A recent scale-in must not hold back a spike.
            (Direction::Out, Some(length)) => (self.state.last_scale_out, length),
            (Direction::Out, None) => (last_change, shared),
            (Direction::In, _) => (last_change, scale_in.unwrap_or(shared)),
        };
        Cooling::after(since, length, now)
    }

    pub fn member_name(&self, number: u32) -> String {
        format!("{}-{number}", self.name)
    }
}
