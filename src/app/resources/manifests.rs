//! Planning and applying manifests.

use crate::{
    app::{App, Result, compute},
    domain::{
        auth::access::{Permission, Principal, Via},
        edit::{Applied, Scope, Workspace},
        manifest::ApplyDraft,
    },
};

impl App {
    /// Plans on a snapshot. Unless it is a dry run, it then locks what would change, and plans
    /// again under those locks.
    pub async fn apply(&self, caller: &Principal, draft: ApplyDraft) -> Result<Applied> {
        let is_plan = draft.dry_run.given() == Some(&true);
        caller.may(if is_plan { Permission::Read } else { Permission::Operate })?;
        let caller = &Principal { via: Via::Manifest, ..caller.clone() };
        let apply = compute(true, || draft.check())?;
        let change = |workspace: &mut Workspace<'_>| workspace.apply(&apply);

        let mut scope = Scope::manifest(&apply);
        let (report, outcome) = self.plan(caller, &scope, change).await?;
        if outcome.changes_nothing() {
            return Ok(Applied::new(report, outcome));
        }
        scope.widen(outcome.needs());
        drop((report, outcome));
        let (report, outcome) = self.edit(caller, scope, change).await?;
        Ok(Applied::new(report, outcome))
    }
}
