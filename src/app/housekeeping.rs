//! The state of the installation, and clearing out what has expired.

use std::time::Duration;

use super::{App, Error, Result};
use crate::store::{
    PRUNE_CHUNK, activities, datapoints, installation, known_alarms, receipts, transitions,
};

impl App {
    /// Succeeds if a decision could be committed now.
    pub async fn ready(&self) -> Result<()> {
        let mut db = self.store().session().await?;
        let writable = installation::is_writable(&mut db).await?;
        db.finish().await?;
        writable.then_some(()).ok_or(Error::Unavailable)
    }

    pub async fn installation_id(&self) -> Result<String> {
        Ok(installation::id(&mut self.store().session().await?).await?)
    }

    /// The settings of Postgres under which a crash can lose an answered decision.
    pub async fn durability_gaps(&self) -> Result<Vec<String>> {
        Ok(installation::durability_gaps(&mut self.store().session().await?).await?)
    }

    /// Deletes some of what has expired, and says whether there may be more. Cooldowns are kept
    /// on groups and policies, so nothing here can end one.
    pub async fn prune(&self, history_retention: Duration) -> Result<bool> {
        let mut db = self.store().session().await?;
        let deleted = [
            activities::prune(&mut db, history_retention).await?,
            receipts::prune(&mut db).await?,
            known_alarms::prune(&mut db).await?,
            transitions::prune(&mut db, history_retention).await?,
            datapoints::prune(&mut db).await?,
            datapoints::prune_series(&mut db).await?,
        ];
        Ok(deleted.contains(&PRUNE_CHUNK.into()))
    }
}
