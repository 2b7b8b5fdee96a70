//! The table `fleets`: which replica works on a group, when next, and what it remembers.

use std::{collections::HashMap, time::Duration};

use sqlx::{
    Row,
    postgres::{PgListener, PgRow},
    types::Json,
};

use super::{Result, Session, Store, columns::column, members};
use crate::domain::{
    Time,
    driver::Launch,
    id::GroupId,
    name::Name,
    plan::{Digest, Fleet},
    size::Size,
};

/// The right to work on a group. It ends when a newer generation is given out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lease {
    pub group: GroupId,
    pub generation: i64,
}

/// A lease, with all that is needed to observe its group.
#[derive(Debug, Clone)]
pub struct Claim {
    pub lease: Lease,
    pub name: Name,
    pub driver: Name,
    pub launch: Launch,
    /// If this is observed again, there is nothing to do.
    pub settled_on: Option<Digest>,
}

/// Gives a group a fresh start with a driver, or with none. Fails with the name of the group that
/// already scales the service.
pub async fn reset(
    db: &mut Session,
    group: GroupId,
    driver: Option<&Name>,
    service: Option<&str>,
) -> Result<Result<(), Name>> {
    sqlx::query("DELETE FROM fleets WHERE group_id = $1")
        .bind(group)
        .execute(db.connection()?)
        .await?;
    let Some(driver) = driver else { return Ok(Ok(())) };
    // Updating nothing makes a conflict give back the row that is in the way.
    let query = sqlx::query_as(
        "INSERT INTO fleets (group_id, driver, service) VALUES ($1, $2, $3)
         ON CONFLICT (service) DO UPDATE SET service = excluded.service
         RETURNING group_id",
    );
    let (owner,): (GroupId,) =
        query.bind(group).bind(driver).bind(service).fetch_one(db.connection()?).await?;
    if owner == group {
        return Ok(Ok(()));
    }
    let query = sqlx::query_scalar("SELECT name FROM groups WHERE id = $1").bind(owner);
    Ok(Err(query.fetch_one(db.connection()?).await?))
}

/// Makes groups due at once, with any back-off forgotten, and tells the replicas at commit.
pub async fn nudge(db: &mut Session, groups: &[GroupId]) -> Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    let query = sqlx::query(
        "WITH nudged AS (
             UPDATE fleets
             SET nudged = true, failures = 0, retry_at = NULL, idle_rounds = 0, strikes = 0,
                 due_at = CASE WHEN leased THEN due_at ELSE least(due_at, now()) END
             WHERE group_id = ANY($1)
         )
         SELECT pg_notify('tidegate_fleets', '')",
    );
    query.bind(groups).execute(db.connection()?).await?;
    Ok(())
}

/// Whether a load balancer of the group may hold an outdated list.
pub async fn owes_a_reload(db: &mut Session, group: GroupId) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM fleets WHERE group_id = $1 AND published IS NULL AND attached <> '{}')",
    );
    Ok(query.bind(group).fetch_one(db.connection()?).await?)
}

/// When each group's next round is due, or its present lease ends.
pub async fn due_times(db: &mut Session, groups: &[GroupId]) -> Result<HashMap<GroupId, Time>> {
    if groups.is_empty() {
        return Ok(HashMap::new());
    }
    let query = sqlx::query_as("SELECT group_id, due_at FROM fleets WHERE group_id = ANY($1)");
    Ok(query.bind(groups).fetch_all(db.connection()?).await?.into_iter().collect())
}

/// Hears of nudges sooner than polling would. Some may be missed.
pub struct Nudges(PgListener);

impl Nudges {
    pub async fn listen(store: &Store) -> Result<Self> {
        let mut listener = store.listener().await?;
        listener.listen("tidegate_fleets").await?;
        Ok(Self(listener))
    }

    pub async fn next(&mut self) -> Result<()> {
        Ok(self.0.recv().await.map(drop)?)
    }
}

/// Leases up to `most` due groups that use one of `drivers`.
///
/// Generations keep up with the clock, in microseconds. A counter would fall behind those that
/// drivers have seen when a backup is restored, or when a group's name is used again.
pub async fn claim(
    db: &mut Session,
    drivers: &[Name],
    most: usize,
    length: Duration,
) -> Result<Vec<Claim>> {
    let query = sqlx::query(
        "WITH claimed AS (
             UPDATE fleets
             SET leased = true, nudged = false,
                 generation = greatest(generation + 1, extract(epoch FROM now()) * 1000000),
                 due_at = now() + make_interval(secs => $3),
                 settled_on = CASE WHEN NOT nudged AND NOT leased THEN settled_on END
             WHERE group_id = ANY(ARRAY(
                 SELECT group_id FROM fleets WHERE due_at <= now() AND driver = ANY($1)
                 ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
             RETURNING group_id, generation, driver, settled_on
         )
         SELECT claimed.*, g.* FROM claimed,
         LATERAL (SELECT name, launch FROM groups WHERE id = group_id LIMIT 1) AS g",
    );
    let query = query.bind(drivers).bind(Size::saturating(most)).bind(length.as_secs_f64());
    let query = query.try_map(|row: PgRow| {
        Ok(Claim {
            lease: Lease {
                group: row.try_get("group_id")?,
                generation: row.try_get("generation")?,
            },
            name: row.try_get("name")?,
            driver: row.try_get("driver")?,
            launch: row.try_get::<Json<_>, _>("launch")?.0,
            settled_on: row.try_get("settled_on")?,
        })
    });
    Ok(query.fetch_all(db.connection()?).await?)
}

/// Extends a lease, and says whether the group has been nudged. `None` if the lease is lost.
pub async fn renew(db: &mut Session, lease: Lease, length: Duration) -> Result<Option<bool>> {
    let query = sqlx::query_scalar(
        "UPDATE fleets SET due_at = now() + make_interval(secs => $3)
         WHERE group_id = $1 AND generation = $2 AND leased
         RETURNING nudged",
    );
    let query = query.bind(lease.group).bind(lease.generation).bind(length.as_secs_f64());
    Ok(query.fetch_optional(db.connection()?).await?)
}

/// Ends leases, each with the time until its group is next due. A row that is locked is passed
/// over and given back, so that one group cannot hold up the rest.
pub async fn release(db: &mut Session, leases: &[(Lease, Duration)]) -> Result<Vec<GroupId>> {
    let query = sqlx::query_scalar(
        "WITH free AS (
             SELECT group_id FROM fleets WHERE group_id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED
         ), released AS (
             UPDATE fleets
             SET leased = false,
                 due_at = now() + make_interval(secs => CASE WHEN nudged THEN 0 ELSE ended.wait END)
             FROM unnest($1, $2, $3) AS ended (group_id, generation, wait)
             WHERE fleets.group_id = ANY(ARRAY(SELECT group_id FROM free))
               AND (fleets.group_id, fleets.generation) = (ended.group_id, ended.generation)
         )
         SELECT group_id FROM fleets WHERE group_id = ANY($1) EXCEPT SELECT group_id FROM free",
    )
    .bind(column(leases, |(lease, _)| lease.group))
    .bind(column(leases, |(lease, _)| lease.generation))
    .bind(column(leases, |(_, wait)| wait.as_secs_f64()));
    Ok(query.fetch_all(db.connection()?).await?)
}

/// Reads a fleet, and keeps its lease from changing hands until the transaction ends. `None` if
/// the lease is lost. Lock the group first.
pub async fn lock(db: &mut Session, lease: Lease) -> Result<Option<Fleet>> {
    let query = sqlx::query(
        "SELECT * FROM fleets WHERE group_id = $1 AND generation = $2 AND leased FOR NO KEY UPDATE",
    );
    let query = query.bind(lease.group).bind(lease.generation).try_map(|row: PgRow| {
        Ok(Fleet {
            members: std::collections::BTreeMap::new(),
            failures: row.try_get::<Size, _>("failures")?.get(),
            retry_at: row.try_get("retry_at")?,
            idle_rounds: row.try_get::<Size, _>("idle_rounds")?.get(),
            strikes: row.try_get::<Size, _>("strikes")?.get(),
            struck_at: row.try_get("struck_at")?,
            published: row.try_get("published")?,
            failed_reload: row.try_get("failed_reload")?,
            attached: row.try_get::<Vec<_>, _>("attached")?.into_iter().collect(),
        })
    });
    let Some(mut fleet) = query.fetch_optional(db.connection()?).await? else { return Ok(None) };
    let members = members::list(db, lease.group, 0, None).await?;
    fleet.members = members.into_iter().map(|member| (member.number, member)).collect();
    Ok(Some(fleet))
}

/// Writes what differs between the fleet as it was read and as it is.
pub async fn save(
    db: &mut Session,
    group: GroupId,
    before: &Fleet,
    fleet: &Fleet,
    settled_on: Option<Digest>,
) -> Result<()> {
    sqlx::query(
        "UPDATE fleets
         SET (failures, strikes, struck_at, published, attached, settled_on, retry_at, idle_rounds,
              failed_reload)
           = ($2, $3, $4, $5, $6, $7, $8, $9, $10)
         WHERE group_id = $1",
    )
    .bind(group)
    .bind(Size::saturating(fleet.failures))
    .bind(Size::saturating(fleet.strikes))
    .bind(fleet.struck_at)
    .bind(fleet.published)
    .bind(fleet.attached.iter().collect::<Vec<_>>())
    .bind(settled_on)
    .bind(fleet.retry_at)
    .bind(Size::saturating(fleet.idle_rounds))
    .bind(fleet.failed_reload)
    .execute(db.connection()?)
    .await?;

    let gone = before.members.keys().copied().filter(|number| !fleet.members.contains_key(number));
    members::delete(db, group, &gone.collect::<Vec<_>>()).await?;
    let changed = fleet.members.values().filter(|it| before.members.get(&it.number) != Some(it));
    members::put(db, group, &changed.collect::<Vec<_>>()).await
}
