//! Text that must stay out of logs.

use std::fmt;

use serde_json::Value;

use crate::domain::{
    driver::fields::{FromValue, text},
    fault::Faults,
};

/// A password or a token. It has no `Display`, and its `Debug` shows nothing.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub const REDACTED: &str = "[redacted]";

    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Takes `secrets` out of what a backend said: error pages like to echo the request.
    pub fn scrub(text: &str, secrets: &[Self]) -> String {
        let mut secrets: Vec<_> = secrets.iter().map(Self::expose).collect();
        secrets.retain(|secret| !secret.is_empty());
        // The longest goes first, in case another is a part of it.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        // This is far more than an error shows, and keeps the work small.
        let start = text.trim_start().chars().take(1 << 16).collect();
        secrets.into_iter().fold(start, |text: String, secret| text.replace(secret, Self::REDACTED))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::REDACTED)
    }
}

impl FromValue for Secret {
    fn from_value(value: &Value) -> Result<Self, Faults> {
        match text(value)? {
            "" => Err("must not be empty".into()),
            text => Ok(Self::new(text)),
        }
    }
}
