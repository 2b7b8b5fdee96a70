//! Sets of words that later releases may add to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::keyword::Keyword;

/// A keyword that this release may not know. A client may get one from a newer server, and a server
/// may find one in the history after a rollback. Neither must fail on it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Extensible<K> {
    Known(K),
    Newer(String),
}

impl<K: Keyword> Extensible<K> {
    pub fn read(word: &str) -> Self {
        K::parse(word).map_or_else(|_| Self::Newer(word.to_owned()), Self::Known)
    }
}

impl<K> From<K> for Extensible<K> {
    fn from(word: K) -> Self {
        Self::Known(word)
    }
}

impl<K: PartialEq> PartialEq<K> for Extensible<K> {
    fn eq(&self, word: &K) -> bool {
        matches!(self, Self::Known(known) if known == word)
    }
}

impl<K: fmt::Display> fmt::Display for Extensible<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(word) => word.fmt(f),
            Self::Newer(word) => word.fmt(f),
        }
    }
}
