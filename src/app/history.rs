//! Reading the history.

use super::{App, Result};
use crate::{
    domain::{
        access::{Grant, Permission},
        activity::{Activity, ActivityCursor, ActivityQueryDraft, Entry},
        keyword::Keyword,
        name::Name,
        page::Paged,
    },
    store::{Transaction, activities},
};

impl App {
    /// The history of one group, or of all that the caller may see.
    pub async fn activities(
        &self,
        caller: &Grant,
        group: Option<&Name>,
        query: ActivityQueryDraft,
    ) -> Result<Paged<Activity, ActivityCursor>> {
        caller.may(Permission::Read)?;
        let groups = match (group, &caller.groups) {
            (Some(name), _) => {
                caller.may_on(Permission::Read, name)?;
                Some(vec![self.group_id(name).await?])
            }
            (None, Some(names)) => {
                Some(self.group_ids(names.iter().cloned().collect()).await?.into_values().collect())
            }
            (None, None) => None,
        };
        let query = query.check()?;
        let mut db = self.store().begin(Transaction::Read).await?;
        let found = activities::list(&mut db, groups.as_deref(), &query).await?;
        Ok(query.page.cut(found, Activity::cursor))
    }
}

/// Adds committed entries to the metrics.
pub(super) fn count_decisions<'a>(entries: impl IntoIterator<Item = &'a Entry>) {
    for Entry { decision, count, .. } in entries {
        let (outcome, reason) = (decision.outcome().as_str(), decision.reason.as_str());
        metrics::counter!("tidegate_decisions_total", "outcome" => outcome, "reason" => reason)
            .increment(count.unsigned_abs());
    }
}
