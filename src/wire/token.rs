//! API tokens.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shape,
    shape::{Visitor, schemas},
};
use crate::domain::{
    auth::{
        access::Role,
        token::{self, TokenDraft},
    },
    input::fault::Faults,
    value::name::Name,
};

schemas!(TokenDraft: TokenInput);

impl Shape for TokenDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.required("name", &mut self.name, "Stands for the token in the history.");
        v.required("role", &mut self.role, "What it may do.");
        v.optional("groups", &mut self.groups, "The only groups that it may touch or see.");
        v.optional("expires_at", &mut self.expires_at, "When it stops working.");
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

/// No `Debug`, since it may hold the secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: i64,
    /// The secret, only in the answer that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub name: Name,
    pub role: Role,
    pub groups: Option<Vec<Name>>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    /// Up to a minute behind.
    pub last_used_at: Option<DateTime<Utc>>,
}

impl From<token::Token> for Token {
    fn from(token: token::Token) -> Self {
        Self {
            id: token.id.0,
            token: None,
            name: token.grant.name,
            role: token.grant.role,
            groups: token.grant.groups.map(|groups| groups.into_iter().collect()),
            created_at: token.created_at,
            expires_at: token.expires_at,
            last_used_at: token.last_used_at,
        }
    }
}
