//! The tables `series` and `datapoints`.

use std::collections::{BTreeMap, HashMap, HashSet};

use sqlx::types::Json;

use super::sampled_queries;
use crate::{
    domain::{
        Time,
        metric::{Aggregate, Buckets, Measured, NearMiss, Resolution, Series, SeriesKey, Window},
        value::{name::Name, seconds::Seconds},
    },
    store::{Result, Session, db::columns::column},
};

/// Notes that series are in use. If any is new, it gives how many there now are.
pub async fn register(
    db: &mut Session,
    series: &BTreeMap<SeriesKey, Series>,
) -> Result<Option<i64>> {
    let known: Vec<(SeriesKey, bool)> = sqlx::query_as(
        "SELECT key, seen_at > now() - interval '1 hour' FROM series WHERE key = ANY($1)",
    )
    .bind(series.keys().collect::<Vec<_>>())
    .fetch_all(db.connection()?)
    .await?;
    let fresh: HashSet<_> = known.iter().filter(|(_, fresh)| *fresh).map(|(key, _)| key).collect();
    let rows: Vec<_> = series.iter().filter(|(key, _)| !fresh.contains(key)).collect();
    if rows.is_empty() {
        return Ok(None);
    }
    // The lock lets one writer add series at a time, which keeps the count exact.
    let lock = sqlx::query("SELECT pg_advisory_xact_lock(hashtext('tidegate series'))");
    lock.execute(db.connection()?).await?;
    sqlx::query(
        "INSERT INTO series (key, name, labels, seen_at) SELECT *, now() FROM unnest($1, $2, $3)
         ON CONFLICT (key) DO UPDATE SET seen_at = excluded.seen_at",
    )
    .bind(column(&rows, |(key, _)| **key))
    .bind(column(&rows, |(_, series)| series.name.as_str()))
    .bind(column(&rows, |(_, series)| Json(&series.labels)))
    .execute(db.connection()?)
    .await?;
    if known.len() == series.len() {
        return Ok(None);
    }
    Ok(Some(sqlx::query_scalar("SELECT count(*) FROM series").fetch_one(db.connection()?).await?))
}

/// For each of `watched` that has no data, a similar series among those of the groups in `only`. It
/// is only a hint, so the search stops early if many series share the name.
pub async fn near_misses(
    db: &mut Session,
    only: Option<&[Name]>,
    watched: &[&Series],
) -> Result<HashMap<SeriesKey, NearMiss>> {
    if watched.is_empty() {
        return Ok(HashMap::new());
    }
    // `seen_at` is up to an hour behind.
    let query = sqlx::query_as(
        "SELECT watched.key, jsonb_build_object('name', watched.name, 'labels', near.labels),
                own.seen_at + interval '1 hour', now()
         FROM unnest($1, $2, $3) AS watched (key, name, labels)
         LEFT JOIN series AS own USING (key),
         LATERAL (SELECT labels
                  FROM (SELECT labels FROM series
                        WHERE name = watched.name AND seen_at > now() - interval '2 hours'
                        LIMIT 1000) AS named
                  WHERE (labels @> watched.labels OR labels <@ watched.labels)
                    AND ($4::text[] IS NULL OR labels->>'group' = ANY($4))
                  LIMIT 1) AS near
         WHERE own.key IS NULL OR own.seen_at <= now() - interval '2 hours'",
    )
    .bind(column(watched, |series| series.key()))
    .bind(column(watched, |series| series.name.as_str()))
    .bind(column(watched, |series| Json(&series.labels)))
    .bind(only);
    let found: Vec<_> = query.fetch_all(db.connection()?).await?;
    let near = |(key, Json(pushed), last, now): (_, _, Option<Time>, _)| {
        (key, NearMiss { pushed, silent_for: last.map(|last| Seconds::since(last, now)) })
    };
    Ok(found.into_iter().map(near).collect())
}

pub async fn add(db: &mut Session, buckets: &Buckets) -> Result<()> {
    let rows: Vec<_> = buckets.iter().collect();
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO datapoints AS old (series, width, at, expires_at, count, sum, min, max, partial)
         SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (series, width, at) DO UPDATE
         SET count = old.count + excluded.count, sum = old.sum + excluded.sum,
             min = least(old.min, excluded.min), max = greatest(old.max, excluded.max),
             partial = old.partial OR excluded.partial",
    )
    .bind(column(&rows, |((series, _, _), _)| *series))
    .bind(column(&rows, |((_, resolution, _), _)| resolution.width()))
    .bind(column(&rows, |((_, _, at), _)| *at))
    .bind(column(&rows, |((_, resolution, at), _)| *at + resolution.kept()))
    .bind(column(&rows, |(_, aggregate)| aggregate.count))
    .bind(column(&rows, |(_, aggregate)| aggregate.sum))
    .bind(column(&rows, |(_, aggregate)| aggregate.min))
    .bind(column(&rows, |(_, aggregate)| aggregate.max))
    .bind(column(&rows, |(_, aggregate)| aggregate.partial))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

/// What each series held during its window, in the order asked.
pub async fn measure(db: &mut Session, wanted: &[(SeriesKey, Window)]) -> Result<Vec<Measured>> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let rows: Vec<(i64, Time, f64, f64, f64, f64, bool)> = sqlx::query_as(
        "SELECT wanted.place, periods.*
         FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY
           AS wanted (series, width, period, since, until, place),
         LATERAL (SELECT date_bin(make_interval(secs => wanted.period), at, wanted.since),
                         sum(count), sum(sum), min(min), max(max), bool_or(partial)
                  FROM datapoints
                  WHERE series = wanted.series AND width = wanted.width
                    AND at >= wanted.since AND at < wanted.until
                  GROUP BY 1) AS periods",
    )
    .bind(column(wanted, |(series, _)| *series))
    .bind(column(wanted, |(_, window)| Resolution::of(window.period).width()))
    .bind(column(wanted, |(_, window)| window.period))
    .bind(column(wanted, |(_, window)| window.start()))
    .bind(column(wanted, |(_, window)| window.end))
    .fetch_all(db.connection()?)
    .await?;

    let mut by_place: HashMap<i64, Vec<(Time, Aggregate)>> = HashMap::new();
    for (place, at, count, sum, min, max, partial) in rows {
        by_place.entry(place).or_default().push((at, Aggregate { count, sum, min, max, partial }));
    }
    let mut states = sampled_queries::states(db, &column(wanted, |(series, _)| *series)).await?;
    let measured = (1..).zip(wanted).map(|(place, (series, window))| {
        let mut measured = window.measure(by_place.remove(&place).unwrap_or_default());
        measured.sampling = states.remove(series);
        measured
    });
    Ok(measured.collect())
}
