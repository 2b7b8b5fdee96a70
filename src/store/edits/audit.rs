//! The table `audit`.

use serde_json::json;
use sqlx::{FromRow, QueryBuilder, Row, postgres::PgRow, types::Json};

use crate::{
    domain::{
        Time,
        auth::access::Principal,
        edit::audit::{AuditAction, AuditEntry, AuditQuery, AuditRow},
        scaling::activity::Actor,
        value::{extensible::Extensible, id::AuditId, keyword::Keyword, name::Name},
    },
    store::{
        Result, Session,
        db::{columns::corrupt_row, rows},
    },
};

/// Which rows a reader may see.
pub struct Reach<'a> {
    /// Only those that concern some of these groups, and no others.
    pub only: Option<&'a [Name]>,
    pub tokens: bool,
}

pub async fn record(
    db: &mut Session,
    by: &Principal,
    at: Time,
    entries: Vec<AuditEntry>,
) -> Result<()> {
    let actor = by.actor();
    let row = |AuditEntry { action, kind, groups, beyond_groups, name, changes }: AuditEntry| {
        json!({
            "at": at, "actor": actor.0, "token_id": by.token_id, "via": by.via,
            "action": action, "kind": kind, "groups": groups, "beyond_groups": beyond_groups,
            "name": name, "changes": changes,
        })
    };
    rows::insert(db, "audit", entries.into_iter().map(row).collect()).await
}

/// A page of the trail, newest first.
pub async fn list(db: &mut Session, reach: Reach<'_>, query: &AuditQuery) -> Result<Vec<AuditRow>> {
    // Only the filters in use are written, so that each combination gets the index that suits it.
    let mut sql = QueryBuilder::new("SELECT * FROM audit WHERE true");
    if let Some(only) = reach.only {
        sql.push(" AND groups && ").push_bind(only).push(" AND groups <@ ").push_bind(only);
        sql.push(" AND NOT beyond_groups");
    }
    if !reach.tokens {
        sql.push(" AND kind <> 'token'");
    }
    if let Some(group) = &query.group {
        sql.push(" AND groups @> ").push_bind([group]);
    }
    if let Some(actor) = &query.actor {
        sql.push(" AND actor = ").push_bind(actor);
    }
    if let Some(since) = query.since {
        sql.push(" AND at >= ").push_bind(since);
    }
    if let Some(until) = query.until {
        sql.push(" AND at < ").push_bind(until);
    }
    if let Some(after) = query.page.after {
        sql.push(" AND id < ").push_bind(after.0);
    }
    sql.push(" ORDER BY id DESC LIMIT ").push_bind(query.page.fetch());
    // The best plan depends on how many rows the group has, so none is kept.
    Ok(sql.build_query_as().persistent(false).fetch_all(db.connection()?).await?)
}

impl FromRow<'_, PgRow> for AuditRow {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: AuditId(row.try_get("id")?),
            at: row.try_get("at")?,
            actor: Actor(row.try_get::<&str, _>("actor")?.into()),
            token_id: row.try_get("token_id")?,
            via: Extensible::read(row.try_get("via")?),
            entry: AuditEntry {
                action: AuditAction::parse(row.try_get("action")?).map_err(corrupt_row)?,
                kind: Extensible::read(row.try_get("kind")?),
                groups: row.try_get::<Vec<Name>, _>("groups")?.into_iter().collect(),
                beyond_groups: row.try_get("beyond_groups")?,
                name: row.try_get("name")?,
                changes: row.try_get::<Json<_>, _>("changes")?.0,
            },
        })
    }
}
