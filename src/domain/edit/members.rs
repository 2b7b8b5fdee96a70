//! Protecting a member, and dropping a held alarm.

use super::{
    EditError, LockKey, Workspace,
    audit::{AuditAction, AuditEntry, FieldChange, ResourceKind},
    error::Result,
};
use crate::domain::{
    reconcile::member::{Member, MemberDraft, MemberView},
    scaling::policy_set::HeldAlarmId,
    value::name::Name,
};

impl Workspace<'_> {
    /// Edits the member that the scope named.
    pub fn patch_member(&mut self, name: &Name, draft: MemberDraft) -> Result<MemberView> {
        let group = self.group(name)?.group();
        if !group.has_driver() {
            let message = format!("{name} has no driver, so its members are only names");
            return Err(EditError::Conflict(message));
        }
        let stored =
            self.resources.members.get(&group.id).ok_or_else(|| EditError::no_member(name))?;
        let member = Member { protected: draft.check(stored)?, ..stored.clone() };
        let (id, view) = (group.id, member.view(group));
        if member.protected && member.leaving.is_some() {
            return Err(EditError::Conflict(format!("{} is already on its way out", view.name)));
        }
        self.touch(LockKey::Group(name.clone()));
        self.resources.members.insert(id, member);
        Ok(view)
    }

    pub fn release_held_alarm(&mut self, group: &Name, id: &HeldAlarmId) -> Result<()> {
        let held =
            self.group(group)?.policy_set().held_alarms().into_iter().find(|held| held.id == *id);
        let (held, actor) = (held.ok_or_else(|| EditError::not_held(group))?, self.caller.actor());
        self.group_mut(group)?.release(id, actor);
        let entry = AuditEntry::new(AuditAction::Deleted, ResourceKind::HeldAlarm, &id.0);
        self.effects.audit.push(entry.of([group]).with([
            FieldChange::new("policy", held.policy, ()),
            FieldChange::new("fingerprint", held.fingerprint.as_str(), ()),
        ]));
        Ok(())
    }
}
