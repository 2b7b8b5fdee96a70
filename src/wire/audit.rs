//! The audit trail.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{ToSchema, openapi::Type};

use super::{
    FieldChange, Shape,
    list::cursor,
    scalars::{input, of_type},
    shape::Visitor,
};
use crate::domain::{
    auth::access::Via,
    edit::audit::{self, AuditAction, AuditQueryDraft, AuditRow, ResourceKind},
    input::fault::Faults,
    value::{extensible::Extensible, id::AuditId, name::Name},
};

input!(AuditId, of_type(Type::String), |value| cursor(value, |text| text.parse().ok().map(Self)));

impl Shape for AuditQueryDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional("group", &mut self.group, "Only edits of this group, its parts and its alarms.");
        v.optional("actor", &mut self.actor, "Only edits by this actor, such as `token:ci`.");
        v.optional("since", &mut self.since, "Only edits at this time or later.");
        v.optional("until", &mut self.until, "Only edits before this time.");
        self.page.fields(v);
    }

    fn faults(&mut self) -> &mut Faults {
        self.page.faults()
    }
}

/// What one edit did to one resource.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    #[schema(examples("token:night-shift"))]
    pub actor: String,
    /// Null for the admin token from the environment, and for an AWS access key.
    pub token_id: Option<i64>,
    /// Later releases may add front ends.
    #[schema(value_type = Via)]
    pub via: Extensible<Via>,
    pub action: AuditAction,
    /// Later releases may add kinds.
    #[schema(value_type = ResourceKind)]
    pub kind: Extensible<ResourceKind>,
    /// Null for what belongs to no group, and for an alarm that does not act on exactly one.
    pub group: Option<Name>,
    /// For a webhook or a held alarm, its id.
    pub name: String,
    /// The fields that differ. Of a resource that is new or gone, those that are not empty.
    pub changes: Vec<FieldChange>,
}

impl AuditEntry {
    /// Whether its name means something only within its group.
    pub fn is_part_of_a_group(&self) -> bool {
        self.group.is_some() && self.kind != ResourceKind::Group && self.kind != ResourceKind::Alarm
    }

    /// What was done, in words.
    pub fn sentence(&self) -> String {
        let changes = self.changes.iter().map(|it| (it.field.as_str(), &it.from, &it.to));
        audit::sentence(self.action, &self.kind, &self.name, changes)
    }
}

impl From<AuditRow> for AuditEntry {
    fn from(AuditRow { id, at, actor, token_id, via, entry }: AuditRow) -> Self {
        Self {
            id: id.0,
            at,
            actor: actor.to_string(),
            token_id: token_id.map(|id| id.0),
            via,
            action: entry.action,
            kind: entry.kind,
            group: entry.groups.first().filter(|_| entry.groups.len() == 1).cloned(),
            name: entry.name,
            changes: entry.changes.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<audit::FieldChange> for FieldChange {
    fn from(audit::FieldChange { field, from, to }: audit::FieldChange) -> Self {
        Self { field, from, to }
    }
}
