//! What applying a manifest did, or would do.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Definition;
use crate::{
    domain::{
        auth::access::Role,
        edit::{self, Record},
        manifest::{self, Address, Kind},
        scaling::decision::Decision,
        value::{name::Name, size::Size},
    },
    wire::{OutOfDate, Warning, describe::answer, policy::Explanation},
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    /// False for a dry run, and when `strict` met a warning.
    pub applied: bool,
    /// Null from a server of release 0.1.
    pub needs: Option<Needs>,
    pub changes: Vec<Change>,
    pub resizes: Vec<Resize>,
    /// The members that do not run their group's launch once the manifest is applied.
    #[serde(default)]
    pub out_of_date: Vec<OutOfDate>,
    /// What the owner no longer lists, and `prune` would delete.
    pub unpruned: Vec<ResourceName>,
    /// Policies and schedules of its groups that are neither in it nor its owner's. They are kept.
    pub foreign: Vec<ResourceName>,
    pub reviews: Vec<Review>,
}

/// The least role that may apply the manifest.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Needs {
    pub role: Role,
    /// Why an operator may not.
    pub reason: Option<String>,
    /// Whether the caller's token would do.
    pub held: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ResourceName {
    pub kind: Kind,
    /// Null for an alarm.
    pub group: Option<Name>,
    pub name: Name,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub action: ChangeAction,
    #[serde(flatten)]
    pub resource: ResourceName,
    /// Those that differ, or of a new resource those that are not defaults.
    pub fields: Vec<FieldChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeAction {
    Create,
    Update,
    Delete,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FieldChange {
    pub field: String,
    pub from: Value,
    pub to: Value,
}

/// A change of a group's desired capacity.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Resize {
    pub group: Name,
    pub from: Size,
    pub to: Size,
    /// As the history has it.
    pub message: String,
}

/// A resource's steps in metric values, and what looks unmeant about it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Review {
    #[serde(flatten)]
    pub resource: ResourceName,
    /// A path in the manifest, such as `groups[0].policies[1]`. Null for what is not in it.
    pub field: Option<String>,
    pub explanation: Vec<Explanation>,
    pub warnings: Vec<Warning>,
}

impl From<edit::Applied> for Applied {
    fn from(edit::Applied { changes, resizes, out_of_date, report }: edit::Applied) -> Self {
        let resize = |Decision { subject, message, .. }| {
            subject.map(|it| Resize { group: it.group, from: it.from, to: it.to, message })
        };
        let edit::Needs { role, reason, is_held } = report.needs;
        Self {
            applied: report.commits,
            needs: Some(Needs { role, reason, held: is_held }),
            changes: changes.into_iter().map(Into::into).collect(),
            resizes: resizes.into_iter().filter_map(resize).collect(),
            out_of_date: out_of_date.into_iter().map(Into::into).collect(),
            unpruned: report.unpruned.iter().map(Into::into).collect(),
            foreign: report.foreign.iter().map(Into::into).collect(),
            reviews: report.reviews.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<(Address, edit::Change)> for Change {
    fn from((address, change): (Address, edit::Change)) -> Self {
        let fields = |Record { resource, owner, .. }, trim: fn(Definition) -> Definition| {
            let definition = trim(Definition::of(address.kind(), &answer(resource)));
            definition.without("name").fields.into_iter().chain([("owner", json!(owner))])
        };
        let differing = |field: &str, from, to| {
            (from != to).then(|| FieldChange { field: field.to_owned(), from, to })
        };
        let (action, fields) = match (change.before, change.after) {
            (None, Some(new)) => {
                let set = fields(new, Definition::brief);
                let set = set.filter_map(|(field, to)| differing(field, Value::Null, to));
                (ChangeAction::Create, set.collect())
            }
            (Some(from), Some(to)) => {
                let pairs = fields(from, |whole| whole).zip(fields(to, |whole| whole));
                let pairs = pairs.filter_map(|((field, from), (_, to))| differing(field, from, to));
                (ChangeAction::Update, pairs.collect())
            }
            (_, None) => (ChangeAction::Delete, Vec::new()),
        };
        Self { action, resource: (&address).into(), fields }
    }
}

impl From<manifest::Review> for Review {
    fn from(manifest::Review { address, field, explanation, warnings }: manifest::Review) -> Self {
        Self {
            resource: (&address).into(),
            field,
            explanation: explanation.into_iter().map(Into::into).collect(),
            warnings: warnings.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<&Address> for ResourceName {
    fn from(address: &Address) -> Self {
        Self { kind: address.kind(), group: address.group().cloned(), name: address.name().clone() }
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = self.group.as_ref().unwrap_or(&self.name);
        Address::new(self.kind, root.clone(), self.name.clone()).fmt(f)
    }
}
