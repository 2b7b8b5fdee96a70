//! Numbers of members.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number of members, from 0 to [`Size::MAX`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Size(u32);

impl Size {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(1_000_000);

    pub fn get(self) -> u32 {
        self.0
    }

    /// The nearest size to `count`.
    pub fn saturating<T: TryInto<u32> + PartialOrd + Default>(count: T) -> Self {
        let beyond = if count > T::default() { Self::MAX } else { Self::ZERO };
        count.try_into().map_or(beyond, |count| Self(count).min(Self::MAX))
    }
}

impl TryFrom<i64> for Size {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        let size = u32::try_from(count).ok().map(Self).filter(|size| *size <= Self::MAX);
        size.ok_or_else(|| format!("must be a whole number from 0 to {}", Self::MAX))
    }
}

impl From<Size> for i64 {
    fn from(size: Size) -> Self {
        size.0.into()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
