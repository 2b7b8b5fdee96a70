//! A number of members, given as a count or as a share of the group.

use std::{fmt, num::NonZeroU32};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::size::Size;
use crate::domain::input::{
    fault::Faults,
    reader::{FromValue, whole},
};

/// Written as `3` or as `"25%"`. It always comes to at least one member.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Portion {
    Count(NonZeroU32),
    /// At most 100.
    Percent(NonZeroU32),
}

impl Portion {
    const EXPECTED: &str =
        "must be a count from 1 to 1000000, such as 2, or a share from \"1%\" to \"100%\"";

    /// How many members it is in a group of `size`. A share is rounded down: 25% of 10 is 2.
    pub fn of(self, size: Size) -> u32 {
        match self {
            Self::Count(count) => count.get(),
            Self::Percent(percent) => (size.get().saturating_mul(percent.get()) / 100).max(1),
        }
    }
}

impl FromValue for Portion {
    fn from_value(value: &Value) -> Result<Self, Faults> {
        let up_to = |most: u32, number: Option<i64>| {
            NonZeroU32::new(number?.try_into().ok()?).filter(|number| number.get() <= most)
        };
        let portion = match value.as_str().and_then(|text| text.trim().strip_suffix('%')) {
            Some(percent) => up_to(100, percent.trim().parse().ok()).map(Self::Percent),
            None => up_to(Size::MAX.get(), whole(value)).map(Self::Count),
        };
        Ok(portion.ok_or(Self::EXPECTED)?)
    }
}

impl TryFrom<Value> for Portion {
    type Error = Faults;

    fn try_from(value: Value) -> Result<Self, Faults> {
        Self::from_value(&value)
    }
}

impl From<Portion> for Value {
    fn from(portion: Portion) -> Self {
        match portion {
            Portion::Count(count) => count.get().into(),
            Portion::Percent(_) => portion.to_string().into(),
        }
    }
}

impl fmt::Display for Portion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Portion, Size};

    #[test]
    fn a_share_is_rounded_down_but_never_to_nothing() {
        for (written, size, members) in [
            (json!(3), 100, 3),
            (json!("3"), 1, 3),
            (json!("25%"), 10, 2),
            (json!(" 25 % "), 3, 1),
            (json!("100%"), 1_000_000, 1_000_000),
            (json!("1%"), 0, 1),
        ] {
            let portion = Portion::try_from(written).unwrap();
            assert_eq!(portion.of(Size::saturating(size)), members, "{portion} of {size}");
            assert_eq!(Portion::try_from(Value::from(portion)), Ok(portion));
        }
    }

    #[test]
    fn what_is_neither_is_refused() {
        for written in [json!(0), json!(-1), json!(0.25), json!("0%"), json!("101%"), json!("%")] {
            assert!(Portion::try_from(written.clone()).is_err(), "{written}");
        }
    }
}
