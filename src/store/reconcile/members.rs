//! The table `members`. Every writer holds the group's lock.

use sqlx::{FromRow, Row, postgres::PgRow};

use crate::{
    domain::{
        reconcile::member::{Member, Suspicion},
        value::{id::GroupId, size::Size},
    },
    store::{
        Result, Session,
        db::columns::{column, corrupt_row},
    },
};

/// Members by number, from `first`; all of them if there is no `limit`.
pub async fn list(
    db: &mut Session,
    group: GroupId,
    first: u32,
    limit: Option<i64>,
) -> Result<Vec<Member>> {
    let query = sqlx::query_as(
        "SELECT * FROM members WHERE group_id = $1 AND number >= $2 ORDER BY number LIMIT $3",
    );
    Ok(query.bind(group).bind(i64::from(first)).bind(limit).fetch_all(db.connection()?).await?)
}

pub async fn find(db: &mut Session, group: GroupId, number: u32) -> Result<Option<Member>> {
    Ok(list(db, group, number, Some(1)).await?.pop().filter(|member| member.number == number))
}

pub async fn any(db: &mut Session, group: GroupId) -> Result<bool> {
    Ok(!list(db, group, 0, Some(1)).await?.is_empty())
}

pub async fn put(db: &mut Session, group: GroupId, members: &[&Member]) -> Result<()> {
    if members.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO members (
             group_id, number, created_at, state, address, protected, unready_since,
             acknowledged_at, published, unpublished_at, leaving, failures, ready_since, suspicion,
             suspected_since, failure_recorded, is_trial, stopping)
         SELECT $1, * FROM unnest($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,
                                  $16, $17, $18)
         ON CONFLICT (group_id, number) DO UPDATE
         SET (created_at, state, address, protected, unready_since, acknowledged_at, published,
              unpublished_at, leaving, failures, ready_since, suspicion, suspected_since,
              failure_recorded, is_trial, stopping)
             = (excluded.created_at, excluded.state, excluded.address, excluded.protected,
                excluded.unready_since, excluded.acknowledged_at, excluded.published,
                excluded.unpublished_at, excluded.leaving, excluded.failures, excluded.ready_since,
                excluded.suspicion, excluded.suspected_since, excluded.failure_recorded,
                excluded.is_trial, excluded.stopping)",
    )
    .bind(group)
    .bind(column(members, |member| i64::from(member.number)))
    .bind(column(members, |member| member.created_at))
    .bind(column(members, |member| member.state))
    .bind(column(members, |member| member.address.as_deref()))
    .bind(column(members, |member| member.protected))
    .bind(column(members, |member| member.unready_since))
    .bind(column(members, |member| member.acknowledged_at))
    .bind(column(members, |member| member.published))
    .bind(column(members, |member| member.unpublished_at))
    .bind(column(members, |member| member.leaving))
    .bind(column(members, |member| Size::saturating(member.failures)))
    .bind(column(members, |member| member.ready_since))
    .bind(column(members, |member| member.symptom()))
    .bind(column(members, |member| member.suspicion.map(|suspicion| suspicion.since)))
    .bind(column(members, |member| member.failure_recorded))
    .bind(column(members, |member| member.is_trial))
    .bind(column(members, |member| member.stopping))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

pub(in crate::store) async fn delete(
    db: &mut Session,
    group: GroupId,
    numbers: &[u32],
) -> Result<()> {
    if numbers.is_empty() {
        return Ok(());
    }
    let query = sqlx::query("DELETE FROM members WHERE group_id = $1 AND number = ANY($2)");
    let numbers = column(numbers, |number| i64::from(*number));
    query.bind(group).bind(numbers).execute(db.connection()?).await?;
    Ok(())
}

impl FromRow<'_, PgRow> for Member {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let suspicion = Option::zip(row.try_get("suspicion")?, row.try_get("suspected_since")?);
        Ok(Self {
            number: row.try_get::<i32, _>("number")?.try_into().map_err(corrupt_row)?,
            created_at: row.try_get("created_at")?,
            state: row.try_get("state")?,
            address: row.try_get("address")?,
            protected: row.try_get("protected")?,
            ready_since: row.try_get("ready_since")?,
            suspicion: suspicion.map(|(symptom, since)| Suspicion { symptom, since }),
            failure_recorded: row.try_get("failure_recorded")?,
            is_trial: row.try_get("is_trial")?,
            stopping: row.try_get("stopping")?,
            unready_since: row.try_get("unready_since")?,
            acknowledged_at: row.try_get("acknowledged_at")?,
            failures: row.try_get::<Size, _>("failures")?.get(),
            published: row.try_get("published")?,
            unpublished_at: row.try_get("unpublished_at")?,
            leaving: row.try_get("leaving")?,
        })
    }
}
