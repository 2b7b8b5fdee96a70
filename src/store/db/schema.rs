//! Bringing the schema up to date.

use std::time::Duration;

use sqlx::{
    Connection, PgConnection, SqlStr,
    migrate::{Migration, MigrationType, Migrator},
    postgres::PgConnectOptions,
};
use tokio::time::timeout;

use super::connect::{connect, prepare};
use crate::store::{Error, Result, Session};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

macro_rules! migrations {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../../migrations/", $name, ".sql")))),*]
    };
}

/// The name and the SQL of each file in `migrations/`. They are numbered from 1, in this order.
const MIGRATIONS: &[(&str, &str)] = migrations![
    "0001_access",
    "0002_groups",
    "0003_deliveries",
    "0004_history",
    "0005_fleets",
    "0006_metrics",
    "0007_manifests_and_annexes",
    "0008_members",
    "0009_metrics_and_policies",
    "0010_audit_and_events",
    "0011_upkeep",
];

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
    let required: i64 = required.fetch_one(connection).await?;
    Ok(usize::try_from(required).is_ok_and(|required| required > MIGRATIONS.len()))
}

fn migrator() -> Migrator {
    let migration = |(version, &(name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, name.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    };
    Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[tokio::test]
    async fn every_file_is_listed_under_its_own_number() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations");
        let listed = |migrator: Migrator| -> Vec<_> {
            migrator.iter().map(|it| (it.version, it.checksum.clone())).collect()
        };
        assert_eq!(listed(migrator()), listed(Migrator::new(folder).await.unwrap()));
    }
}
