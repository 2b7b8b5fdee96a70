//! Why a use case failed. Every message is safe to show to the caller.

use crate::{
    domain::{
        auth::access::Forbidden, aws, edit::EditError, input::fault::Faults, value::name::Name,
    },
    store,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the token is unknown, expired or revoked")]
    Unauthenticated,
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("it has changed since you read it; read it again, and repeat the edit")]
    Stale,
    #[error(transparent)]
    Invalid(#[from] Faults),
    /// Only from the AWS API.
    #[error(transparent)]
    Aws(aws::AwsRefusal),
    /// The request may or may not have taken effect.
    #[error("the database is unavailable; try again shortly")]
    Unavailable,
    /// The request took no effect.
    #[error("{0}; nothing was changed, so try again shortly")]
    Busy(&'static str),
    /// The request may or may not have taken effect.
    #[error("the request took too long, and was given up; try again, or ask for less at a time")]
    TooSlow,
    #[error("something went wrong inside tidegate; its log has the details")]
    Internal,
}

impl Error {
    pub(super) const LOCKED: Self = Self::Busy("another transaction is holding the group");

    pub(super) fn no_group(name: &Name) -> Self {
        EditError::no_group(name).into()
    }

    pub(super) fn no_policy(group: &Name, name: &Name) -> Self {
        EditError::no_policy(group, name).into()
    }

    /// Converts an error from reading back a committed change, so that it does not claim that
    /// nothing changed.
    pub(super) fn after_commit(self) -> Self {
        if matches!(self, Self::Busy(_)) { Self::Unavailable } else { self }
    }
}

impl From<EditError> for Error {
    fn from(refusal: EditError) -> Self {
        match refusal {
            EditError::Forbidden(forbidden) => Self::Forbidden(forbidden),
            EditError::NotFound(message) => Self::NotFound(message),
            EditError::Conflict(message) => Self::Conflict(message),
            EditError::Stale => Self::Stale,
            EditError::Invalid(faults) => Self::Invalid(faults),
        }
    }
}

impl From<aws::Refusal> for Error {
    fn from(refusal: aws::Refusal) -> Self {
        match refusal {
            aws::Refusal::Native(refusal) => refusal.into(),
            aws::Refusal::Aws(objection) => Self::Aws(objection),
        }
    }
}

/// The details go to the log here, because callers must not see them.
impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Locked => Self::LOCKED,
            store::Error::StaleStatement => Self::Busy("the database is being upgraded"),
            store::Error::Unavailable(_) => {
                tracing::warn!("{error}");
                if error.is_too_slow() { Self::TooSlow } else { Self::Unavailable }
            }
            store::Error::Refused(_) | store::Error::Migration(_) | store::Error::TooNew => {
                tracing::error!("{error}");
                Self::Internal
            }
        }
    }
}
