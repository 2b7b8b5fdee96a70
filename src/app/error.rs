//! Why a use case did nothing. Every message is fit to show to the caller.

use crate::{
    domain::{access::Forbidden, fault::Faults, name::Name},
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
    /// The request may or may not have taken effect.
    #[error("the database is unavailable; try again shortly")]
    Unavailable,
    /// The request took no effect.
    #[error("{0}; nothing was changed, so try again shortly")]
    Busy(&'static str),
    #[error("something went wrong inside tidegate; its log has the details")]
    Internal,
}

impl Error {
    pub(super) const LOCKED: Self = Self::Busy("another transaction is holding the group");

    pub(super) fn taken(group: &Name, kind: &str, name: &Name) -> Self {
        Self::Conflict(format!(
            "{group} has a {kind} {name}; pick another name, or PUT to replace it"
        ))
    }

    pub(super) fn too_many(group: &Name, kinds: &str, most: usize) -> Self {
        Faults::one("name", format!("{group} has {most} {kinds}, which is the most: delete one"))
            .into()
    }

    pub(super) fn no_group(name: &Name) -> Self {
        Self::NotFound(format!("there is no group {name}"))
    }

    pub(super) fn no_policy(group: &Name, name: &Name) -> Self {
        Self::NotFound(format!("the group {group} has no policy {name}"))
    }
}

/// The details go to the log here, because callers must not see them.
impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Locked => Self::LOCKED,
            store::Error::Replan => Self::Busy("the database is being upgraded"),
            store::Error::Unavailable(_) => {
                tracing::warn!("{error}");
                Self::Unavailable
            }
            store::Error::Refused(_) | store::Error::Migration(_) | store::Error::TooNew => {
                tracing::error!("{error}");
                Self::Internal
            }
        }
    }
}
