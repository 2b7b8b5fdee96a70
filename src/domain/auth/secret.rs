//! Tokens and passwords, which must stay out of logs. Ours are stored only as a digest.

use std::fmt;

use sha2::{Digest, Sha256};

/// Has no `Display`, and its `Debug` hides it, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Secret(String);

/// A fast digest is enough, because generated secrets are far too long to guess.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SecretHash(pub [u8; 32]);

impl Secret {
    pub const REDACTED: &str = "[redacted]";

    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// A prefix tells people and secret scanners what a leaked token is for.
    pub fn from_random(prefix: &str, random: [u8; 24]) -> Self {
        Self(format!("{prefix}_{}", hex::encode(random)))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> SecretHash {
        SecretHash(Sha256::digest(&self.0).into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::REDACTED)
    }
}
