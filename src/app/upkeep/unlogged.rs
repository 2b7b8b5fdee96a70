//! Looking after what is kept outside Postgres's log: leases, due times, tracking and samples.

use std::time::Duration;

use crate::{
    app::{App, Result},
    domain::Time,
    store::{
        metrics::datapoints,
        upkeep::{installation, unlogged},
    },
};

impl App {
    /// Fills the unlogged tables, unless they are still as filled at the time that the last call
    /// gave. `lease` is the length of the reconciler's leases.
    pub async fn fill_unlogged(&self, last: Option<Time>, lease: Duration) -> Result<Time> {
        let mut db = self.0.stores.upkeep.session().await?;
        let filled_at = match unlogged::filled_at(&mut db).await? {
            Some(filled_at) if Some(filled_at) == last => filled_at,
            _ => unlogged::fill(&mut db, lease).await?,
        };
        db.finish().await?;
        Ok(filled_at)
    }

    /// Makes some of the sampled minutes that are over durable, and says whether there may be
    /// more.
    pub async fn close_buckets(&self) -> Result<bool> {
        let mut db = self.0.stores.upkeep.session().await?;
        let now = installation::now(&mut db).await?;
        let more = datapoints::close(&mut db, now).await?;
        db.finish().await?;
        Ok(more)
    }
}
