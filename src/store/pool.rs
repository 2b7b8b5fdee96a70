//! Connections and transactions, with a bound on every wait.

use std::time::Duration;

use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool, Postgres,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{Error, Result};

/// How long a caller waits for a connection, and so how soon it learns that Postgres is down.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection that was in use this recently is not checked before it is used again.
const TRUSTED_FOR: Duration = Duration::from_millis(500);

/// Settings are made for each transaction, since behind PgBouncer a session is not ours.
/// The idle and TCP timeouts free the locks of a replica that has frozen or vanished.
macro_rules! begin {
    ($($setting:literal),+) => {
        concat!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; ",
            "SET LOCAL idle_in_transaction_session_timeout = '3s'; ",
            "SET LOCAL tcp_user_timeout = '3s'",
            $("; SET LOCAL ", $setting),+
        )
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transaction {
    /// A batch of decisions, which gives up on a locked group soon and comes back to it.
    Decide,
    /// Any other write.
    Edit,
    /// Several reads that must agree with each other.
    Read,
}

impl Transaction {
    fn begin(self) -> &'static str {
        match self {
            // Every statement of a batch finds its rows by key. Planning each afresh would cost
            // more than running it, and a plan kept from when a table was small must not scan it.
            Self::Decide => begin!(
                "lock_timeout = '250ms'",
                "plan_cache_mode = force_generic_plan",
                "enable_seqscan = off"
            ),
            Self::Edit => begin!("lock_timeout = '5s'", "statement_timeout = '8s'"),
            Self::Read => {
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
                 SET LOCAL idle_in_transaction_session_timeout = '3s'; \
                 SET LOCAL statement_timeout = '8s'"
            }
        }
    }
}

/// A pool of connections to the database.
#[derive(Debug, Clone)]
pub struct Store(pub(super) PgPool);

impl Store {
    /// Connects when first used.
    pub fn new(options: PgConnectOptions, connections: u32) -> Self {
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|connection, metadata| {
                Box::pin(async move {
                    Ok(metadata.idle_for < TRUSTED_FOR || connection.ping().await.is_ok())
                })
            })
            .connect_lazy_with(prepare(options));
        Self(pool)
    }

    /// Brings the schema up to date. Replicas that start together take turns.
    pub async fn migrate(options: PgConnectOptions) -> Result<()> {
        let connected = tokio::time::timeout(CONNECT_TIMEOUT, prepare(options).connect()).await;
        let mut connection = connected.map_err(|late| sqlx::Error::Io(late.into()))??;
        let mut transaction = connection.begin().await?;
        // The migrator's own lock belongs to a session, which PgBouncer may hand to another.
        sqlx::raw_sql(
            "SET LOCAL idle_in_transaction_session_timeout = '30s'; \
             SELECT pg_advisory_xact_lock(hashtext('tidegate migrations'))",
        )
        .execute(&mut *transaction)
        .await?;
        sqlx::migrate!()
            .set_locking(false)
            .run(&mut *transaction)
            .await
            .map_err(Error::Migration)?;
        transaction.commit().await?;
        Ok(connection.close().await?)
    }

    /// A session in which each statement commits by itself.
    pub async fn session(&self) -> Result<Session> {
        // Whatever stands in the way of a connection, a refused password too, is an outage.
        let connection = self.0.acquire().await.map_err(Error::Unavailable)?;
        Ok(Session { connection: Some(connection), in_transaction: false })
    }

    pub async fn begin(&self, kind: Transaction) -> Result<Session> {
        let mut session = self.session().await?;
        session.in_transaction = true;
        sqlx::raw_sql(kind.begin()).execute(session.connection()?).await?;
        Ok(session)
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

fn prepare(options: PgConnectOptions) -> PgConnectOptions {
    let name = options.get_application_name().unwrap_or("tidegate").to_owned();
    // PgBouncer refuses `extra_float_digits`, and floats travel in binary anyway.
    options.application_name(&name).extra_float_digits(None).disable_statement_logging()
}

/// A connection on loan from the pool. Dropping it rolls back.
///
/// sqlx's own transaction waits for ever on a connection that has gone silent, as one does in a
/// failover, and the pool would run dry. This closes such a connection instead.
#[derive(Debug)]
pub struct Session {
    connection: Option<PoolConnection<Postgres>>,
    in_transaction: bool,
}

impl Session {
    pub(super) fn connection(&mut self) -> Result<&mut PgConnection> {
        self.connection.as_deref_mut().ok_or(Error::Unavailable(sqlx::Error::PoolClosed))
    }

    /// Commits, if this is a transaction. After an error it is unknown whether that happened.
    pub async fn finish(mut self) -> Result<()> {
        if self.in_transaction {
            let commit = sqlx::raw_sql("COMMIT").execute(self.connection()?);
            commit.await.map_err(Error::Unavailable)?;
        }
        self.connection = None;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        let reset = if self.in_transaction { "ROLLBACK" } else { "" };
        tokio::spawn(async move {
            let reset = sqlx::raw_sql(reset).execute(&mut *connection);
            if !matches!(tokio::time::timeout(ACQUIRE_TIMEOUT, reset).await, Ok(Ok(_))) {
                drop(connection.detach());
            }
        });
    }
}
