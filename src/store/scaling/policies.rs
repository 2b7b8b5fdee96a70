//! The table `policies`. Every writer holds the group's lock.

use serde_json::{Value, json};
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};

use crate::{
    domain::{
        policy::{Policy, PolicySpec, Sustain},
        value::{id::GroupId, size::Size},
    },
    store::{
        Result, Session,
        db::{
            columns::{column, last_change},
            writes::Writes,
        },
    },
};

pub(in crate::store) const OF_GROUPS: &str = "SELECT * FROM policies WHERE group_id = ANY($1)";

/// A policy, and the group that it belongs to.
#[derive(FromRow)]
pub struct GroupPolicy {
    pub group_id: GroupId,
    #[sqlx(flatten)]
    pub policy: Policy,
}

pub(in crate::store) async fn of_groups(
    db: &mut Session,
    groups: &[GroupId],
) -> Result<Vec<GroupPolicy>> {
    Ok(sqlx::query_as(OF_GROUPS).bind(groups).fetch_all(db.connection()?).await?)
}

/// The columns that an edit writes.
pub(in crate::store) fn row(
    group: GroupId,
    Policy { id, name, revision, spec, .. }: &Policy,
) -> Value {
    json!({
        "id": id,
        "group_id": group,
        "name": name,
        "revision": revision,
        "rule": spec.rule,
        "cooldown": spec.cooldown,
        "enabled": spec.enabled,
        "honor_group_cooldown": spec.honor_group_cooldown,
        "sustain": spec.sustain.map(|sustain| sustain.length),
        "sustain_max_changes": spec.sustain.and_then(|sustain| sustain.max_changes),
        "duplicate_window": spec.duplicate_window,
    })
}

pub(in crate::store) fn update_stamps(writes: &mut Writes, policies: &[&Policy]) {
    if policies.is_empty() {
        return;
    }
    let changes = column(policies, |policy| policy.last_change.as_ref());
    writes
        .begin(
            "stamps",
            "UPDATE policies
             SET (changed_at, change_direction, change_cause, change_settled_at)
               = (new.at, new.direction, new.cause, new.settled_at)
             FROM (SELECT",
        )
        .bind(column(policies, |policy| policy.id))
        .bind(column(&changes, |change| change.map(|change| change.stamp.at)))
        .bind(column(&changes, |change| change.map(|change| change.stamp.direction)))
        .bind(column(&changes, |change| change.map(|change| change.cause.as_str())))
        .bind(column(&changes, |change| change.and_then(|change| change.stamp.settled_at)))
        .end(
            ") AS new (id, at, direction, cause, settled_at)
             WHERE policies.id = new.id",
        );
}

impl FromRow<'_, PgRow> for Policy {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let max_changes = row.try_get::<Option<Size>, _>("sustain_max_changes")?.map(Size::get);
        let sustain: Option<_> = row.try_get("sustain")?;
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            revision: row.try_get("revision")?,
            spec: PolicySpec {
                rule: row.try_get::<Json<_>, _>("rule")?.0,
                cooldown: row.try_get("cooldown")?,
                enabled: row.try_get("enabled")?,
                honor_group_cooldown: row.try_get("honor_group_cooldown")?,
                sustain: sustain.map(|length| Sustain { length, max_changes }),
                duplicate_window: row.try_get("duplicate_window")?,
            },
            last_change: last_change(row)?,
            state: row.try_get::<Option<Json<_>>, _>("memory")?.unwrap_or_default().0,
        })
    }
}
