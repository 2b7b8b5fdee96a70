//! A group's reconcile state: its columns of `fleets`, and its members.

use std::collections::BTreeMap;

use sqlx::{Row, postgres::PgRow, types::Json};

use super::{leases::Lease, members};
use crate::{
    domain::{
        reconcile::plan::{Digest, ReconcileState},
        value::{id::GroupId, size::Size},
    },
    store::{Result, Session},
};

/// Reads the state, and keeps the lease from changing hands until the transaction ends. `None` if
/// the lease is lost. Lock the group first.
pub async fn lock(db: &mut Session, lease: Lease) -> Result<Option<ReconcileState>> {
    let query = sqlx::query(
        "SELECT * FROM fleets WHERE group_id = $1 AND generation = $2 AND leased FOR NO KEY UPDATE",
    );
    let query = query.bind(lease.group).bind(lease.generation).try_map(|row: PgRow| {
        let count = |column| row.try_get::<Size, _>(column).map(Size::get);
        Ok(ReconcileState {
            members: BTreeMap::new(),
            vanished: row.try_get::<Option<Json<_>>, _>("vanished")?.unwrap_or_default().0,
            observed_at: row.try_get("observed_at")?,
            known_count: row.try_get("known_count")?,
            failures: count("failures")?,
            retry_at: row.try_get("retry_at")?,
            idle_rounds: count("idle_rounds")?,
            replacing: count("replacing")?,
            failed_replacements: count("strikes")?,
            replaced_at: row.try_get("struck_at")?,
            mass_failure: row.try_get::<Option<Json<_>>, _>("mass_failure")?.map(|Json(it)| it),
            published: row.try_get("published")?,
            failed_reload: row.try_get("failed_reload")?,
            has_traffic: row.try_get("has_traffic")?,
            attached: row.try_get::<Vec<_>, _>("attached")?.into_iter().collect(),
        })
    });
    let Some(mut state) = query.fetch_optional(db.connection()?).await? else { return Ok(None) };
    let members = members::list(db, lease.group, 0, None).await?;
    state.members = members.into_iter().map(|member| (member.number, member)).collect();
    Ok(Some(state))
}

/// Which step of a round is being saved.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// A plan, which takes every change of the group so far into account. It has the digest of its
    /// listing if there was nothing to do.
    Plan(Option<Digest>),
    Conclusion,
}

/// Writes what differs between the state as it was read and as it is. Gives a generation for
/// calls, which is higher than that of any before.
pub async fn save(
    db: &mut Session,
    group: GroupId,
    before: &ReconcileState,
    state: &ReconcileState,
    step: Step,
) -> Result<i64> {
    let (is_plan, settled_on) = match step {
        Step::Plan(settled_on) => (true, settled_on),
        Step::Conclusion => (false, None),
    };
    let generation = sqlx::query_scalar(
        "UPDATE fleets
         SET (observed_at, failures, retry_at, idle_rounds, replacing, strikes, struck_at,
              mass_failure, published, failed_reload, attached, settled_on, known_count,
              has_traffic, vanished)
                 = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16),
             nudged = nudged AND NOT $17,
             call_generation = greatest(call_generation + 1, generation)
         WHERE group_id = $1
         RETURNING call_generation",
    )
    .bind(group)
    .bind(state.observed_at)
    .bind(Size::saturating(state.failures))
    .bind(state.retry_at)
    .bind(Size::saturating(state.idle_rounds))
    .bind(Size::saturating(state.replacing))
    .bind(Size::saturating(state.failed_replacements))
    .bind(state.replaced_at)
    .bind(state.mass_failure.map(Json))
    .bind(state.published)
    .bind(state.failed_reload)
    .bind(state.attached.iter().collect::<Vec<_>>())
    .bind(settled_on)
    .bind(state.known_count)
    .bind(state.has_traffic)
    .bind(Some(&state.vanished).filter(|it| !it.is_empty()).map(Json))
    .bind(is_plan)
    .fetch_one(db.connection()?)
    .await?;
    let gone = before.members.keys().copied().filter(|number| !state.members.contains_key(number));
    members::delete(db, group, &gone.collect::<Vec<_>>()).await?;
    let changed = state.members.values().filter(|it| before.members.get(&it.number) != Some(it));
    members::put(db, group, &changed.collect::<Vec<_>>()).await?;
    Ok(generation)
}
