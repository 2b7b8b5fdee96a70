//! Settings that hold for one rollout only, as an instance refresh of the AWS API has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{LaunchVersion, RolloutSettings};
use crate::domain::value::seconds::Seconds;

/// They take the place of the group's `rollout` until that rollout has ended. This is also their
/// stored form.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// Whoever started the rollout knows it again by this.
    pub number: u32,
    pub settings: RolloutSettings,
    /// How long a new member must have been ready before an old one goes in its place.
    pub warmup: Seconds,
    pub on_protected: OnProtected,
    /// The versions that members ran when it started. A rollback leaves those members alone.
    #[serde(default)]
    pub spared: BTreeSet<LaunchVersion>,
}

/// What a rollout does about an old member that is protected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnProtected {
    #[default]
    Wait,
    Skip,
    Replace,
}

/// What an edit of a group's launch does to the members that it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NewLaunch {
    /// They are replaced if the group has a `rollout`.
    RollsOut,
    /// They are replaced only if a rollout is going on already.
    Waits,
}
