//! Bringing the schema up to date.

use std::time::Duration;

use sqlx::{Connection, PgConnection, migrate::Migrator, postgres::PgConnectOptions};
use tokio::time::timeout;

use super::connect::{connect, prepare};
use crate::store::{Error, Result, Session};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Replicas that start together migrate one at a time. A schema that a later release has migrated
/// is accepted unless it is marked incompatible, which allows rolling upgrades.
pub async fn migrate(options: PgConnectOptions) -> Result<()> {
    let connected = timeout(CONNECT_TIMEOUT, connect(&prepare(options))).await;
    let mut connection = connected.map_err(|late| sqlx::Error::Io(late.into()))??;
    let mut transaction = connection.begin().await?;
    // The migrator's own lock belongs to a session, which PgBouncer may hand to another.
    sqlx::raw_sql(
        "SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL lock_timeout = 0; \
         SELECT pg_advisory_xact_lock(hashtext('tidegate migrations'))",
    )
    .execute(&mut *transaction)
    .await?;

    let mut migrator = migrator();
    migrator.set_locking(false).set_ignore_missing(true);
    migrator.run(&mut *transaction).await.map_err(Error::Migration)?;
    if requires_more(&mut transaction).await? {
        return Err(Error::TooNew);
    }
    transaction.commit().await?;
    Ok(connection.close().await?)
}

/// Whether a later release has since migrated the schema beyond what this one can work with.
pub async fn is_too_new(db: &mut Session) -> Result<bool> {
    requires_more(db.connection()?).await
}

async fn requires_more(connection: &mut PgConnection) -> Result<bool> {
    let required = sqlx::query_scalar("SELECT required_migration FROM installation");
    let required = required.fetch_one(connection).await?;
    Ok(!migrator().version_exists(required))
}

fn migrator() -> Migrator {
    sqlx::migrate!()
}
