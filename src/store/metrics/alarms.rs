//! The tables `alarms` and `alarm_groups`.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};

use crate::{
    domain::{
        Time,
        alerting::alarm::{Alarm, Status},
        rollout::AlarmReading,
        value::{id::AlarmId, name::Name, page::Page},
    },
    store::{
        Result, Session,
        db::{columns::column, rows},
    },
};

/// A locked alarm row. A corrupt row keeps its id, so that it can be postponed by itself.
pub struct Claimed {
    pub id: AlarmId,
    pub alarm: sqlx::Result<Alarm>,
}

pub async fn lock_named(db: &mut Session, names: &[Name]) -> Result<Vec<Alarm>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as("SELECT * FROM alarms WHERE name = ANY($1) ORDER BY id FOR UPDATE");
    Ok(query.bind(names).fetch_all(db.connection()?).await?)
}

pub async fn find(db: &mut Session, name: &Name) -> Result<Option<Alarm>> {
    let query = sqlx::query_as("SELECT * FROM alarms WHERE name = $1");
    Ok(query.bind(name).fetch_optional(db.connection()?).await?)
}

/// A page of alarms by name: of those that act on some of `only` and nothing else, or of all.
pub async fn list(
    db: &mut Session,
    only: Option<&[Name]>,
    page: &Page<Name>,
) -> Result<Vec<Alarm>> {
    let sql = match only {
        Some(_) => {
            "SELECT * FROM alarms
             WHERE name > $1 AND id IN (SELECT alarm_id FROM alarm_groups WHERE group_name = ANY($3))
               AND NOT EXISTS (SELECT FROM alarm_groups
                               WHERE alarm_id = alarms.id AND group_name <> ALL($3))
             ORDER BY name LIMIT $2"
        }
        None => "SELECT * FROM alarms WHERE name > $1 ORDER BY name LIMIT $2",
    };
    let after = page.after.as_ref().map_or("", Name::as_str);
    let query = sqlx::query_as(sql).bind(after).bind(page.fetch()).bind(only);
    Ok(query.fetch_all(db.connection()?).await?)
}

/// The alarms that act on a group, by name.
pub async fn acting_on(db: &mut Session, group: &Name) -> Result<Vec<Alarm>> {
    acting_on_any(db, std::slice::from_ref(group)).await
}

/// The alarms that act on some of `groups`, by name.
pub async fn acting_on_any(db: &mut Session, groups: &[Name]) -> Result<Vec<Alarm>> {
    let query = sqlx::query_as(
        "SELECT * FROM alarms
         WHERE id IN (SELECT alarm_id FROM alarm_groups WHERE group_name = ANY($1)) ORDER BY name",
    );
    Ok(query.bind(groups).fetch_all(db.connection()?).await?)
}

pub async fn named(db: &mut Session, names: &[Name]) -> Result<Vec<Alarm>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as("SELECT * FROM alarms WHERE name = ANY($1)");
    Ok(query.bind(names).fetch_all(db.connection()?).await?)
}

/// What a rollout needs of those of the alarms that exist.
pub async fn readings(db: &mut Session, names: &[&Name]) -> Result<Vec<AlarmReading>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(
        "SELECT name, state, due_at,
                (SELECT at FROM alarm_transitions WHERE alarm_id = alarms.id AND to_state = 'alarm'
                 ORDER BY id DESC LIMIT 1)
         FROM alarms WHERE name = ANY($1)",
    );
    let rows = query.bind(names).fetch_all(db.connection()?).await?;
    let reading = |(name, state, due_at, fired_at)| AlarmReading { name, state, fired_at, due_at };
    Ok(rows.into_iter().map(reading).collect())
}

/// The present time, the next alarm evaluation and the next target policy evaluation.
pub async fn next_due(db: &mut Session) -> Result<(Time, Option<Time>, Option<Time>)> {
    let query = sqlx::query_as(
        "SELECT now(), (SELECT min(attempt_at) FROM alarms), (SELECT min(due_at) FROM policy_states)",
    );
    Ok(query.fetch_one(db.connection()?).await?)
}

/// Locks up to `most` of the alarms that are due by `now`, the longest overdue first.
pub async fn claim(db: &mut Session, now: Time, most: u32) -> Result<Vec<Claimed>> {
    let query = sqlx::query_as(
        "SELECT * FROM alarms WHERE attempt_at <= $1
         ORDER BY attempt_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED",
    );
    Ok(query.bind(now).bind(i64::from(most)).fetch_all(db.connection()?).await?)
}

/// The alarms that are due by `now` and act on `groups`, each with the group that it was found by.
pub async fn due_on(db: &mut Session, groups: &[&Name], now: Time) -> Result<Vec<(Name, AlarmId)>> {
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(
        "SELECT group_name, alarm_id FROM alarm_groups
         WHERE group_name = ANY($1) AND (SELECT due_at FROM alarms WHERE id = alarm_id) <= $2",
    );
    Ok(query.bind(groups).bind(now).fetch_all(db.connection()?).await?)
}

/// Locks those of the alarms that are still due by `now`, and that nobody else has locked.
pub async fn claim_these(db: &mut Session, ids: &[AlarmId], now: Time) -> Result<Vec<Claimed>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(
        "SELECT * FROM alarms WHERE id = ANY($1) AND due_at <= $2 FOR NO KEY UPDATE SKIP LOCKED",
    );
    Ok(query.bind(ids).bind(now).fetch_all(db.connection()?).await?)
}

/// Leaves alarms due, but lets others go first for a while.
pub async fn postpone(db: &mut Session, ids: &[AlarmId], delay: Duration) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let query = sqlx::query(
        "UPDATE alarms SET attempt_at = greatest(due_at, now() + make_interval(secs => $2))
         WHERE id = ANY($1)",
    );
    query.bind(ids).bind(delay.as_secs_f64()).execute(db.connection()?).await?;
    Ok(())
}

/// Makes alarms not due for a while, so that no batch includes them along with their groups.
pub async fn set_aside(db: &mut Session, ids: &[AlarmId], delay: Duration) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let query = sqlx::query(
        "UPDATE alarms SET (due_at, attempt_at) = (greatest(due_at, later), greatest(due_at, later))
         FROM (SELECT now() + make_interval(secs => $2) AS later) AS pause WHERE id = ANY($1)",
    );
    query.bind(ids).bind(delay.as_secs_f64()).execute(db.connection()?).await?;
    Ok(())
}

/// The columns that an edit writes.
pub(in crate::store) fn row(Alarm { id, name, revision, spec, status }: &Alarm) -> Value {
    json!({
        "id": id,
        "name": name,
        "revision": revision,
        "spec": spec,
        "state": status.state,
        "state_reason": status.reason,
        "state_since": status.since,
        "due_at": status.due_at,
        "attempt_at": status.due_at,
    })
}

/// Makes `alarm_groups` agree with these alarms' actions.
pub(in crate::store) async fn index_groups(db: &mut Session, alarms: &[&Alarm]) -> Result<()> {
    if alarms.is_empty() {
        return Ok(());
    }
    let delete = sqlx::query("DELETE FROM alarm_groups WHERE alarm_id = ANY($1)");
    delete.bind(column(alarms, |alarm| alarm.id)).execute(db.connection()?).await?;
    let pairs = alarms.iter().flat_map(|alarm| {
        let groups = alarm.spec.groups().into_iter();
        groups.map(|group| json!({"alarm_id": alarm.id, "group_name": group}))
    });
    rows::insert(db, "alarm_groups", pairs.collect()).await
}

pub async fn update_statuses(db: &mut Session, alarms: &[&Alarm]) -> Result<()> {
    if alarms.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "UPDATE alarms
         SET (state, state_reason, state_since, value, evaluated_at, fired_through, due_at,
              attempt_at)
           = (new.state, new.reason, new.since, new.value, new.evaluated_at, new.fired_through,
              new.due_at, new.due_at)
         FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)
           AS new (id, state, reason, since, value, evaluated_at, fired_through, due_at)
         WHERE alarms.id = new.id",
    )
    .bind(column(alarms, |alarm| alarm.id))
    .bind(column(alarms, |alarm| alarm.status.state))
    .bind(column(alarms, |alarm| alarm.status.reason.as_str()))
    .bind(column(alarms, |alarm| alarm.status.since))
    .bind(column(alarms, |alarm| alarm.status.value))
    .bind(column(alarms, |alarm| alarm.status.evaluated_at))
    .bind(column(alarms, |alarm| alarm.status.fired_through))
    .bind(column(alarms, |alarm| alarm.status.due_at))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

impl FromRow<'_, PgRow> for Claimed {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self { id: row.try_get("id")?, alarm: Alarm::from_row(row) })
    }
}

impl FromRow<'_, PgRow> for Alarm {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            revision: row.try_get("revision")?,
            spec: row.try_get::<Json<_>, _>("spec")?.0,
            status: Status {
                state: row.try_get("state")?,
                reason: row.try_get("state_reason")?,
                since: row.try_get("state_since")?,
                value: row.try_get("value")?,
                evaluated_at: row.try_get("evaluated_at")?,
                fired_through: row.try_get("fired_through")?,
                due_at: row.try_get("due_at")?,
            },
        })
    }
}
