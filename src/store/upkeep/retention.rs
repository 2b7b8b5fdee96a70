//! Deleting what has expired.

use std::time::Duration;

use chrono::TimeDelta;

use crate::{
    domain::{Time, alerting::known_alarm::RETRY_HORIZON, metric::Resolution, policy::forecast},
    store::{Result, Session},
};

/// How many rows one statement deletes, so that none holds locks for long.
pub(in crate::store) const CHUNK: u32 = 2000;

/// Deletes the rows whose `$column` is before `$2`, the oldest first.
macro_rules! expired {
    ($table:literal, $column:literal $(, $also:literal)?) => {
        concat!(
            "DELETE FROM ", $table, " WHERE ctid = ANY(ARRAY(SELECT ctid FROM ", $table,
            " WHERE ", $column, " < $2",
            $(" AND ", $also, " < $2",)?
            " ORDER BY ", $column, " LIMIT $1 FOR UPDATE SKIP LOCKED))"
        )
    };
}

/// How long to keep what has no time of expiry of its own.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    pub history: Duration,
    pub audit: Duration,
}

/// Deletes a chunk from each table, and says whether there may be more.
pub async fn prune(
    db: &mut Session,
    Retention { history, audit }: Retention,
    now: Time,
) -> Result<bool> {
    // A series outlives its datapoints, and `seen_at` is up to an hour behind.
    let series = Duration::from(Resolution::Minute.kept()) + Duration::from_hours(1);
    let tables = [
        (expired!("activities", "at", "last_at"), history),
        (expired!("ready_changes", "at"), history),
        (expired!("alarm_transitions", "at"), history),
        (expired!("audit", "at"), audit),
        (expired!("receipts", "at"), RETRY_HORIZON.into()),
        (expired!("known_alarms", "expires_at"), Duration::ZERO),
        (expired!("sign_ins", "expires_at"), Duration::ZERO),
        (expired!("datapoints", "expires_at"), Duration::ZERO),
        (expired!("unlogged_datapoints", "expires_at"), Duration::ZERO),
        (expired!("forecast_hours", "hour"), Duration::from_mins(forecast::KEPT.unsigned_abs())),
        (expired!("series", "seen_at"), series),
    ];
    let mut more = false;
    for (sql, age) in tables {
        let cutoff = TimeDelta::from_std(age).ok().and_then(|age| now.checked_sub_signed(age));
        let cutoff = cutoff.unwrap_or_default().max(Time::UNIX_EPOCH);
        let query = sqlx::query(sql).bind(i64::from(CHUNK)).bind(cutoff);
        more |= query.execute(db.connection()?).await?.rows_affected() == u64::from(CHUNK);
    }
    Ok(more)
}
