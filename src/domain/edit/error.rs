//! Why an edit is refused. Every message is fit to show to the caller.

use crate::domain::{
    auth::access::Forbidden,
    input::fault::Faults,
    manifest::Address,
    value::{
        id::{TokenId, WebhookId},
        name::Name,
    },
};

pub type Result<T, E = EditError> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EditError {
    Forbidden(Forbidden),
    NotFound(String),
    Conflict(String),
    /// The caller's precondition does not hold.
    Stale,
    Invalid(Faults),
}

impl EditError {
    pub fn no_group(name: &Name) -> Self {
        Self::NotFound(format!("there is no group {name}"))
    }

    pub fn no_alarm(name: &Name) -> Self {
        Self::NotFound(format!("there is no alarm {name}"))
    }

    pub fn no_policy(group: &Name, name: &Name) -> Self {
        Self::NotFound(format!("the group {group} has no policy {name}"))
    }

    pub fn no_schedule(group: &Name, name: &Name) -> Self {
        Self::NotFound(format!("the group {group} has no schedule {name}"))
    }

    pub fn no_member(group: &Name) -> Self {
        Self::NotFound(format!("{group} has no such member"))
    }

    pub fn not_held(group: &Name) -> Self {
        Self::NotFound(format!("{group} holds no such alarm; it may have resolved or expired"))
    }

    pub fn no_webhook(policy: &Name, id: WebhookId) -> Self {
        Self::NotFound(format!("the policy {policy} has no webhook {id}"))
    }

    pub fn no_token(id: TokenId) -> Self {
        Self::NotFound(format!("there is no token {id}"))
    }

    /// `what` is such as "the group web exists".
    pub(super) fn taken(what: &str) -> Self {
        Self::Conflict(format!("{what}; pick another name, or PUT to replace it"))
    }

    pub(super) fn too_many(group: &Name, kinds: &str, most: usize) -> Self {
        Faults::one("name", format!("{group} has {most} {kinds}, which is the most: delete one"))
            .into()
    }

    /// Adds which resource of a manifest the error is about: the one at the path `field`.
    pub(super) fn about(self, field: &str, address: &Address) -> Self {
        match self {
            Self::Invalid(inner) => {
                let mut faults = Faults::default();
                faults.nest(field, inner);
                faults.into()
            }
            Self::Forbidden(forbidden) => forbidden.about(address).into(),
            Self::Conflict(message) => Self::Conflict(format!("{address}: {message}")),
            Self::NotFound(_) | Self::Stale => self,
        }
    }
}

impl From<Forbidden> for EditError {
    fn from(forbidden: Forbidden) -> Self {
        Self::Forbidden(forbidden)
    }
}

impl From<Faults> for EditError {
    fn from(faults: Faults) -> Self {
        Self::Invalid(faults)
    }
}
