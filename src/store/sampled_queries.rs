//! The table `sampled_queries`: what to ask each source, and when.

use std::collections::HashMap;

use super::{Result, Session, columns::column};
use crate::domain::{
    Time,
    metric::{DueQuery, Metric, Query, Sampling, SeriesKey, Watcher},
    name::Name,
    seconds::Seconds,
};

/// Makes the table agree with what a watcher now watches, and with its period.
pub async fn set(
    db: &mut Session,
    watcher: Watcher,
    now: Option<(&Metric, Seconds)>,
) -> Result<()> {
    let (alarm, policy) = match watcher {
        Watcher::Alarm(id) => (Some(id), None),
        Watcher::Policy(id) => (None, Some(id)),
    };
    let delete = sqlx::query("DELETE FROM sampled_queries WHERE alarm_id = $1 OR policy_id = $2");
    delete.bind(alarm).bind(policy).execute(db.connection()?).await?;
    let Some((metric @ Metric::Query(query), period)) = now else { return Ok(()) };
    sqlx::query(
        "INSERT INTO sampled_queries (series, alarm_id, policy_id, source, query, every)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(metric.key(watcher))
    .bind(alarm)
    .bind(policy)
    .bind(&query.source)
    .bind(&query.text)
    .bind(Query::interval(period))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

/// Takes up to `most` of a source's due queries. A sample that is then lost is missing data.
///
/// Each is next due a second before its interval ends, so that evaluations get fresh values.
pub async fn claim(db: &mut Session, source: &Name, most: u32) -> Result<Vec<DueQuery>> {
    let query = sqlx::query_as(
        "UPDATE sampled_queries
         SET due_at = date_bin(make_interval(secs => every), now() + interval '1s', 'epoch')
                      + make_interval(secs => every - 1),
             steady_since = CASE WHEN now() < due_at + make_interval(secs => every)
                                 THEN least(steady_since, now()) ELSE now() END
         WHERE series = ANY(ARRAY(
             SELECT series FROM sampled_queries WHERE source = $1 AND due_at <= now()
             ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
         RETURNING series, query, now()",
    );
    let rows: Vec<(SeriesKey, String, Time)> =
        query.bind(source).bind(i64::from(most)).fetch_all(db.connection()?).await?;
    Ok(rows.into_iter().map(|(series, query, at)| DueQuery { series, query, at }).collect())
}

/// What was wrong with a query's last sample, if anything was.
pub struct Outcome {
    pub series: SeriesKey,
    pub error: Option<String>,
    pub partial: Option<String>,
}

/// Notes how each query's last sample went. A locked row is left to its next sample.
pub async fn note(db: &mut Session, rows: &[Outcome]) -> Result<()> {
    sqlx::query(
        "UPDATE sampled_queries AS query
         SET error = changed.error, partial = changed.partial,
             steady_since = CASE WHEN query.error IS DISTINCT FROM changed.error
                                 THEN now() ELSE steady_since END
         FROM (SELECT new.* FROM unnest($1, $2, $3) AS new (series, error, partial)
               JOIN sampled_queries AS old USING (series)
               WHERE (old.error, old.partial) IS DISTINCT FROM (new.error, new.partial)
               FOR NO KEY UPDATE OF old SKIP LOCKED) AS changed
         WHERE query.series = changed.series",
    )
    .bind(column(rows, |row| row.series))
    .bind(column(rows, |row| row.error.as_deref()))
    .bind(column(rows, |row| row.partial.as_deref()))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

/// How the sampling is going, for those of the series that are sampled.
pub async fn states(
    db: &mut Session,
    series: &[SeriesKey],
) -> Result<HashMap<SeriesKey, Sampling>> {
    if series.is_empty() {
        return Ok(HashMap::new());
    }
    let query = sqlx::query_as(
        "SELECT series, every, error, partial,
                CASE WHEN error IS NULL AND now() < due_at + make_interval(secs => every)
                     THEN steady_since END
         FROM sampled_queries WHERE series = ANY($1)",
    );
    let rows: Vec<_> = query.bind(series).fetch_all(db.connection()?).await?;
    let state = |(series, every, error, partial, answered_since)| {
        (series, Sampling { every, error, partial, answered_since })
    };
    Ok(rows.into_iter().map(state).collect())
}
