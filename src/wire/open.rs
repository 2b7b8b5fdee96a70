//! Sets of words that later releases may add to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A client that failed on a newer server's word would report an error for a change that was made.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Open<K> {
    Known(K),
    Newer(String),
}

impl<K: PartialEq> PartialEq<K> for Open<K> {
    fn eq(&self, word: &K) -> bool {
        matches!(self, Self::Known(known) if known == word)
    }
}

impl<K: fmt::Display> fmt::Display for Open<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(word) => word.fmt(f),
            Self::Newer(word) => word.fmt(f),
        }
    }
}
