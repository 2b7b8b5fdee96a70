//! Groups and their members.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shape,
    shape::{Visitor, schemas},
};
use crate::domain::{
    cooldown::LastChange,
    fault::Faults,
    group::GroupDraft,
    labels::Labels,
    limits::{Direction, OnLimit},
    name::Name,
    seconds::Seconds,
    size::Size,
    view::GroupView,
    warning::{self, WarningCode},
};

schemas!(GroupDraft: GroupInput, GroupPatch);

impl Shape for GroupDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional("name", &mut self.name, "Required, unless the address gives it.");
        v.required("min_size", &mut self.min_size, "The fewest members.");
        v.required("max_size", &mut self.max_size, "The most members.");
        v.optional(
            "desired_capacity",
            &mut self.desired_capacity,
            "The starting size, by default `min_size`. Only a PATCH resizes a running group.",
        );
        v.optional("cooldown", &mut self.cooldown, "How long any change holds back the next.");
        v.optional(
            "scale_out_cooldown",
            &mut self.scale_out_cooldown,
            "Replaces `cooldown` for scale-outs, and counts from the last scale-out.",
        );
        v.optional(
            "scale_in_cooldown",
            &mut self.scale_in_cooldown,
            "Replaces `cooldown` for scale-ins, and counts from the last change either way.",
        );
        v.optional(
            "on_limit",
            &mut self.on_limit,
            "What to do with a change that crosses a limit.",
        );
        v.optional(
            "paused",
            &mut self.paused,
            "The directions in which policies may not scale. A PUT that leaves it out keeps it.",
        );
        v.optional("labels", &mut self.labels, "Your own notes.");
        v.read_only(&["last_adjustment", "cooldown_until", "warnings"]);
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Group {
    pub name: Name,
    pub min_size: Size,
    pub max_size: Size,
    pub desired_capacity: Size,
    pub cooldown: Seconds,
    pub scale_out_cooldown: Option<Seconds>,
    pub scale_in_cooldown: Option<Seconds>,
    pub on_limit: OnLimit,
    pub paused: Vec<Direction>,
    pub labels: Labels,
    pub last_adjustment: Option<LastAdjustment>,
    pub cooldown_until: CooldownUntil,
    pub warnings: Vec<Warning>,
}

/// When the group's cooldown ends in each direction. Null when none is running.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CooldownUntil {
    pub scale_out: Option<DateTime<Utc>>,
    pub scale_in: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LastAdjustment {
    pub at: DateTime<Utc>,
    #[schema(examples("ChangeInCapacity : 1"))]
    pub cause: String,
}

/// Something that is allowed, but probably not meant.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub name: String,
    pub state: String,
    pub address: Option<String>,
}

impl From<GroupView> for Group {
    fn from(GroupView { group, now, warnings }: GroupView) -> Self {
        let until = |direction| group.cooling(direction, now).map(|cooling| cooling.until);
        let cooldown_until =
            CooldownUntil { scale_out: until(Direction::Out), scale_in: until(Direction::In) };
        let (spec, state) = (group.spec, group.state);
        Self {
            name: group.name,
            min_size: spec.limits.min(),
            max_size: spec.limits.max(),
            desired_capacity: state.desired,
            cooldown: spec.cooldowns.shared,
            scale_out_cooldown: spec.cooldowns.scale_out,
            scale_in_cooldown: spec.cooldowns.scale_in,
            on_limit: spec.on_limit,
            paused: spec.paused.into_iter().collect(),
            labels: spec.labels,
            last_adjustment: state.last_change.map(Into::into),
            cooldown_until,
            warnings: warnings.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<LastChange> for LastAdjustment {
    fn from(change: LastChange) -> Self {
        Self { at: change.stamp.at, cause: change.cause }
    }
}

impl From<warning::Warning> for Warning {
    fn from(warning: warning::Warning) -> Self {
        Self { code: warning.code, message: warning.message }
    }
}

impl From<String> for Member {
    fn from(name: String) -> Self {
        Self { name, state: "ready".to_owned(), address: None }
    }
}
