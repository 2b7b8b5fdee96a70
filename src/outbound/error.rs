//! Why a call failed.

use std::{fmt::Display, io, path::Path};

use super::MAX_REPLY_BYTES;
use crate::domain::fault::{Faults, excerpt};

/// One short line for an operator, fit to store and show: it holds no secret.
///
/// It has no variants, because a caller treats all failures alike.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self(excerpt(message.as_ref(), 400))
    }

    /// Our account of a failure, and then the backend's, if it gave one.
    pub(crate) fn quoting(ours: impl Display, theirs: &str) -> Self {
        match theirs.trim() {
            "" => Self::new(ours.to_string()),
            theirs => Self::new(format!("{ours}: {theirs}")),
        }
    }

    pub(crate) fn bad_launch(inner: Faults) -> Self {
        let mut faults = Faults::default();
        faults.nest("launch", inner);
        Self::new(faults.to_string())
    }

    pub(crate) fn bad_reply(why: impl Display) -> Self {
        Self::new(format!("the reply is not valid: {why}"))
    }

    pub(crate) fn reply_too_long() -> Self {
        Self::new(format!("the reply is longer than {} MiB", MAX_REPLY_BYTES >> 20))
    }

    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot read {}: {error}", path.display()))
    }

    pub(crate) fn context(self, what: impl Display) -> Self {
        Self::quoting(what, &self.0)
    }
}
