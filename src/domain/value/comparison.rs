//! Which values breach a threshold.

use super::{keyword::keywords, number::Number};

keywords! {
    pub enum Comparison {
        Above = ">",
        AtOrAbove = ">=",
        Below = "<",
        AtOrBelow = "<=",
    }
}

/// A side of a threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Upper,
    Lower,
}

impl Comparison {
    /// The side on which an alarm fires.
    pub fn side(self) -> Side {
        match self {
            Self::Above | Self::AtOrAbove => Side::Upper,
            Self::Below | Self::AtOrBelow => Side::Lower,
        }
    }

    pub fn breaches(self, value: Number, threshold: Number) -> bool {
        match self {
            Self::Above => value > threshold,
            Self::AtOrAbove => value >= threshold,
            Self::Below => value < threshold,
            Self::AtOrBelow => value <= threshold,
        }
    }
}

impl Side {
    pub fn opposite(self) -> Self {
        match self {
            Self::Upper => Self::Lower,
            Self::Lower => Self::Upper,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Upper => "above",
            Self::Lower => "below",
        }
    }
}
