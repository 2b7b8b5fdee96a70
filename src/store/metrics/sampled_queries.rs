//! The tables `sampled_queries` and `sampling`: what to ask each source, and when.

use std::collections::HashMap;

use serde_json::json;

use crate::{
    domain::{
        metric::{DueQuery, Metric, Query, Sampling, SeriesKey, Watcher},
        value::{name::Name, seconds::Seconds},
    },
    store::{
        Result, Session,
        db::{columns::column, rows},
    },
};

/// A watcher, with what it now watches and its period.
pub(in crate::store) type Watch<'a> = (Watcher, Option<(&'a Metric, Seconds)>);

/// Makes the table agree with these watchers.
pub(in crate::store) async fn set(db: &mut Session, watches: &[Watch<'_>]) -> Result<()> {
    if watches.is_empty() {
        return Ok(());
    }
    let ids = |watcher| match watcher {
        Watcher::Alarm(id) => (Some(id), None),
        Watcher::Policy(id) => (None, Some(id)),
    };
    let (alarms, policies): (Vec<_>, Vec<_>) = watches.iter().map(|(it, _)| ids(*it)).unzip();
    let delete =
        sqlx::query("DELETE FROM sampled_queries WHERE alarm_id = ANY($1) OR policy_id = ANY($2)");
    delete.bind(alarms).bind(policies).execute(db.connection()?).await?;
    let row = |(watcher, now): &Watch<'_>| {
        let ((metric, period), (alarm, policy)) = ((*now)?, ids(*watcher));
        let query = metric.query()?;
        Some(json!({
            "series": rows::bytes(&metric.key(*watcher).0),
            "alarm_id": alarm,
            "policy_id": policy,
            "source": query.source,
            "query": query.text,
            "period": period,
            "every": Query::interval(period),
        }))
    };
    let queries: Vec<_> = watches.iter().filter_map(row).collect();
    let sampling =
        queries.iter().map(|it| json!({"series": it.get("series"), "source": it.get("source")}));
    let sampling = sampling.collect();
    rows::insert(db, "sampled_queries", queries).await?;
    rows::insert(db, "sampling", sampling).await
}

/// Takes up to `most` of a source's due queries. A sample that is then lost is missing data.
///
/// Each is next due a second before its interval ends, so that evaluations get fresh values.
pub async fn claim(db: &mut Session, source: &Name, most: u32) -> Result<Vec<DueQuery>> {
    let query = sqlx::query_as(
        "UPDATE sampling
         SET due_at = date_bin(make_interval(secs => every), now() + interval '1s', 'epoch')
                      + make_interval(secs => every - 1),
             steady_since = CASE WHEN now() < due_at + make_interval(secs => every)
                                 THEN least(steady_since, now()) ELSE now() END
         FROM sampled_queries AS query
         WHERE query.series = sampling.series AND sampling.series = ANY(ARRAY(
             SELECT series FROM sampling WHERE source = $1 AND due_at <= now()
             ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
         RETURNING query.series, query.query, period, alarm_id IS NOT NULL, now()",
    );
    let rows = query.bind(source).bind(i64::from(most)).fetch_all(db.connection()?).await?;
    let due = |(series, query, period, is_for_alarm, at)| DueQuery {
        series,
        query,
        period,
        is_for_alarm,
        at,
    };
    Ok(rows.into_iter().map(due).collect())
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
        "WITH changed AS (
             SELECT new.*, old.error IS DISTINCT FROM new.error AS has_new_error
             FROM unnest($1, $2, $3) AS new (series, error, partial)
             JOIN sampled_queries AS old USING (series)
             WHERE (old.error, old.partial) IS DISTINCT FROM (new.error, new.partial)
             FOR NO KEY UPDATE OF old SKIP LOCKED
         ), unsteady AS (
             UPDATE sampling SET steady_since = now()
             FROM changed WHERE sampling.series = changed.series AND has_new_error
         )
         UPDATE sampled_queries AS query SET error = changed.error, partial = changed.partial
         FROM changed WHERE query.series = changed.series",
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
         FROM sampled_queries LEFT JOIN sampling USING (series) WHERE series = ANY($1)",
    );
    let rows: Vec<_> = query.bind(series).fetch_all(db.connection()?).await?;
    let state = |(series, every, error, partial, answered_since)| {
        (series, Sampling { every, error, partial, answered_since })
    };
    Ok(rows.into_iter().map(state).collect())
}
