//! The table `leases`: which replica works on a group, and when it is next due.

use std::{collections::HashMap, time::Duration};

use sqlx::{
    FromRow, Row,
    postgres::{PgListener, PgRow},
    types::Json,
};

use crate::{
    domain::{
        Time,
        reconcile::{driver::Launch, plan::Digest},
        value::{id::GroupId, name::Name, size::Size},
    },
    store::{
        Result, Session, Store,
        db::{columns::column, writes::Writes},
    },
};

/// The right to work on a group. It ends when a newer generation is given out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lease {
    pub group: GroupId,
    pub generation: i64,
}

impl FromRow<'_, PgRow> for Lease {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self { group: row.try_get("group_id")?, generation: row.try_get("generation")? })
    }
}

/// A lease, with all that is needed to observe its group.
#[derive(Debug, Clone)]
pub struct Claim {
    pub lease: Lease,
    pub name: Name,
    pub launch: Launch,
    pub load_balancers: Vec<Name>,
    /// The digest of a listing that needed no action. The same listing again needs no plan.
    pub settled_on: Option<Digest>,
}

/// What came of renewing a lease.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Renewal {
    Extended {
        /// The group has changed since it was last planned.
        nudged: bool,
    },
    /// Its row was locked, so it is as it was.
    Skipped,
    Lost,
}

/// Makes groups due at once, clears any back-off, and notifies the replicas at commit.
pub(in crate::store) fn add_nudges(writes: &mut Writes, groups: &[(GroupId, ())]) {
    writes.rows(groups).write(
        "UPDATE fleets SET failures = 0, retry_at = NULL, idle_rounds = 0, strikes = 0
         FROM new WHERE fleets.group_id = new.group_id
                    AND (failures + idle_rounds + strikes > 0 OR retry_at IS NOT NULL)",
    );
    make_due(writes, groups);
}

/// As a nudge, but back-offs go on. Members cause this, and one that keeps failing must not be
/// able to hurry its own replacement.
pub async fn wake(db: &mut Session, groups: &[GroupId]) -> Result<()> {
    let (mut writes, groups) = (Writes::default(), column(groups, |group| (*group, ())));
    writes.rows(&groups).write(
        "UPDATE fleets SET idle_rounds = 0
         FROM new WHERE fleets.group_id = new.group_id AND idle_rounds > 0",
    );
    make_due(&mut writes, &groups);
    writes.run(db).await.map(drop)
}

fn make_due(writes: &mut Writes, groups: &[(GroupId, ())]) {
    writes.rows(groups).write(
        "UPDATE leases
         SET nudged = true, due_at = CASE WHEN leased THEN due_at ELSE least(due_at, now()) END
         FROM new WHERE leases.group_id = new.group_id
         RETURNING pg_notify('tidegate_fleets', '')",
    );
}

/// When each group's next round is due, or its present lease ends.
pub async fn due_times(db: &mut Session, groups: &[GroupId]) -> Result<HashMap<GroupId, Time>> {
    if groups.is_empty() {
        return Ok(HashMap::new());
    }
    let query = sqlx::query_as("SELECT group_id, due_at FROM leases WHERE group_id = ANY($1)");
    Ok(query.bind(groups).fetch_all(db.connection()?).await?.into_iter().collect())
}

/// Receives nudges sooner than polling would find them. It may miss some.
pub struct Nudges(PgListener);

impl Nudges {
    pub async fn listen(store: &Store) -> Result<Self> {
        let mut listener = store.listener().await?;
        // It would try to reconnect with no pause, and use a whole core while Postgres is down.
        listener.eager_reconnect(false);
        listener.listen("tidegate_fleets").await?;
        Ok(Self(listener))
    }

    /// Waits for a nudge. `None` once the connection is lost.
    pub async fn next(&mut self) -> Option<()> {
        self.0.try_recv().await.ok()?.map(drop)
    }
}

/// Leases up to `most` due groups that use `driver`.
///
/// Generations keep up with the clock, in microseconds. A counter would fall behind those that
/// drivers have seen when a backup is restored, or when a group's name is used again.
pub async fn claim(
    db: &mut Session,
    driver: &Name,
    most: usize,
    length: Duration,
) -> Result<Vec<Claim>> {
    let query = sqlx::query(
        "WITH claimed AS (
             UPDATE leases
             SET leased = true, nudged = false,
                 generation = greatest(
                     generation + 1, extract(epoch FROM now()) * 1000000,
                     (SELECT call_generation + 1 FROM fleets WHERE fleets.group_id = leases.group_id)),
                 due_at = now() + make_interval(secs => $3),
                 settled_on = CASE WHEN NOT nudged AND NOT leased THEN settled_on END
             WHERE group_id = ANY(ARRAY(
                 SELECT group_id FROM leases WHERE due_at <= now() AND driver = $1
                 ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
             RETURNING group_id, generation, settled_on
         )
         SELECT claimed.*, g.* FROM claimed,
         LATERAL (SELECT name, launch, load_balancers FROM groups WHERE id = group_id LIMIT 1) AS g",
    );
    let query = query.bind(driver).bind(Size::saturating(most)).bind(length.as_secs_f64());
    let query = query.try_map(|row: PgRow| {
        Ok(Claim {
            lease: Lease::from_row(&row)?,
            name: row.try_get("name")?,
            launch: row.try_get::<Json<_>, _>("launch")?.0,
            load_balancers: row.try_get("load_balancers")?,
            settled_on: row.try_get("settled_on")?,
        })
    });
    Ok(query.fetch_all(db.connection()?).await?)
}

/// Stops every replica from calling each group's driver for a while.
pub(super) async fn throttle(db: &mut Session, lengths: &[(GroupId, Duration)]) -> Result<()> {
    let mut writes = Writes::default();
    writes.rows(lengths).column("seconds", Duration::as_secs_f64).write(
        "UPDATE fleets
         SET (throttled_at, throttled_until) = (now(), now() + make_interval(secs => seconds))
         FROM new WHERE fleets.group_id = new.group_id",
    );
    writes.run(db).await.map(drop)
}

/// How much longer a driver must not be called. A wait that starts in the future is ignored: it
/// was stored before the clock was put back.
pub async fn throttled_for(db: &mut Session, driver: &Name) -> Result<Option<Duration>> {
    let query = sqlx::query_scalar(
        "SELECT extract(epoch FROM max(throttled_until) - now())::float8 FROM fleets
         WHERE driver = $1 AND throttled_at <= now() AND throttled_until > now()",
    );
    let seconds: Option<f64> = query.bind(driver).fetch_one(db.connection()?).await?;
    Ok(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
}

/// Extends leases, and gives what became of each, in order. It waits for no lock.
pub async fn renew(db: &mut Session, leases: &[Lease], length: Duration) -> Result<Vec<Renewal>> {
    let query = sqlx::query_as(
        "WITH renewed AS (
             UPDATE leases SET due_at = now() + make_interval(secs => $3)
             WHERE group_id = ANY(ARRAY(
                 SELECT group_id FROM unnest($1, $2) AS ours (group_id, generation)
                 JOIN leases USING (group_id, generation) WHERE leased
                 FOR NO KEY UPDATE OF leases SKIP LOCKED))
             RETURNING group_id, generation, nudged
         )
         SELECT group_id, generation, bool_or(nudged) FROM (
             TABLE renewed
             UNION ALL
             SELECT group_id, generation, NULL FROM unnest($1, $2) AS ours (group_id, generation)
             JOIN leases USING (group_id, generation) WHERE leased
         ) AS held GROUP BY 1, 2",
    )
    .bind(column(leases, |lease| lease.group))
    .bind(column(leases, |lease| lease.generation))
    .bind(length.as_secs_f64());
    let renewal = |(group, generation, nudged): (_, _, Option<bool>)| {
        let renewal = nudged.map_or(Renewal::Skipped, |nudged| Renewal::Extended { nudged });
        (Lease { group, generation }, renewal)
    };
    let held: HashMap<_, _> =
        query.fetch_all(db.connection()?).await?.into_iter().map(renewal).collect();
    Ok(column(leases, |lease| held.get(lease).copied().unwrap_or(Renewal::Lost)))
}

/// Ends leases, each with the time until its group is next due. A row that is locked is passed
/// over and given back, so that one group cannot hold up the rest.
pub async fn release(db: &mut Session, leases: &[(Lease, Duration)]) -> Result<Vec<GroupId>> {
    let query = sqlx::query_scalar(
        "WITH free AS (
             SELECT group_id FROM leases WHERE group_id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED
         ), released AS (
             UPDATE leases
             SET leased = false,
                 due_at = now() + make_interval(secs => CASE WHEN nudged THEN 0 ELSE ended.wait END)
             FROM unnest($1, $2, $3) AS ended (group_id, generation, wait)
             WHERE ended.group_id = ANY(ARRAY(SELECT group_id FROM free))
               AND (leases.group_id, leases.generation) = (ended.group_id, ended.generation)
         )
         SELECT group_id FROM leases WHERE group_id = ANY($1) EXCEPT SELECT group_id FROM free",
    )
    .bind(column(leases, |(lease, _)| lease.group))
    .bind(column(leases, |(lease, _)| lease.generation))
    .bind(column(leases, |(_, wait)| wait.as_secs_f64()));
    Ok(query.fetch_all(db.connection()?).await?)
}
