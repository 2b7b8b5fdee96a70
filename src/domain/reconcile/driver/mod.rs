//! What the rules know of drivers, which turn a group's size into real things.

mod catalogue;
pub mod launch;

pub use self::{
    catalogue::{Backend, Catalogue, DriverEntry, GroupPatterns, LoadBalancerEntry},
    launch::Launch,
};
use crate::domain::value::keyword::keywords;

keywords! {
    /// Who chooses which members exist.
    pub enum Mode {
        /// We do: each is created and deleted by name.
        Members = "members",
        /// The backend does: it is told only how many.
        Count = "count",
    }
}

keywords! {
    /// How a member is doing, by its backend's account.
    pub enum ObservedState {
        Starting = "starting",
        Ready = "ready",
        Failed = "failed",
        /// It has done its work and exited, which is no failure.
        Finished = "finished",
    }
}

/// A member as a driver in [`Mode::Members`] sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObservedMember {
    pub name: String,
    pub state: ObservedState,
    /// Where a load balancer can reach it.
    pub address: Option<String>,
    /// Why it has failed, in the backend's words. It is gone by the time anybody looks.
    pub detail: Option<String>,
}

/// A service as a driver in [`Mode::Count`] sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObservedCount {
    /// How many members the backend has been told to run.
    pub count: u32,
    /// How many can take work. During a scale-in or a rollout it may exceed `count`.
    pub ready: u32,
    /// Why a new count would disturb the platform's own rollout, and what ends that.
    pub hold: Option<String>,
}
