//! Why a target policy keeps more members than its value calls for.

use std::fmt;

use super::Wish;
use crate::domain::{Time, name::Name, seconds::Seconds, size::Size};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reserve {
    pub wanted: Size,
    pub floor: Floor,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Floor {
    ScaleInDisabled,
    Unsettled,
    Wished {
        wish: Wish,
        after: Seconds,
        now: Time,
    },
    /// By another target policy.
    Needed {
        by: Name,
        size: Size,
    },
    NoData {
        of: Name,
    },
}

/// A clause to end a decision's message with.
impl fmt::Display for Reserve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; the value calls for {}, but ", self.wanted)?;
        match &self.floor {
            Floor::ScaleInDisabled => f.write_str("its disable_scale_in is set"),
            Floor::Unsettled => f.write_str("members were still starting or stopping"),
            Floor::Wished { wish: Wish { size, at }, after, now } => {
                let left = Seconds::until(*now, *at + *after);
                write!(
                    f,
                    "a size of {size} was wanted within its scale_in_after of {after}, of which {left} are left"
                )
            }
            Floor::Needed { by, size } => write!(f, "policy {by} wants {size}"),
            Floor::NoData { of } => write!(f, "policy {of} has no data"),
        }
    }
}
