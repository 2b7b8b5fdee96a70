//! Defining and deleting policies.

use super::{
    EditError, Saved, Workspace, Write,
    audit::ResourceKind,
    error::Result,
    write::{Written, expect},
};
use crate::domain::{
    policy::{Policy, PolicyDraft, PolicySpec, PolicyState},
    value::{
        id::{PolicyId, Precondition},
        name::Name,
    },
};

impl Workspace<'_> {
    pub fn write_policy(
        &mut self,
        group: &Name,
        write: &Write,
        draft: PolicyDraft,
    ) -> Result<Written> {
        let loaded = self.group(group)?;
        let base = match write {
            Write::Patch(name, _) => Some(&self.resources.policy(group, name)?.spec),
            Write::Create | Write::Put(..) => None,
        };
        let addressed = write.name().and_then(|name| loaded.policy(name.as_str()));
        write.expect(addressed.map(Policy::version))?;
        let checked = draft.check(write.name(), base)?;
        let created = loaded.policy(checked.name.as_str()).is_none();
        if !created && matches!(write, Write::Create) {
            return Err(EditError::taken(&format!("{group} has a policy {}", checked.name)));
        }
        self.put_policy(group, &checked.name, &checked.spec)?;
        Ok((Saved { value: checked.name, created }, checked.warnings))
    }

    /// Deletes a policy with its webhooks and the alarms that it holds.
    pub fn delete_policy(
        &mut self,
        group: &Name,
        name: &Name,
        precondition: &Precondition,
    ) -> Result<()> {
        self.group(group)?;
        let policy = self.resources.policy(group, name)?;
        expect(precondition, Some(policy.version()))?;
        let id = policy.id;
        self.group_mut(group)?.remove_policy(id);
        Ok(())
    }

    /// A policy that exists keeps its id, cooldown, state and webhooks.
    pub(super) fn put_policy(
        &mut self,
        group: &Name,
        name: &Name,
        spec: &PolicySpec,
    ) -> Result<()> {
        let loaded = self.resources.group(group)?;
        let stored = loaded.policy(name.as_str());
        let watched = stored.and_then(|stored| stored.spec.rule.metric());
        if let Some(metric) = spec.rule.metric().filter(|it| Some(*it) != watched) {
            metric.within(self.caller)?;
            metric.check_source(&self.catalogue.sources)?;
        }
        let policy = match stored {
            Some(stored) if stored.spec == *spec => return Ok(()),
            Some(stored) => {
                Policy { spec: spec.clone(), revision: stored.revision + 1, ..stored.clone() }
            }
            None if loaded.policies().len() >= Policy::MOST_PER_GROUP => {
                return Err(EditError::too_many(group, "policies", Policy::MOST_PER_GROUP));
            }
            None => Policy {
                id: PolicyId(self.new_id(ResourceKind::Policy)),
                name: name.clone(),
                revision: 1,
                spec: spec.clone(),
                last_change: None,
                state: PolicyState::default(),
            },
        };
        self.group_mut(group)?.put_policy(policy);
        Ok(())
    }
}
