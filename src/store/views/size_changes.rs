//! How a group's counts have changed: the desired one in `activities`, and the ready one in
//! `ready_changes`, which `groups::update_status` writes.

use sqlx::{Row, postgres::PgRow};

use crate::{
    domain::{
        Time,
        value::id::GroupId,
        views::timeline::{SizeChange, Timeline},
    },
    store::{Result, Session},
};

pub async fn of_desired(db: &mut Session, group: GroupId, since: Time) -> Result<Vec<SizeChange>> {
    let sql = "SELECT at, from_size, to_size FROM activities
               WHERE group_id = $1 AND at >= $2 AND outcome = 'applied'
               ORDER BY at DESC, id DESC LIMIT $3";
    newest(db, sql, group, since).await
}

pub async fn of_ready(db: &mut Session, group: GroupId, since: Time) -> Result<Vec<SizeChange>> {
    let sql = "SELECT at, from_size, to_size FROM ready_changes
               WHERE group_id = $1 AND at >= $2 ORDER BY at DESC LIMIT $3";
    newest(db, sql, group, since).await
}

/// The newest changes, oldest first.
async fn newest(
    db: &mut Session,
    sql: &'static str,
    group: GroupId,
    since: Time,
) -> Result<Vec<SizeChange>> {
    let most = i64::try_from(Timeline::MOST_CHANGES).unwrap_or(i64::MAX);
    let query = sqlx::query(sql).bind(group).bind(since).bind(most).try_map(|row: PgRow| {
        let (from, to) = (row.try_get("from_size")?, row.try_get("to_size")?);
        Ok(SizeChange { at: row.try_get("at")?, from, to })
    });
    let mut changes = query.fetch_all(db.connection()?).await?;
    changes.reverse();
    Ok(changes)
}
