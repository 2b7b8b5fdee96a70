//! Defining and reading policies.

use super::{App, Error, Result, Saved, Write, edit::expect};
use crate::{
    domain::{
        access::{Grant, Permission},
        fault::Faults,
        id::Precondition,
        name::Name,
        page::{PageDraft, Paged},
        policy::{Policy, PolicyDraft},
        view::PolicyView,
    },
    store::policies,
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
        let base = match write {
            Write::Patch(name, _) => Some(&open.policy(name)?.spec),
            Write::Create | Write::Put(..) => None,
        };
        let addressed = write.name().and_then(|name| open.ledger.policy(name.as_str()));
        write.expect(addressed.map(Policy::version))?;
        let checked = draft.check(write.name(), base)?;

        let stored = open.ledger.policy(checked.name.as_str()).cloned();
        let created = stored.is_none();
        let policy = match stored {
            Some(Policy { name, .. }) if matches!(write, Write::Create) => {
                return Err(Error::Conflict(format!(
                    "{group} has a policy {name}; pick another name, or PUT to replace it"
                )));
            }
            Some(policy) if policy.spec == checked.spec => policy,
            None if open.ledger.policies().len() >= Policy::MOST_PER_GROUP => {
                let most = Policy::MOST_PER_GROUP;
                let message = format!("{group} has {most} policies, which is the most: delete one");
                return Err(Faults::one("name", message).into());
            }
            _ => {
                let id = open.ledger.group().id;
                let policy = policies::put(&mut open.db, id, &checked.name, &checked.spec).await?;
                open.ledger.put_policy(policy.clone());
                policy
            }
        };
        let mut view = PolicyView::new(policy, open.commit().await?.group());
        view.warnings.extend(checked.warnings);
        Ok(Saved { view, created })
    }

    pub async fn policy(&self, caller: &Grant, group: &Name, name: &Name) -> Result<PolicyView> {
        caller.may_on(Permission::Read, group)?;
        let open = self.inspect(group).await?;
        Ok(PolicyView::new(open.policy(name)?.clone(), open.ledger.group()))
    }

    pub async fn policies(
        &self,
        caller: &Grant,
        group: &Name,
        page: PageDraft<Name>,
    ) -> Result<Paged<PolicyView, Name>> {
        caller.may_on(Permission::Read, group)?;
        let page = page.check()?;
        let ledger = self.inspect(group).await?.ledger;
        let policies = page.pick(ledger.policies().collect(), |policy| policy.name.clone());
        Ok(policies.map(|policy| PolicyView::new(policy.clone(), ledger.group())))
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
        let policy = open.policy(name)?;
        expect(precondition, Some(policy.version()))?;
        let id = policy.id;
        policies::delete(&mut open.db, id).await?;
        open.ledger.remove_policy(id);
        open.commit().await.map(drop)
    }
}
