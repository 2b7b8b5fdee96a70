//! Reading the audit trail.

use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission},
        edit::audit::{AuditQueryDraft, AuditRow},
        value::{id::AuditId, page::Paged},
    },
    store::{
        Transaction,
        edits::audit::{self, Reach},
    },
};

impl App {
    /// The edits of all that the caller may see, newest first.
    pub async fn audit(
        &self,
        caller: &Grant,
        query: AuditQueryDraft,
    ) -> Result<Paged<AuditRow, AuditId>> {
        caller.may(Permission::Read)?;
        let query = query.check()?;
        if let Some(group) = &query.group {
            caller.may_on(Permission::Read, group)?;
        }
        let only = caller.confinement();
        let tokens = caller.may_everywhere(Permission::Administer).is_ok();
        let mut db = self.store().begin(Transaction::Read).await?;
        let found = audit::list(&mut db, Reach { only: only.as_deref(), tokens }, &query).await?;
        db.finish().await?;
        Ok(query.page.cut(found, |row| row.id))
    }
}
