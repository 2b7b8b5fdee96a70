//! Applying a manifest: the same edits as the API makes one at a time, in one workspace.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Change, EditError, EditOutcome, Extras, LockKey, Scope, Workspace, Write, error::Result,
    scope::ManifestExtras,
};
use crate::domain::{
    auth::access::{Forbidden, Role},
    group::{GroupDraft, Phase},
    manifest::{Address, Apply, Inventory, ManifestGroup, Part, Review},
    rollout::OutOfDate,
    scaling::decision::Decision,
    value::{id::Precondition, name::Name},
};

/// What applying a manifest did, or would do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Applied {
    pub changes: BTreeMap<Address, Change>,
    pub resizes: Vec<Decision>,
    pub out_of_date: Vec<OutOfDate>,
    pub report: Report,
}

/// The results of applying a manifest, besides its changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// False for a dry run, and when `strict` met a warning.
    pub commits: bool,
    pub needs: Needs,
    /// What pruning would have deleted, had it been asked for.
    pub unpruned: BTreeSet<Address>,
    /// Parts of its groups that it does not list, and will never prune.
    pub foreign: BTreeSet<Address>,
    pub reviews: Vec<Review>,
}

/// The least role that may apply a manifest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Needs {
    pub role: Role,
    /// Why the operator role is not enough.
    pub reason: Option<String>,
    pub is_held: bool,
}

impl Scope {
    /// Reads all that a manifest can touch, and locks nothing: a plan shows what to lock.
    pub fn manifest(apply: &Apply) -> Self {
        let manifest = Some(ManifestExtras { owner: apply.manifest.owner.clone() });
        let extras =
            Extras { acting_alarms: true, webhooks: apply.prune, manifest, ..Extras::default() };
        Self { extras, ..Self::default() }
            .reading(apply.manifest.addresses().map(|it| (&it).into()))
            .reading(apply.manifest.rollout_alarms().map(|(.., it)| LockKey::Alarm(it.clone())))
    }
}

impl Applied {
    pub fn new(
        report: Report,
        out_of_date: Vec<OutOfDate>,
        EditOutcome { resources, changes, mut decisions, .. }: EditOutcome,
    ) -> Self {
        decisions.retain(|decision| {
            // A group that adopts a service will start from the service's size, which is not known
            // yet.
            let is_sized = |name| {
                resources.group(name).is_ok_and(|it| it.group().status.phase != Phase::Adopting)
            };
            decision.subject.as_ref().is_some_and(|it| it.from != it.to && is_sized(&it.group))
        });
        let addressed =
            changes.into_iter().filter_map(|change| Some((change.key.address()?, change)));
        Self { changes: addressed.collect(), resizes: decisions, out_of_date, report }
    }
}

impl Workspace<'_> {
    pub fn apply(&mut self, apply: &Apply) -> Result<Report> {
        let manifest = &apply.manifest;
        self.is_plan = apply.dry_run;
        self.check_reach(apply)?;
        let stored = self.inventory();
        let claims = apply.claims(&stored).map_err(EditError::Conflict)?;
        let leftovers = apply.leftovers(&stored).map_err(EditError::Conflict)?;
        let (pruned, unpruned) =
            if apply.prune { (leftovers, BTreeSet::new()) } else { (BTreeSet::new(), leftovers) };
        let revoking = pruned.iter().filter(|address| self.has_webhooks(address));
        let revocations: Vec<_> = revoking.cloned().map(Review::revoking).collect();

        // Pruning goes first, to make the room that the rest may need.
        pruned.iter().try_for_each(|address| self.prune(address))?;
        let groups = manifest.groups.iter().zip(&apply.written_groups);
        for (index, (listed, written)) in groups.enumerate() {
            self.apply_group(&format!("manifest.groups[{index}]"), listed, written)?;
        }
        for (index, alarm) in manifest.alarms.iter().enumerate() {
            let exists = self.resources.alarms.contains_key(&alarm.name);
            let written =
                if exists { self.redefine_alarm(alarm) } else { self.create_alarm(alarm) };
            let address = || Address::Alarm(alarm.name.clone());
            written.map_err(|it| it.about(&format!("manifest.alarms[{index}]"), &address()))?;
        }
        for (address, owner) in claims.into_iter().zip(manifest.owner.iter().cycle()) {
            self.touch((&address).into());
            self.resources.owners.insert(address, owner.clone());
        }

        let alarms: Vec<_> = self.resources.alarms.values().cloned().collect();
        let mut reviews = manifest.review_under(&alarms, &pruned, Some(self.catalogue));
        reviews.extend(manifest.review_schedules(&self.resources.groups));
        reviews.extend(manifest.review_rollouts(&alarms));
        reviews.extend(revocations);
        let commits = apply.commits(&reviews);
        self.effects.is_discarded = !commits;
        Ok(Report {
            commits,
            needs: self.needs(),
            unpruned,
            foreign: apply.foreign(&stored),
            reviews,
        })
    }

    fn check_reach(&self, Apply { manifest, .. }: &Apply) -> Result<()> {
        self.caller.may(self.permission())?;
        for listed in &manifest.groups {
            self.caller.may_on(self.permission(), &listed.group.name)?;
        }
        let mut stored =
            manifest.alarms.iter().filter_map(|it| self.resources.alarms.get(&it.name));
        match stored.find(|alarm| !alarm.spec.within(self.caller)) {
            Some(alarm) => Err(Forbidden::Alarm.about(&Address::Alarm(alarm.name.clone())).into()),
            None => Ok(()),
        }
    }

    /// What is loaded, as far as the caller can reach it.
    fn inventory(&self) -> Inventory {
        let groups =
            self.resources.groups.values().filter(|it| self.caller.covers(&it.group().name));
        let alarms = self.resources.alarms.values().filter(|it| it.spec.within(self.caller));
        Inventory::new(groups, alarms, &self.resources.owners)
    }

    fn has_webhooks(&self, address: &Address) -> bool {
        let Address::Group(group, Part::Policy(name)) = address else { return false };
        let found = self.resources.group(group).ok().zip(self.resources.policy(group, name).ok());
        found.is_some_and(|(loaded, policy)| {
            self.resources.webhooks_of(loaded.group().id).iter().any(|it| it.policy == policy.id)
        })
    }

    fn prune(&mut self, address: &Address) -> Result<()> {
        let always = &Precondition::None;
        match address {
            Address::Alarm(name) => self.delete_alarm(name, always),
            // A group sorts before its parts, and pruning it has already deleted them.
            Address::Group(group, _) if !self.resources.groups.contains_key(group) => Ok(()),
            Address::Group(group, Part::Itself) => self.prune_group(group),
            Address::Group(group, Part::Policy(name)) => self.delete_policy(group, name, always),
            Address::Group(group, Part::Schedule(name)) => {
                self.delete_schedule(group, name, always)
            }
        }
    }

    /// Refuses a group that still has members: an operator must say whether to delete or keep them.
    fn prune_group(&mut self, name: &Name) -> Result<()> {
        let member_facts = self.resources.member_facts(self.resources.group(name)?.group().id);
        let obstacle = if member_facts.has_members {
            "has real members, so it is not pruned; scale it to 0 first, or delete it by hand and \
             say what becomes of them"
        } else if member_facts.needs_reload {
            "may still have addresses in a load balancer, so it is not pruned; wait until its \
             load balancers have taken the empty list, or delete it by hand"
        } else {
            return self.delete_group(name, None, &Precondition::None).map(drop);
        };
        Err(EditError::Conflict(format!("{name} {obstacle}")))
    }

    fn apply_group(
        &mut self,
        field: &str,
        listed: &ManifestGroup,
        written: &GroupDraft,
    ) -> Result<()> {
        let name = &listed.group.name;
        let blame =
            |refusal: EditError| refusal.about(field, &Address::Group(name.clone(), Part::Itself));
        if self.resources.groups.contains_key(name) {
            // Schedules go first, so that the size follows them and the limits in one change.
            self.apply_parts(field, listed)?;
            self.write_group(&Write::put(name), written.clone()).map(drop).map_err(blame)
        } else {
            self.create_group(&listed.group).map_err(blame)?;
            self.apply_parts(field, listed)
        }
    }

    fn apply_parts(&mut self, field: &str, listed: &ManifestGroup) -> Result<()> {
        let group = &listed.group.name;
        let at = |part| Address::Group(group.clone(), part);
        for (index, policy) in listed.policies.iter().enumerate() {
            self.put_policy(group, &policy.name, &policy.spec).map_err(|it| {
                it.about(
                    &format!("{field}.policies[{index}]"),
                    &at(Part::Policy(policy.name.clone())),
                )
            })?;
        }
        for (index, schedule) in listed.schedules.iter().enumerate() {
            self.put_schedule(group, schedule).map_err(|it| {
                let address = at(Part::Schedule(schedule.name.clone()));
                it.about(&format!("{field}.schedules[{index}]"), &address)
            })?;
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        let reason = (self.needs_admin.as_ref())
            .map(|group| format!("it changes the driver, launch or load_balancers of {group}"));
        let role = if reason.is_some() { Role::Admin } else { Role::Operator };
        Needs { role, reason, is_held: [role, Role::Admin].contains(&self.caller.role) }
    }
}
