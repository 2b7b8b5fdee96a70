//! Reading the history.

use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission},
        scaling::activity::{Activity, ActivityCursor, ActivityQueryDraft},
        value::{name::Name, page::Paged},
    },
    store::{Transaction, scaling::activities},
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
