//! The tables `datapoints` and `unlogged_datapoints`.

use std::collections::HashMap;

use super::sampled_queries;
use crate::{
    domain::{
        Time,
        metric::{Aggregate, Buckets, Measured, Resolution, SeriesKey, Window},
    },
    store::{Result, Session, db::columns::column, upkeep::retention::CHUNK},
};

/// Adds buckets to those that `$table` has.
macro_rules! merge {
    ($table:literal, $source:literal) => {
        concat!(
            "INSERT INTO ",
            $table,
            " AS old (series, width, at, expires_at, count, sum, min, max, partial) ",
            $source,
            " ON CONFLICT (expires_at, series, width, at) DO UPDATE
              SET count = old.count + excluded.count, sum = old.sum + excluded.sum,
                  min = least(old.min, excluded.min), max = greatest(old.max, excluded.max),
                  partial = old.partial OR excluded.partial"
        )
    };
}

pub async fn add(db: &mut Session, buckets: &Buckets) -> Result<()> {
    let sql = merge!("datapoints", "SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)");
    write(db, sql, buckets).await
}

/// As [`add`], but a crash of Postgres loses the seconds, and the minutes that are not [`close`]d.
pub async fn add_unlogged(db: &mut Session, buckets: &Buckets) -> Result<()> {
    let sql =
        merge!("unlogged_datapoints", "SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)");
    write(db, sql, buckets).await
}

/// Makes a chunk of the minutes that end by `time` durable, and says whether there may be more.
pub async fn close(db: &mut Session, time: Time) -> Result<bool> {
    let query = sqlx::query(concat!(
        "WITH closed AS (
             DELETE FROM unlogged_datapoints WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM unlogged_datapoints
                 WHERE width = 60 AND at <= $1 - interval '1 minute'
                 LIMIT $2 FOR UPDATE SKIP LOCKED))
             RETURNING series, width, at, expires_at, count, sum, min, max, partial
         ) ",
        merge!("datapoints", "SELECT * FROM closed ORDER BY series, width, at"),
    ));
    let closed = query.bind(time).bind(i64::from(CHUNK)).execute(db.connection()?).await?;
    Ok(closed.rows_affected() == u64::from(CHUNK))
}

async fn write(db: &mut Session, sql: &'static str, buckets: &Buckets) -> Result<()> {
    let rows: Vec<_> = buckets.iter().collect();
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query(sql)
        .bind(column(&rows, |((series, _, _), _)| *series))
        .bind(column(&rows, |((_, resolution, _), _)| resolution.width()))
        .bind(column(&rows, |((_, _, at), _)| *at))
        .bind(column(&rows, |((_, resolution, at), _)| resolution.expiry(*at)))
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
         FROM unnest($1, $2, $3, $4, $5, $6, $7) WITH ORDINALITY
           AS wanted (series, width, period, since, until, first_block, last_block, place),
         LATERAL (SELECT date_bin(make_interval(secs => wanted.period), at, wanted.since),
                         sum(count), sum(sum), min(min), max(max), bool_or(partial)
                  FROM (TABLE datapoints UNION ALL TABLE unlogged_datapoints) AS buckets
                  WHERE expires_at = ANY(ARRAY(
                          SELECT generate_series(first_block, last_block, make_interval(secs => $8))))
                    AND series = wanted.series AND width = wanted.width
                    AND at >= wanted.since AND at < wanted.until
                  GROUP BY 1) AS periods",
    )
    .bind(column(wanted, |(series, _)| *series))
    .bind(column(wanted, |(_, window)| Resolution::of(window.period).width()))
    .bind(column(wanted, |(_, window)| window.period))
    .bind(column(wanted, |(_, window)| window.start()))
    .bind(column(wanted, |(_, window)| window.end))
    .bind(column(wanted, |(_, window)| Resolution::of(window.period).expiry(window.start())))
    .bind(column(wanted, |(_, window)| Resolution::of(window.period).expiry(window.end)))
    .bind(Resolution::BLOCK)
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
