//! The arithmetic of a change of size.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::{
    input::{fault::Faults, field::Field},
    value::{
        keyword::{Keyword, keywords},
        size::Size,
    },
};

keywords! {
    pub enum AdjustmentType {
        Change = "ChangeInCapacity",
        Exact = "ExactCapacity",
        Percent = "PercentChangeInCapacity",
    }
}

/// How an amount becomes a size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "adjustment_type")]
pub enum Method {
    #[serde(rename = "ChangeInCapacity")]
    Change,
    #[serde(rename = "ExactCapacity")]
    Exact,
    #[serde(rename = "PercentChangeInCapacity")]
    Percent {
        #[serde(rename = "min_adjustment_magnitude")]
        min_magnitude: Option<Size>,
    },
}

impl Method {
    /// Checks the fields `adjustment_type` and `min_adjustment_magnitude`.
    pub fn check(
        kind: Field<AdjustmentType>,
        min_magnitude: Field<Size>,
        faults: &mut Faults,
    ) -> Option<Self> {
        const MAGNITUDE: &str = "min_adjustment_magnitude";
        let hint = format!("one of {}", AdjustmentType::choices());
        let min_magnitude = min_magnitude.optional(MAGNITUDE, faults);
        let method = match kind.required("adjustment_type", &hint, faults)? {
            AdjustmentType::Change => Self::Change,
            AdjustmentType::Exact => Self::Exact,
            AdjustmentType::Percent => return Some(Self::Percent { min_magnitude }),
        };
        if min_magnitude.is_some() {
            faults.add(MAGNITUDE, "works only with PercentChangeInCapacity: remove it");
        }
        Some(method)
    }

    pub fn kind(self) -> AdjustmentType {
        match self {
            Self::Change => AdjustmentType::Change,
            Self::Exact => AdjustmentType::Exact,
            Self::Percent { .. } => AdjustmentType::Percent,
        }
    }

    pub fn min_magnitude(self) -> Option<Size> {
        match self {
            Self::Percent { min_magnitude } => min_magnitude,
            Self::Change | Self::Exact => None,
        }
    }
}

/// A change of size that somebody can ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adjustment {
    #[serde(flatten)]
    method: Method,
    #[serde(rename = "scaling_adjustment")]
    amount: i64,
}

impl Adjustment {
    /// Checks the field `scaling_adjustment`.
    pub fn check(method: Option<Method>, amount: Field<i64>, faults: &mut Faults) -> Option<Self> {
        const AMOUNT: &str = "scaling_adjustment";
        let amount = amount.required(AMOUNT, "a whole number such as 1 or -1", faults)?;
        faults.keep(AMOUNT, Self::new(method?, amount))
    }

    pub fn new(method: Method, amount: i64) -> Result<Self, String> {
        let most = i64::from(Size::MAX);
        let least = if method == Method::Exact { 0 } else { -most };
        if !(least..=most).contains(&amount) {
            return Err(format!("must be from {least} to {most} for {}", method.kind()));
        }
        Ok(Self { method, amount })
    }

    pub fn exact(size: Size) -> Self {
        Self { method: Method::Exact, amount: size.into() }
    }

    pub fn method(self) -> Method {
        self.method
    }

    pub fn amount(self) -> i64 {
        self.amount
    }

    /// The size that this asks for, before any limit.
    pub fn wanted(self, current: Size) -> i64 {
        let current = i64::from(current);
        match self.method {
            Method::Change => current + self.amount,
            Method::Exact => self.amount,
            Method::Percent { min_magnitude } => {
                let least = min_magnitude.map_or(1, i64::from).max(1);
                let magnitude = (current * self.amount.abs() / 100).max(least);
                current + self.amount.signum() * magnitude
            }
        }
    }

    /// The short form that the history keeps, such as `ChangeInCapacity : 1`.
    pub fn cause(self) -> String {
        format!("{} : {}", self.method.kind(), self.amount)
    }
}

/// The adjustment in plain words, such as "add 15%".
impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.amount < 0 { "remove" } else { "add" };
        let amount = self.amount.abs();
        match self.method {
            Method::Exact => write!(f, "set the size to {amount}"),
            _ if amount == 0 => f.write_str("keep the size"),
            Method::Change => write!(f, "{verb} {amount}"),
            Method::Percent { min_magnitude: None } => write!(f, "{verb} {amount}%"),
            Method::Percent { min_magnitude: Some(least) } => {
                write!(f, "{verb} {amount}% (at least {least})")
            }
        }
    }
}
