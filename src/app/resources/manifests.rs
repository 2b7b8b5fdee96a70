//! Planning and applying manifests.

use tokio::sync::Semaphore;

use crate::{
    app::{App, Error, Result, Shares, compute},
    domain::{
        auth::access::{Permission, Principal, Via},
        edit::{Applied, EditOutcome, Report, Scope, Workspace},
        manifest::{Apply, ApplyDraft},
        value::name::Name,
    },
};

/// A large plan takes much memory and a whole processor.
const PLANS_AT_ONCE: usize = 2;

/// Dry runs have a limit of their own: any viewer may ask for one, and must not delay an apply.
#[derive(Debug)]
pub(in crate::app) struct PlanLimits {
    dry_runs: Semaphore,
    applies: Semaphore,
    /// A token takes one place of each kind, so its many manifests wait behind each other only.
    shares: Shares<(Name, bool)>,
}

impl Default for PlanLimits {
    fn default() -> Self {
        Self {
            dry_runs: Semaphore::new(PLANS_AT_ONCE),
            applies: Semaphore::new(PLANS_AT_ONCE),
            shares: Shares::of(1),
        }
    }
}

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
        let limit = if is_plan { &self.0.plans.dry_runs } else { &self.0.plans.applies };
        let share = self.0.plans.shares.take((caller.name.clone(), is_plan), 1).await;
        let permit = limit.acquire().await.map_err(|_| Error::Internal)?;
        let (report, outcome) = self.plan(caller, &scope, change).await?;
        drop((permit, share));
        if outcome.changes_nothing() {
            return self.applied(&apply, report, outcome).await;
        }
        scope.widen(outcome.needs());
        drop((report, outcome));
        let (report, outcome) = self.edit(caller, scope, change).await?;
        self.applied(&apply, report, outcome).await.map_err(Error::after_commit)
    }

    async fn applied(
        &self,
        apply: &Apply,
        report: Report,
        outcome: EditOutcome,
    ) -> Result<Applied> {
        let listed = apply.manifest.groups.iter();
        let loaded =
            listed.filter_map(|it| Some(outcome.resources.groups.get(&it.group.name)?.group()));
        let out_of_date = self.out_of_date(loaded.collect()).await?;
        Ok(Applied::new(report, out_of_date, outcome))
    }
}
