//! Starting, pausing and ending rollouts, and finding the members that they replace.

use crate::{
    app::{App, Error, Result},
    domain::{
        auth::access::Principal,
        edit::Scope,
        group::Group,
        rollout::{OutOfDate, RolloutCommand},
        value::name::Name,
        views::resources::GroupView,
    },
    store::{reconcile::members, scaling::groups::GroupRow},
};

impl App {
    pub async fn command_rollout(
        &self,
        caller: &Principal,
        name: &Name,
        command: RolloutCommand,
    ) -> Result<GroupView> {
        let scope = Scope::group(name);
        let ((), outcome) =
            self.edit(caller, scope, |it| it.command_rollout(name, command)).await?;
        let loaded = outcome.resources.group(name)?;
        let found = GroupRow { group: loaded.group().clone(), now: loaded.now() };
        self.group_view(found).await.map_err(Error::after_commit)
    }

    /// The members that are out of date in `groups`, whose launches need not be stored yet.
    pub(super) async fn out_of_date(&self, mut groups: Vec<&Group>) -> Result<Vec<OutOfDate>> {
        groups.retain(|group| OutOfDate::may_concern(group));
        if groups.is_empty() {
            return Ok(Vec::new());
        }
        let mut db = self.store().session().await?;
        let written: Vec<_> =
            groups.iter().map(|it| (it.id, it.status.versions.written())).collect();
        let found = members::of_other_versions(&mut db, &written).await?;
        db.finish().await?;
        Ok(groups.into_iter().filter_map(|it| OutOfDate::among(it, found.get(&it.id)?)).collect())
    }
}
