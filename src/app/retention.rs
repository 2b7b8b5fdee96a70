//! Clearing out what has expired.

use std::time::Duration;

use super::{App, Result};
use crate::store::{
    PRUNE_CHUNK, activities, datapoints, known_alarms, receipts, sign_ins, size_changes,
    transitions,
};

impl App {
    /// Deletes some of what has expired, and says whether there may be more. Cooldowns are kept
    /// on groups and policies, so nothing here can end one.
    pub async fn prune(&self, history_retention: Duration) -> Result<bool> {
        let mut db = self.store().session().await?;
        let deleted = [
            activities::prune(&mut db, history_retention).await?,
            size_changes::prune(&mut db, history_retention).await?,
            sign_ins::prune(&mut db).await?,
            receipts::prune(&mut db).await?,
            known_alarms::prune(&mut db).await?,
            transitions::prune(&mut db, history_retention).await?,
            datapoints::prune(&mut db).await?,
            datapoints::prune_series(&mut db).await?,
        ];
        Ok(deleted.contains(&PRUNE_CHUNK.into()))
    }
}
