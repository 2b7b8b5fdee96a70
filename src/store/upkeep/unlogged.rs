//! Filling the unlogged tables again, after a crash of Postgres or a failover has emptied them.

use std::time::Duration;

use crate::{
    domain::Time,
    store::{Result, Session},
};

/// When they were filled. `None` if they have been emptied since.
pub async fn filled_at(db: &mut Session) -> Result<Option<Time>> {
    let query = sqlx::query_scalar("SELECT filled_at FROM unlogged");
    Ok(query.fetch_optional(db.connection()?).await?)
}

/// Adds the rows that are missing, and gives what [`filled_at`] now will. A replica may still trust
/// a lease that was lost, so a group is due only once any `lease` has run out.
pub async fn fill(db: &mut Session, lease: Duration) -> Result<Time> {
    // One replica at a time: each takes the row of `unlogged` before it adds any other.
    let query = sqlx::query_scalar(
        "WITH filled AS (
             INSERT INTO unlogged DEFAULT VALUES
             ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING filled_at
         ), new_leases AS (
             INSERT INTO leases (group_id, driver, due_at)
             SELECT group_id, driver, now() + make_interval(secs => $1) FROM filled, fleets
             WHERE NOT EXISTS (SELECT FROM leases WHERE leases.group_id = fleets.group_id)
             ON CONFLICT DO NOTHING
         ), new_sampling AS (
             INSERT INTO sampling (series, source)
             SELECT series, source FROM filled, sampled_queries AS query
             WHERE NOT EXISTS (SELECT FROM sampling WHERE sampling.series = query.series)
             ON CONFLICT DO NOTHING
         ), new_policy_states AS (
             INSERT INTO policy_states (policy_id, group_id, due_at)
             SELECT id, group_id, 'epoch' FROM filled, policies
             WHERE due_at IS NOT NULL AND NOT EXISTS (SELECT FROM policy_states WHERE policy_id = id)
             ON CONFLICT DO NOTHING
         )
         SELECT filled_at FROM filled",
    );
    Ok(query.bind(lease.as_secs_f64()).fetch_one(db.connection()?).await?)
}
