//! What was decided, and why.

use crate::domain::{
    Time,
    value::{id::ActivityId, keyword::keywords, name::Name, number::Number, size::Size},
};

keywords! {
    pub enum Outcome {
        /// The desired capacity changed.
        Applied = "applied",
        /// A change was asked for and not made.
        Refused = "refused",
        /// The message asked for no change, or the row is a [report](Reason::is_report).
        Ignored = "ignored",
        /// Something went wrong in making the real capacity match.
        Failed = "failed",
    }
}

keywords! {
    /// In the order in which they are checked.
    pub enum Reason {
        Duplicate = "duplicate",
        Stale = "stale",
        Resolved = "resolved",
        NoData = "no_data",
        Test = "test",
        Subscription = "subscription",
        Unreadable = "unreadable",
        Unrouted = "unrouted",
        Expired = "expired",
        Disabled = "disabled",
        Adopting = "adopting",
        Deleting = "deleting",
        NoValue = "no_value",
        NoThreshold = "no_threshold",
        NoMatchingStep = "no_matching_step",
        NoChange = "no_change",
        AtLimit = "at_limit",
        Paused = "paused",
        IncompleteData = "incomplete_data",
        MembersFailing = "members_failing",
        ScaleOutFiring = "scale_out_firing",
        NotConverged = "not_converged",
        PolicyCooldown = "policy_cooldown",
        GroupCooldown = "group_cooldown",
        Adjusted = "adjusted",
        Clamped = "clamped",
        DriverError = "driver_error",
        MemberFailed = "member_failed",
        MemberRecovered = "member_recovered",
        MemberFinished = "member_finished",
        MemberRemoved = "member_removed",
        MemberQuarantined = "member_quarantined",
        MemberReturned = "member_returned",
        MemberWaiting = "member_waiting",
        HookCompleted = "hook_completed",
        HookTimedOut = "hook_timed_out",
        MemberForced = "member_forced",
        MassFailure = "mass_failure",
        TrialReady = "trial_ready",
        MassFailureEnded = "mass_failure_ended",
        CountRestored = "count_restored",
        LoadBalancerRestored = "load_balancer_restored",
        PlatformRollout = "platform_rollout",
        RolloutStarted = "rollout_started",
        CanaryPassed = "canary_passed",
        RolloutPaused = "rollout_paused",
        RolloutResumed = "rollout_resumed",
        RolloutCancelled = "rollout_cancelled",
        RolloutDone = "rollout_done",
        RolloutFailed = "rollout_failed",
        RolledBack = "rolled_back",
        MemberExpired = "member_expired",
        MemberNote = "member_note",
    }
}

impl Reason {
    pub const OF_ROLLOUTS: [Self; 8] = [
        Self::RolloutStarted,
        Self::CanaryPassed,
        Self::RolloutPaused,
        Self::RolloutResumed,
        Self::RolloutCancelled,
        Self::RolloutDone,
        Self::RolloutFailed,
        Self::RolledBack,
    ];

    /// A report counts as `ignored`, since the API has no outcome of its own for one.
    pub fn outcome(self) -> Outcome {
        self.verdict().unwrap_or(Outcome::Ignored)
    }

    /// Whether it only tells what happened: nothing was asked for, and nothing went wrong.
    pub fn is_report(self) -> bool {
        self.verdict().is_none()
    }

    fn verdict(self) -> Option<Outcome> {
        match self {
            Self::Duplicate
            | Self::Stale
            | Self::Resolved
            | Self::NoData
            | Self::Test
            | Self::Subscription
            | Self::Unreadable
            | Self::Unrouted
            | Self::Expired => Some(Outcome::Ignored),
            Self::MemberRecovered
            | Self::MemberFinished
            | Self::MemberRemoved
            | Self::MemberQuarantined
            | Self::MemberReturned
            | Self::MemberWaiting
            | Self::HookCompleted
            | Self::RolloutStarted
            | Self::CanaryPassed
            | Self::RolloutPaused
            | Self::RolloutResumed
            | Self::RolloutCancelled
            | Self::RolloutDone
            | Self::RolledBack
            | Self::MemberExpired
            | Self::MemberNote
            | Self::TrialReady
            | Self::MassFailureEnded => None,
            Self::Disabled
            | Self::Adopting
            | Self::Deleting
            | Self::NoValue
            | Self::NoThreshold
            | Self::NoMatchingStep
            | Self::NoChange
            | Self::AtLimit
            | Self::Paused
            | Self::IncompleteData
            | Self::MembersFailing
            | Self::PlatformRollout
            | Self::ScaleOutFiring
            | Self::NotConverged
            | Self::PolicyCooldown
            | Self::GroupCooldown => Some(Outcome::Refused),
            Self::Adjusted | Self::Clamped => Some(Outcome::Applied),
            Self::DriverError
            | Self::MemberFailed
            | Self::RolloutFailed
            | Self::HookTimedOut
            | Self::MemberForced
            | Self::MassFailure
            | Self::LoadBalancerRestored
            | Self::CountRestored => Some(Outcome::Failed),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision<R = Reason> {
    pub reason: R,
    /// What happened and why, in a sentence that an operator can read without context.
    pub message: String,
    /// `None` only for an alert that names no known group.
    pub subject: Option<Subject>,
    pub policy: Option<Name>,
    /// The adjustment that was asked for, once one is known.
    pub cause: Option<String>,
    pub value: Option<Number>,
    pub threshold: Option<Number>,
    pub at: Time,
    /// When the cooldowns that refused it will have passed.
    pub retry_at: Option<Time>,
}

/// The group that a decision is about, and its desired capacity before and after.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    pub group: Name,
    pub from: Size,
    pub to: Size,
}

/// A decision that has been committed, or a dry run, which has no activity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub decision: Decision,
    pub activity: Option<ActivityId>,
}

/// Which decisions get a message. Writing one takes longer than deciding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wording {
    All,
    /// Skips the messages of policies' refusals and alarms' states, for a simulation that prints
    /// neither.
    Changes,
    /// Skips those of policies' changes too, and records no evaluation that changes nothing. It is
    /// for a simulation that is only scored.
    None,
}

impl Decision {
    /// A decision with no details yet.
    pub fn new(reason: Reason, message: String, subject: Option<Subject>, at: Time) -> Self {
        Self {
            reason,
            message,
            subject,
            policy: None,
            cause: None,
            value: None,
            threshold: None,
            at,
            retry_at: None,
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.reason.outcome()
    }
}
