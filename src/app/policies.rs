//! Defining and reading policies.

use super::{
    App, Error, Result, Saved, Write,
    edit::{OpenGroup, expect},
};
use crate::{
    domain::{
        access::{Grant, Permission},
        id::Precondition,
        metric::Watcher,
        name::Name,
        page::{PageDraft, Paged},
        policy::{Policy, PolicyDraft},
        view::PolicyView,
        warning::Warning,
    },
    store::{alarms, policies, sampled_queries},
};

impl App {
    pub async fn write_policy(
        &self,
        caller: &Grant,
        group: &Name,
        write: &Write,
        draft: PolicyDraft,
    ) -> Result<Saved<PolicyView>> {
        caller.may_on(Permission::Operate, group)?;
        let mut open = self.edit(group).await?;
        let (Saved { value: policy, created }, warnings) =
            self.write_policy_in(&mut open, caller, write, draft).await?;
        let mut view = self.policy_view(&mut open, caller, policy).await?;
        open.commit().await?;
        view.warnings.extend(warnings);
        Ok(Saved { value: view, created })
    }

    /// Does not commit. The warnings are about the draft.
    pub(super) async fn write_policy_in(
        &self,
        open: &mut OpenGroup,
        caller: &Grant,
        write: &Write,
        draft: PolicyDraft,
    ) -> Result<(Saved<Policy>, Vec<Warning>)> {
        let group = &open.ledger.group().name;
        let base = match write {
            Write::Patch(name, _) => Some(&open.policy(name)?.spec),
            Write::Create | Write::Put(..) => None,
        };
        let addressed = write.name().and_then(|name| open.ledger.policy(name.as_str()));
        write.expect(addressed.map(Policy::version))?;
        let checked = draft.check(write.name(), base)?;

        let stored = open.ledger.policy(checked.name.as_str()).cloned();
        let created = stored.is_none();
        let watched = stored.as_ref().and_then(|stored| stored.spec.rule.metric());
        if let Some(metric) = checked.spec.rule.metric().filter(|it| Some(*it) != watched) {
            metric.within(caller)?;
            metric.check_source(self.sources())?;
        }
        let policy = match stored {
            Some(Policy { name, .. }) if matches!(write, Write::Create) => {
                return Err(Error::taken(group, "policy", &name));
            }
            Some(policy) if policy.spec == checked.spec => policy,
            None if open.ledger.policies().len() >= Policy::MOST_PER_GROUP => {
                return Err(Error::too_many(group, "policies", Policy::MOST_PER_GROUP));
            }
            _ => {
                let id = open.ledger.group().id;
                let policy = policies::put(&mut open.db, id, &checked.name, &checked.spec).await?;
                sampled_queries::set(
                    &mut open.db,
                    Watcher::Policy(policy.id),
                    policy.spec.watching(),
                )
                .await?;
                open.ledger.put_policy(policy.clone());
                policy
            }
        };
        Ok((Saved { value: policy, created }, checked.warnings))
    }

    pub async fn policy(&self, caller: &Grant, group: &Name, name: &Name) -> Result<PolicyView> {
        caller.may_on(Permission::Read, group)?;
        let mut open = self.inspect(group).await?;
        let policy = open.policy(name)?.clone();
        self.policy_view(&mut open, caller, policy).await
    }

    pub async fn policies(
        &self,
        caller: &Grant,
        group: &Name,
        page: PageDraft<Name>,
    ) -> Result<Paged<PolicyView, Name>> {
        caller.may_on(Permission::Read, group)?;
        let page = page.check()?;
        let mut open = self.inspect(group).await?;
        let policies = open.ledger.policies().cloned().collect();
        let views = self.policy_views(&mut open, caller, policies).await?;
        Ok(page.pick(views, |view| view.policy.name.clone()))
    }

    async fn policy_view(
        &self,
        open: &mut OpenGroup,
        caller: &Grant,
        policy: Policy,
    ) -> Result<PolicyView> {
        self.policy_views(open, caller, vec![policy]).await?.pop().ok_or(Error::Internal)
    }

    async fn policy_views(
        &self,
        open: &mut OpenGroup,
        caller: &Grant,
        policies: Vec<Policy>,
    ) -> Result<Vec<PolicyView>> {
        let group = open.ledger.group();
        let alarms = alarms::acting_on(&mut open.db, &group.name).await?;
        let watched = policies.iter().filter_map(|it| it.series().zip(it.spec.rule.metric()));
        let troubles = self.metric_warnings(&mut open.db, caller, watched.collect()).await?;
        let view = |policy: Policy| {
            let tracked = policy.series().zip(policy.spec.rule.target());
            let trouble = tracked
                .and_then(|(key, rule)| troubles.about(key, rule.metric.as_ref()?, rule.period));
            let mut view = PolicyView::running(policy, &open.ledger, &alarms);
            view.warnings.extend(trouble);
            view
        };
        Ok(policies.into_iter().map(view).collect())
    }

    /// Deletes a policy with its webhooks and the alarms that it holds.
    pub async fn delete_policy(
        &self,
        caller: &Grant,
        group: &Name,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        caller.may_on(Permission::Operate, group)?;
        let mut open = self.edit(group).await?;
        open.delete_policy(name, precondition).await?;
        open.commit().await.map(drop)
    }
}

impl OpenGroup {
    pub async fn delete_policy(&mut self, name: &Name, precondition: &Precondition) -> Result<()> {
        let policy = self.policy(name)?;
        expect(precondition, Some(policy.version()))?;
        let id = policy.id;
        policies::delete(&mut self.db, id).await?;
        self.ledger.remove_policy(id);
        Ok(())
    }
}
