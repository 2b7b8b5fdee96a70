//! The statements of a rewind, which moves stored times back after the clock was put back.
//!
//! Groups and alarms are loaded, and rewound by the domain. The times that are changed here in
//! place are those which only SQL reads, and those of the history.

use std::{ops::Range, time::Duration};

use sqlx::{Postgres, Row, postgres::PgArguments, query::Query};

use super::retention::CHUNK;
use crate::{
    domain::{
        Time,
        alerting::alarm::Alarm,
        clock::Step,
        metric::Resolution,
        value::{
            id::{AlarmId, GroupId},
            seconds::Seconds,
        },
    },
    store::{
        Result, Session,
        scaling::{groups::IfLocked, stored_groups},
    },
};

/// How far a statement got with the rows that it was meant for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chunk {
    /// It changed them all.
    Last,
    /// It changed all that were not locked.
    Locked,
    /// It changed as many as one statement may.
    Full,
}

/// Applies `$change` to a chunk of the rows of `$table` that meet `$condition` and are not locked.
macro_rules! chunk {
    ($change:expr, $table:literal, $condition:expr) => {
        concat!(
            "WITH changed AS (",
            $change,
            " WHERE ctid = ANY(ARRAY(SELECT ctid FROM ",
            $table,
            " WHERE ",
            $condition,
            " LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)) RETURNING 1) ",
            "SELECT (SELECT count(*) FROM changed) AS changed, count(*) AS found ",
            "FROM (SELECT FROM ",
            $table,
            " WHERE ",
            $condition,
            " LIMIT $1) AS wanted"
        )
    };
}

/// Brings `$column` back to the present, plus any `$margin`.
macro_rules! clamp {
    ($table:literal, $column:literal $(, $margin:literal)?) => {
        chunk!(
            concat!("UPDATE ", $table, " SET ", $column, " = clock_timestamp()" $(, $margin)?),
            $table,
            concat!($column, " > clock_timestamp()" $(, $margin)?)
        )
    };
}

/// The true time of `$column`, which was written before the clock stepped back `$4` seconds to
/// `$5`.
macro_rules! corrected {
    ($column:literal) => {
        concat!("least(", $column, " - make_interval(secs => $4), $5)")
    };
}

/// Corrects `$column` where it lies between `$2` and `$3`.
macro_rules! restamp {
    ($table:literal, $column:literal $(, $also:expr)*) => {
        chunk!(
            concat!("UPDATE ", $table, " SET ", $column, " = ", corrected!($column) $(, $also)*),
            $table,
            concat!($column, " >= $2 AND ", $column, " < $3 AND ", $column, " > clock_timestamp()")
        )
    };
}

/// Every group and every alarm.
pub async fn ids(db: &mut Session) -> Result<(Vec<GroupId>, Vec<AlarmId>)> {
    let query = sqlx::query_as(
        "SELECT ARRAY(SELECT id FROM groups ORDER BY id), ARRAY(SELECT id FROM alarms ORDER BY id)",
    );
    Ok(query.fetch_one(db.connection()?).await?)
}

/// Adds to the groups the alarms that their policies know of with a time after `now`.
pub async fn load_future_alarms(
    db: &mut Session,
    groups: &mut stored_groups::Groups,
    now: Time,
) -> Result<()> {
    let query = sqlx::query_as(
        "SELECT known_alarms.* FROM policies JOIN known_alarms ON policy_id = id
         WHERE group_id = ANY($1)
           AND greatest(event_at, known_alarms.changed_at, resolve_heard_at, resolve_ends_at) > $2",
    );
    let query = query.bind(groups.keys().collect::<Vec<_>>()).bind(now);
    stored_groups::add_alarms(groups, query.fetch_all(db.connection()?).await?);
    Ok(())
}

/// Caps each lease at its normal length, and makes groups without one due for the reconciler.
pub async fn cap_next_rounds(db: &mut Session, groups: &[GroupId], lease: Duration) -> Result<()> {
    let query = sqlx::query(
        "UPDATE leases
         SET due_at = least(
             due_at, clock_timestamp() + make_interval(secs => CASE WHEN leased THEN $2 ELSE 0 END))
         WHERE group_id = ANY($1)",
    );
    query.bind(groups).bind(lease.as_secs_f64()).execute(db.connection()?).await?;
    Ok(())
}

pub async fn lock_alarms(
    db: &mut Session,
    ids: &[AlarmId],
    if_locked: IfLocked,
) -> Result<Vec<Alarm>> {
    let query = sqlx::query_as(match if_locked {
        IfLocked::Skip => "SELECT * FROM alarms WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED",
        IfLocked::Wait => "SELECT * FROM alarms WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE",
    });
    Ok(query.bind(ids).fetch_all(db.connection()?).await?)
}

/// Makes the queries due that would wait for longer than their interval.
pub async fn sampled_queries(db: &mut Session) -> Result<Chunk> {
    let sql = chunk!(
        "UPDATE sampling SET due_at = now()",
        "sampling",
        "due_at > clock_timestamp() + make_interval(secs => 1 + (
             SELECT every FROM sampled_queries WHERE sampled_queries.series = sampling.series))"
    );
    run(db, [limited(sql)]).await
}

/// Moves back the ends of sign-ins, and the times of last use, which are not written again while
/// they seem recent.
pub async fn last_uses(db: &mut Session, sign_in: Seconds) -> Result<Chunk> {
    let sign_ins = clamp!("sign_ins", "expires_at", " + make_interval(secs => $2)");
    let queries = [
        limited(clamp!("tokens", "last_used_at")),
        limited(clamp!("webhooks", "last_received_at")),
        limited(clamp!("series", "seen_at")),
        limited(sign_ins).bind(sign_in),
    ];
    run(db, queries).await
}

/// Corrects what was written at `times` that the `step` back has shown to be false.
///
/// A corrected activity gets a fold key of its own, or it could collide with a row of its true
/// hour. So it keeps its id, and nothing more folds into it.
pub async fn history(db: &mut Session, times: Range<Time>, step: Step) -> Result<Chunk> {
    let statements = [
        restamp!(
            "activities",
            "at",
            ", story = story || '#' || id, retry_at = retry_at - make_interval(secs => $4)",
            ", last_at = least(",
            corrected!("last_at"),
            ", date_trunc('hour', ",
            corrected!("at"),
            ", 'UTC') + interval '00:59:59.999999')"
        ),
        restamp!("audit", "at"),
        restamp!("ready_changes", "at"),
        restamp!("alarm_transitions", "at"),
        restamp!("alarms", "state_since"),
        restamp!("receipts", "at"),
    ];
    let size = step.size().as_seconds_f64();
    let bind = |sql| limited(sql).bind(times.start).bind(times.end).bind(size).bind(step.to);
    run(db, statements.map(bind)).await
}

/// Deletes the datapoints whose buckets start at `times`.
pub async fn drop_datapoints(db: &mut Session, times: Range<Time>) -> Result<Chunk> {
    // The index begins with `expires_at`.
    macro_rules! delete {
        ($table:literal) => {
            chunk!(
                concat!("DELETE FROM ", $table),
                $table,
                "expires_at BETWEEN $2 AND $3 AND width = $4 AND at >= $5 AND at < $6"
            )
        };
    }
    let bind = |sql, it: Resolution| {
        let blocks = limited(sql).bind(it.expiry(times.start)).bind(it.expiry(times.end));
        blocks.bind(it.width()).bind(times.start).bind(times.end)
    };
    // Rows move from the first table to the second, so in this order none is missed.
    let unlogged =
        run(db, Resolution::ALL.map(|it| bind(delete!("unlogged_datapoints"), it))).await?;
    Ok(unlogged.max(run(db, Resolution::ALL.map(|it| bind(delete!("datapoints"), it))).await?))
}

type Statement = Query<'static, Postgres, PgArguments>;

fn limited(sql: &'static str) -> Statement {
    sqlx::query(sql).bind(i64::from(CHUNK))
}

async fn run<const N: usize>(db: &mut Session, statements: [Statement; N]) -> Result<Chunk> {
    let mut furthest_behind = Chunk::Last;
    for statement in statements {
        let row = statement.fetch_one(db.connection()?).await?;
        let (changed, found): (i64, i64) = (row.try_get("changed")?, row.try_get("found")?);
        if changed == i64::from(CHUNK) {
            furthest_behind = Chunk::Full;
        } else if changed < found {
            furthest_behind = furthest_behind.max(Chunk::Locked);
        }
    }
    Ok(furthest_behind)
}
