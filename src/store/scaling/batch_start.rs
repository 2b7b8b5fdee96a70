//! The start of a batch in one round trip: begin, lock the groups, and then read their policies.
//!
//! sqlx sends each statement that has parameters by itself. So these are prepared in SQL, and go
//! out as one text, into which nothing but numbers is written.

use sqlx::{FromRow, postgres::PgRow};

use super::{
    groups::{self, GroupRow, IfLocked},
    policies::{self, GroupPolicy},
};
use crate::{
    domain::value::id::GroupId,
    store::{Result, Session, Store, Transaction},
};

pub struct BatchStart {
    pub db: Session,
    pub locked: Vec<GroupRow>,
    /// Read after the lock is taken, so they include what its last holder committed.
    pub policies: Vec<GroupPolicy>,
}

impl BatchStart {
    pub async fn begin(store: &Store, ids: &[GroupId], if_locked: IfLocked) -> Result<Self> {
        let ids = ids.iter().map(|id| id.0.to_string()).collect::<Vec<_>>().join(",");
        let lock = match if_locked {
            IfLocked::Skip => "tidegate_skip",
            IfLocked::Wait => "tidegate_wait",
        };
        let execute =
            format!("EXECUTE {lock}('{{{ids}}}'); EXECUTE tidegate_policies('{{{ids}}}')");
        let (db, mut results) = store.begin_with(Transaction::Decide, prepare, &execute).await?;
        let policies = decode(results.pop())?;
        Ok(Self { db, locked: decode(results.pop())?, policies })
    }
}

/// The session may already have the statements: stale ones, or another client's behind a pooler.
fn prepare() -> String {
    let (skip, wait) = (groups::lock_sql(IfLocked::Skip), groups::lock_sql(IfLocked::Wait));
    let policies = policies::OF_GROUPS;
    format!(
        "DO $$ DECLARE old text; BEGIN
             FOR old IN SELECT name FROM pg_prepared_statements WHERE name ~ '^tidegate_' LOOP
                 EXECUTE format('DEALLOCATE %I', old);
             END LOOP;
         END $$;
         PREPARE tidegate_skip (bigint[]) AS {skip};
         PREPARE tidegate_wait (bigint[]) AS {wait};
         PREPARE tidegate_policies (bigint[]) AS {policies};"
    )
}

fn decode<T: for<'r> FromRow<'r, PgRow>>(rows: Option<Vec<PgRow>>) -> sqlx::Result<Vec<T>> {
    rows.into_iter().flatten().map(|row| T::from_row(&row)).collect()
}
