//! Clearing out what has expired.

use std::time::Duration;

use super::{App, Result};
use crate::store::retention;

impl App {
    /// Deletes some of what has expired, and says whether there may be more. Cooldowns are kept
    /// on groups and policies, so nothing here can end one.
    pub async fn prune(&self, history_retention: Duration) -> Result<bool> {
        let mut db = self.0.background.session().await?;
        let more = retention::prune(&mut db, history_retention).await?;
        db.finish().await?;
        Ok(more)
    }
}
