//! The unlogged table `policy_states`: the state of each policy that reads a metric, and when that is
//! next evaluated. Each evaluation changes both. `policies` has an older copy, which outlasts a crash.

use std::time::Duration;

use sqlx::types::Json;

use crate::{
    domain::{
        Time,
        policy::Policy,
        value::{id::GroupId, name::Name},
    },
    store::{Result, Session, db::writes::Writes},
};

/// A policy that no longer reads a metric keeps its row, with no due time. Were it deleted, a
/// replica that is filling the table could put it back.
pub(super) fn save(writes: &mut Writes, policies: &[(GroupId, &Policy)]) {
    writes
        .rows(policies)
        .column("policy_id", |it| it.id)
        .column("due_at", |it| it.due_at())
        .column("state", |it| Json(&it.state))
        .upsert("policy_states", &["policy_id", "group_id"]);
}

/// Locks the groups of up to `most` of the target policies that are due by `now`.
pub async fn claim_groups(db: &mut Session, now: Time, most: u32) -> Result<Vec<Name>> {
    let query = sqlx::query_scalar(
        "SELECT locked.name FROM policy_states,
         LATERAL (SELECT name FROM groups WHERE id = group_id
                  FOR NO KEY UPDATE SKIP LOCKED) AS locked
         WHERE due_at <= $1 ORDER BY due_at LIMIT $2",
    );
    Ok(query.bind(now).bind(i64::from(most)).fetch_all(db.connection()?).await?)
}

/// Lets other groups' target policies go first for a while.
pub async fn postpone(db: &mut Session, groups: &[Name], delay: Duration) -> Result<()> {
    let query = sqlx::query(
        "UPDATE policy_states SET due_at = now() + make_interval(secs => $2)
         WHERE due_at <= now() AND group_id IN (SELECT id FROM groups WHERE name = ANY($1))",
    );
    query.bind(groups).bind(delay.as_secs_f64()).execute(db.connection()?).await?;
    Ok(())
}
