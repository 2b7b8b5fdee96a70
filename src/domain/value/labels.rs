//! Users' own notes on a resource.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::input::fault::{Faults, excerpt};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Labels(BTreeMap<String, String>);

impl Labels {
    pub const MOST: usize = 64;
    const MAX_KEY_LEN: usize = 128;
    const MAX_VALUE_LEN: usize = 256;

    pub fn new(labels: BTreeMap<String, String>) -> Result<Self, Faults> {
        let mut faults = Faults::default();
        if labels.len() > Self::MOST {
            faults.add("", format!("must have at most {} labels", Self::MOST));
        }
        for (key, value) in &labels {
            let field = excerpt(key, Self::MAX_KEY_LEN);
            if !(1..=Self::MAX_KEY_LEN).contains(&key.chars().count()) {
                faults.add(&field, format!("needs a key of 1 to {} characters", Self::MAX_KEY_LEN));
            }
            if value.chars().count() > Self::MAX_VALUE_LEN {
                faults.add(&field, format!("must be at most {} characters", Self::MAX_VALUE_LEN));
            }
            if key.contains('\0') || value.contains('\0') {
                faults.add(&field, "must not hold a NUL character");
            }
        }
        faults.finish(Some(Self(labels)))
    }

    pub fn as_map(&self) -> &BTreeMap<String, String> {
        &self.0
    }
}
