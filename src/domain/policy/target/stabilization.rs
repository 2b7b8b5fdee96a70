//! Why a target policy keeps more members than its value calls for.

use std::fmt;

use super::Recommendation;
use crate::domain::{
    Time,
    value::{name::Name, portion::Portion, seconds::Seconds, size::Size, words},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stabilization {
    pub wanted: Size,
    pub floor: Floor,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Floor {
    ScaleInDisabled,
    Unsettled,
    Recommended {
        recommendation: Recommendation,
        after: Seconds,
        now: Time,
    },
    /// The `max_scale_in` of this policy or another.
    Step {
        of: Name,
        most: Portion,
    },
    /// Another target policy needs this size.
    Needed {
        by: Name,
        size: Size,
    },
    NoData {
        of: Name,
    },
}

impl Stabilization {
    /// How its clause begins. `tidegate why` finds the clause in a message by these words.
    pub const OPENING: &str = "the value calls for";
}

/// A clause to end a decision's message with.
impl fmt::Display for Stabilization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; {} {}, but {}", Self::OPENING, self.wanted, self.floor)
    }
}

impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScaleInDisabled => f.write_str("its disable_scale_in is set"),
            Self::Unsettled => f.write_str("members were still starting or stopping"),
            Self::Recommended { recommendation: Recommendation { size, at }, after, now } => {
                let left = Seconds::until(*now, *at + *after);
                write!(
                    f,
                    "a size of {size} was wanted within its scale_in_after of {after}, of which {left} {} left",
                    words::is_or_are(left)
                )
            }
            Self::Step { of, most } => write!(f, "policy {of} has a max_scale_in of {most}"),
            Self::Needed { by, size } => write!(f, "policy {by} wants {size}"),
            Self::NoData { of } => write!(f, "policy {of} has no data"),
        }
    }
}
