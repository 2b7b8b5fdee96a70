//! Rollouts, and the launches that members run.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shape,
    shape::{Visitor, nested},
};
use crate::domain::{
    group::Group,
    input::fault::Faults,
    reconcile::driver::Launch,
    rollout::{self, Allowance, OnFailure, RolloutDraft, RolloutSettings, RolloutState},
    value::{extensible::Extensible, name::Name, seconds::Seconds, size::Size},
};

nested!(RolloutDraft);

impl Shape for RolloutDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional(
            "max_surge",
            &mut self.max_surge,
            "How many members may exist beyond the group's size. \"25%\" by default.",
        );
        v.optional(
            "max_unavailable",
            &mut self.max_unavailable,
            "How many fewer than the group's size may be ready. 0 by default.",
        );
        v.optional(
            "canary",
            &mut self.canary,
            "How many new members must last the bake before any old one goes. 1 by default.",
        );
        v.optional(
            "bake",
            &mut self.bake,
            "How long the canaries are watched, and at the end all members. 5 minutes by default.",
        );
        v.optional("alarms", &mut self.alarms, "Alarms that fail the rollout if they fire.");
        v.optional("on_failure", &mut self.on_failure, "What a failed rollout does.");
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Rollout {
    pub max_surge: Allowance,
    pub max_unavailable: Allowance,
    pub canary: Allowance,
    pub bake: Seconds,
    pub alarms: Vec<Name>,
    pub on_failure: OnFailure,
}

/// A group's latest rollout.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RolloutStatus {
    /// Later releases may add states.
    #[schema(value_type = RolloutState)]
    pub state: Extensible<RolloutState>,
    /// How many members are ready and run the new launch.
    pub updated: u32,
    /// The group's size.
    pub total: Size,
    /// What it is doing, or waiting for.
    pub message: String,
    /// The version that it rolls out.
    pub version: i32,
    /// The version that a rollback goes back to.
    pub good_version: i32,
    pub started_at: DateTime<Utc>,
    /// When it was done, or its rollback was complete.
    pub ended_at: Option<DateTime<Utc>>,
    /// When the bake ends, at the earliest. Null unless the state is `baking`.
    pub baking_until: Option<DateTime<Utc>>,
}

/// A launch that members still run, or that a rollback would go back to.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EarlierLaunch {
    pub version: i32,
    pub members: u32,
    #[schema(value_type = Object)]
    pub launch: Launch,
}

/// A group's members that do not run its launch.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OutOfDate {
    pub group: Name,
    /// Whether a rollout replaces them.
    pub replaced: bool,
    pub count: usize,
    /// The names of the first 100.
    pub members: Vec<String>,
    pub message: String,
}

impl From<RolloutSettings> for Rollout {
    fn from(settings: RolloutSettings) -> Self {
        let RolloutSettings { max_surge, max_unavailable, canary, bake, alarms, on_failure } =
            settings;
        Self { max_surge, max_unavailable, canary, bake, alarms, on_failure }
    }
}

impl RolloutStatus {
    pub fn of(group: &Group) -> Option<Self> {
        let rollout = group.status.versions.rollout.as_deref()?;
        Some(Self {
            state: rollout.state().into(),
            updated: rollout.updated.min(group.state.desired.get()),
            total: group.state.desired,
            message: rollout.message.clone(),
            version: rollout.version.0,
            good_version: rollout.good.0,
            started_at: rollout.started_at,
            ended_at: rollout.ended_at,
            baking_until: group.baking_until(),
        })
    }
}

impl EarlierLaunch {
    pub(super) fn all_of(group: &Group) -> Vec<Self> {
        let earlier = group.status.versions.earlier().iter();
        earlier
            .map(|(version, it)| Self {
                version: version.0,
                members: it.members,
                launch: it.launch.clone(),
            })
            .collect()
    }
}

impl From<rollout::OutOfDate> for OutOfDate {
    fn from(
        rollout::OutOfDate { group, are_replaced, count, names, message }: rollout::OutOfDate,
    ) -> Self {
        Self { group, replaced: are_replaced, count, members: names, message }
    }
}
