//! The table `clock`.

use sqlx::{FromRow, Row, postgres::PgRow};

use crate::{
    domain::{
        Time,
        clock::{Clock, Rewind, Step},
    },
    store::{Result, Session},
};

/// The stored record of the clock, and the present time.
#[derive(Debug, Clone, Copy)]
pub struct ClockRow {
    pub clock: Clock,
    pub revision: i64,
    pub now: Time,
}

pub async fn read(db: &mut Session) -> Result<ClockRow> {
    let query = sqlx::query_as("SELECT *, clock_timestamp() AS now FROM clock");
    Ok(query.fetch_one(db.connection()?).await?)
}

/// Writes the row if it is still at `revision`, and says whether it was.
///
/// The commit waits for neither the disk nor a standby. The log is written in order, so whatever
/// later commit survives a crash, this one does too.
pub async fn update(db: &mut Session, revision: i64, clock: &Clock) -> Result<bool> {
    let query = sqlx::query(
        "UPDATE clock
         SET (revision, seen_at, step_from, step_to, prune_after, rewind_from, rewind_to,
              rewind_undoes)
           = ($1 + 1, $2, $3, $4, $5, $6, $7, $8)
         WHERE revision = $1 AND set_config('synchronous_commit', 'off', true) = 'off'",
    )
    .bind(revision)
    .bind(clock.seen_at)
    .bind(clock.step.map(|step| step.from))
    .bind(clock.step.map(|step| step.to))
    .bind(clock.prune_after)
    .bind(clock.rewind.map(|rewind| rewind.step.from))
    .bind(clock.rewind.map(|rewind| rewind.step.to))
    .bind(clock.rewind.and_then(|rewind| rewind.undoes));
    Ok(query.execute(db.connection()?).await?.rows_affected() > 0)
}

impl FromRow<'_, PgRow> for ClockRow {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let step = |from: &str, to: &str| -> sqlx::Result<_> {
            let ends = Option::zip(row.try_get(from)?, row.try_get(to)?);
            Ok(ends.map(|(from, to)| Step { from, to }))
        };
        let undoes = row.try_get("rewind_undoes")?;
        let clock = Clock {
            seen_at: row.try_get("seen_at")?,
            step: step("step_from", "step_to")?,
            prune_after: row.try_get("prune_after")?,
            rewind: step("rewind_from", "rewind_to")?.map(|step| Rewind { step, undoes }),
        };
        Ok(Self { clock, revision: row.try_get("revision")?, now: row.try_get("now")? })
    }
}
