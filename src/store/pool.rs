//! Connections and transactions, with a bound on every wait.
//!
//! sqlx's own pool pings every connection that comes back, which costs each decision two round
//! trips. That ping and its rollback also wait without limit on a connection that has gone silent,
//! as one does in a failover, so the pool would run dry.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use sqlx::{
    Connection, PgConnection,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{
    Error, Result,
    connect::{connect, prepare},
    turns::{Turn, Turns},
};
use crate::domain::name::Name;

/// How long a caller waits for a connection, and so how soon it learns that Postgres is down.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);

const TURN_TIMEOUT: Duration = Duration::from_secs(4);

/// A connection that takes longer over a ping or a rollback is closed.
const PING_TIMEOUT: Duration = Duration::from_secs(1);

/// A connection that was in use this recently is not checked before it is used again.
const TRUSTED_FOR: Duration = Duration::from_millis(500);

/// So that a host name is looked up again, and what a backend has cached is freed.
const LIFETIME: Duration = Duration::from_mins(30);

/// These are made for each transaction, so that they hold behind any pooler. The idle and TCP
/// timeouts free the locks of a replica that has frozen or vanished.
macro_rules! begin {
    ($($setting:expr),+) => {
        concat!(
            "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; ",
            "SET LOCAL idle_in_transaction_session_timeout = '3s'; ",
            "SET LOCAL tcp_user_timeout = '3s'; ",
            $($setting),+
        )
    };
}

/// For statements that find their rows by key. Planning each afresh would cost more than running
/// it, and a plan kept from when a table was small must not scan it.
macro_rules! by_key {
    ($set:literal) => {
        concat!(
            $set,
            " plan_cache_mode = force_generic_plan; ",
            $set,
            " enable_seqscan = off; ",
            $set,
            " enable_hashjoin = off; ",
            $set,
            " enable_mergejoin = off; ",
            $set,
            " jit = off"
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
    fn begin(self, is_by_key: bool) -> &'static str {
        match self {
            Self::Decide if is_by_key => begin!("SET LOCAL lock_timeout = '250ms'"),
            Self::Decide => begin!("SET LOCAL lock_timeout = '250ms'; ", by_key!("SET LOCAL")),
            // A frozen replica's edit can still be handed a lock, until it stops waiting for it.
            Self::Edit => {
                begin!("SET LOCAL lock_timeout = '4s'; SET LOCAL statement_timeout = '5s'")
            }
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
pub struct Store(Arc<Pool>);

#[derive(Debug)]
struct Pool {
    options: PgConnectOptions,
    is_by_key: bool,
    places: Arc<Semaphore>,
    /// The last to come back is the first to go out, since its caches are warm.
    idle: Mutex<Vec<Pooled>>,
    turns: Turns,
}

#[derive(Debug)]
struct Pooled {
    connection: PgConnection,
    opened: Instant,
    used: Instant,
}

impl Store {
    /// Connects when first used.
    pub fn new(options: PgConnectOptions, connections: u32) -> Self {
        Self::with(options, connections, false)
    }

    /// A pool whose statements all find their rows by key. Its connections are set up for that
    /// once, and not for each batch.
    pub fn by_key(options: PgConnectOptions, connections: u32) -> Self {
        Self::with(options, connections, true)
    }

    fn with(options: PgConnectOptions, connections: u32, is_by_key: bool) -> Self {
        let places = Arc::new(Semaphore::new(connections as usize));
        let (idle, turns) = Default::default();
        Self(Arc::new(Pool { options: prepare(options), is_by_key, places, idle, turns }))
    }

    /// A session in which each statement commits by itself.
    pub async fn session(&self) -> Result<Session> {
        let lend = async {
            let place = self.0.places.clone().acquire_owned().await;
            let place = place.map_err(|_| sqlx::Error::PoolClosed)?;
            Ok(Loan { pooled: self.0.take().await?, pool: self.0.clone(), _place: place })
        };
        let loan = timeout(ACQUIRE_TIMEOUT, lend).await.unwrap_or(Err(sqlx::Error::PoolTimedOut));
        // Whatever stands in the way of a connection, a refused password too, is an outage.
        Ok(Session {
            loan: Some(loan.map_err(Error::Unavailable)?),
            in_transaction: false,
            turn: None,
        })
    }

    pub async fn begin(&self, kind: Transaction) -> Result<Session> {
        let mut session = self.session().await?;
        session.in_transaction = true;
        if let Err(error) =
            sqlx::raw_sql(kind.begin(self.0.is_by_key)).execute(session.connection()?).await
        {
            session.loan = None;
            return Err(Error::Unavailable(error));
        }
        Ok(session)
    }

    /// Begins an edit that will lock a group, once this pool's earlier ones have ended. However
    /// many wait for one locked group, they take one connection between them.
    pub async fn begin_edit_of(&self, group: &Name) -> Result<Session> {
        let turn = timeout(TURN_TIMEOUT, self.0.turns.take(group)).await;
        let turn = turn.map_err(|_| Error::Locked)?;
        let mut session = self.begin(Transaction::Edit).await?;
        session.turn = Some(turn);
        Ok(session)
    }

    /// A connection for notifications, over and above the pool's.
    pub(super) async fn listener(&self) -> Result<PgListener> {
        let single = PgPoolOptions::new().max_connections(1).acquire_timeout(ACQUIRE_TIMEOUT);
        let single = single.connect_lazy_with(self.0.options.clone());
        PgListener::connect_with(&single).await.map_err(Error::Unavailable)
    }

    pub async fn close(&self) {
        self.0.places.close();
        let idle = std::mem::take(&mut *self.0.idle());
        for pooled in idle {
            // It is closed either way.
            let _ = pooled.connection.close().await;
        }
    }
}

impl Pool {
    async fn take(&self) -> sqlx::Result<Pooled> {
        loop {
            let Some(mut pooled) = self.idle().pop() else { break };
            if pooled.opened.elapsed() >= LIFETIME {
                let _ = pooled.connection.close().await;
            } else if pooled.used.elapsed() < TRUSTED_FOR
                || matches!(timeout(PING_TIMEOUT, pooled.connection.ping()).await, Ok(Ok(())))
            {
                return Ok(pooled);
            } else {
                // What befell this one has most likely befallen those that were idle for longer.
                self.idle().clear();
            }
        }
        let (now, mut connection) = (Instant::now(), connect(&self.options).await?);
        if self.is_by_key {
            sqlx::raw_sql(by_key!("SET")).execute(&mut connection).await?;
        }
        Ok(Pooled { connection, opened: now, used: now })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Pooled>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it closes the connection, and frees its place.
#[derive(Debug)]
struct Loan {
    pooled: Pooled,
    pool: Arc<Pool>,
    _place: OwnedSemaphorePermit,
}

impl Loan {
    fn give_back(self) {
        self.pool.idle().push(Pooled { used: Instant::now(), ..self.pooled });
    }
}

/// A connection on loan from the pool. Dropping it rolls back.
#[derive(Debug)]
pub struct Session {
    loan: Option<Loan>,
    in_transaction: bool,
    turn: Option<Turn>,
}

impl Session {
    pub(super) fn connection(&mut self) -> Result<&mut PgConnection> {
        let connection = self.loan.as_mut().map(|loan| &mut loan.pooled.connection);
        connection.ok_or(Error::Unavailable(sqlx::Error::PoolClosed))
    }

    /// Commits, if this is a transaction. After an error it is unknown whether that happened.
    pub async fn finish(mut self) -> Result<()> {
        if self.in_transaction {
            let commit = sqlx::raw_sql("COMMIT").execute(self.connection()?);
            commit.await.map_err(Error::Unavailable)?;
        }
        if let Some(loan) = self.loan.take() {
            loan.give_back();
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(mut loan) = self.loan.take() else { return };
        let reset = if self.in_transaction { "ROLLBACK" } else { "" };
        tokio::spawn(async move {
            let reset = sqlx::raw_sql(reset).execute(&mut loan.pooled.connection);
            if matches!(timeout(PING_TIMEOUT, reset).await, Ok(Ok(_))) {
                loan.give_back();
            }
        });
    }
}
