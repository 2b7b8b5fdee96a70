//! Creating, updating, resizing, tagging and deleting Auto Scaling groups.

use super::{
    AwsRefusal, Command, Refusal, Result, Subject,
    definition::Definition,
    hooks::HookParameters,
    launch,
    meaning::replacing::HealthyRange,
    name::AwsName,
    notes::{GroupNotes, Settings},
    policies, processes, schedules,
    tags::{self, Tag, Tags},
};
use crate::domain::{
    edit::{Scope, Workspace, audit::ResourceKind},
    group::{Group, GroupDraft, Hook, Phase, limits::Limits},
    input::field::Field,
    reconcile::member::Disposal,
    scaling::{adjustment::Adjustment, decision::Decision},
    value::{id::Precondition, seconds::Seconds, size::Size},
};

/// What creating and updating share. `Null` takes a setting away.
#[derive(Debug, Clone, Default)]
pub struct GroupParameters {
    pub draft: GroupDraft,
    pub warmup: Field<Seconds>,
    pub lifetime: Field<Seconds>,
    pub maintenance: Field<HealthyRange>,
    pub protects_new: Option<bool>,
    pub termination_policies: Vec<String>,
    /// The settings that the call names. A null one is cleared.
    pub settings: Settings,
}

impl GroupParameters {
    fn scope(&self, group: &AwsName) -> Scope {
        Definition::scope(&group.native).reading(launch::source(&self.settings))
    }

    fn write(&self, it: &mut Definition) {
        it.draft = self.draft.clone();
        it.notes.warmup = self.warmup.clone().over(it.notes.warmup).given().copied();
        it.care.lifetime = self.lifetime.clone().over(it.care.lifetime).given().copied();
        it.care.maintenance = self.maintenance.clone().over(it.care.maintenance).given().copied();
        it.care.protects_new = self.protects_new.unwrap_or(it.care.protects_new);
        if !self.termination_policies.is_empty() {
            it.notes.termination_policies.clone_from(&self.termination_policies);
        }
        it.set(&self.settings);
    }

    /// Terraform's `destroy` starts with this call, and then waits for the instances to go.
    fn empties_the_group(&self) -> bool {
        let GroupDraft { min_size, max_size, desired_capacity, .. } = &self.draft;
        [min_size, max_size, desired_capacity].iter().all(|it| it.given() == Some(&Size::ZERO))
    }
}

pub struct Create {
    pub name: AwsName,
    pub parameters: GroupParameters,
    pub tags: Vec<Tag>,
    pub hooks: Vec<HookParameters>,
}

impl Command for Create {
    type Output = ();

    fn scope(&self) -> Scope {
        self.parameters.scope(&self.name).creating(ResourceKind::Group)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let Self { name, parameters, .. } = self;
        let mut it = Definition::new(name);
        parameters.write(&mut it);
        let mut all = Tags::new();
        for tag in &self.tags {
            tag.set(&mut all, &mut it.notes);
        }
        tags::write(all, None, &mut it.draft)?;
        for hook in &self.hooks {
            hook.put(&mut it.care)?;
        }
        if workspace.resources().groups.contains_key(&name.native) {
            return Err(AwsRefusal::AlreadyExists(format!("the group {}", name.native)).into());
        }
        it.save(workspace).map(drop)
    }
}

pub struct Update {
    pub name: AwsName,
    pub parameters: GroupParameters,
}

impl Command for Update {
    type Output = ();

    fn scope(&self) -> Scope {
        self.parameters.scope(&self.name)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let Self { name, parameters } = self;
        let sets = (parameters.draft.min_size.is_set(), parameters.draft.max_size.is_set());
        if sets != (false, false) {
            Definition::find(workspace.resources(), name)?;
            schedules::adopt_limits(workspace, &Subject::Group(name.clone()), sets)?;
        }
        let (before, mut it) = Definition::find(workspace.resources(), name)?;
        if parameters.empties_the_group() && runs_a_service(workspace, &before) {
            let hint = "would stop the service that this group scales. To remove only the group, \
                        delete it with ForceDelete, which in Terraform is force_delete = true, \
                        applied before the destroy. To stop the service, first set MinSize and \
                        DesiredCapacity to 0 and leave MaxSize as it is";
            return Err(Refusal::invalid("MaxSize", hint));
        }
        parameters.write(&mut it);
        let (group, notes) = it.save(workspace)?;
        for (field, limit) in [("MinSize", Limits::min as fn(_) -> _), ("MaxSize", Limits::max)] {
            let wanted = limit(group.spec.limits);
            if wanted != limit(before.spec.limits) && wanted != limit(group.limits()) {
                let hint = "is overridden by a schedule's open window: change or delete that first";
                return Err(Refusal::invalid(field, hint));
            }
        }
        policies::follow_default_warmup(workspace, &group, &notes)
    }
}

/// Whether it scales a service by count that has members, or may have.
fn runs_a_service(workspace: &Workspace<'_>, group: &Group) -> bool {
    group.spec.provisioning.service(workspace.catalogue()).is_some()
        && (group.state.desired > Size::ZERO || group.status.phase == Phase::Adopting)
}

pub struct Delete {
    pub name: AwsName,
    pub force: bool,
}

impl Command for Delete {
    type Output = ();

    fn scope(&self) -> Scope {
        Definition::scope(&self.name.native).with_webhooks()
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let (group, mut it) = Definition::find(workspace.resources(), &self.name)?;
        let desired = group.state.desired;
        if group.capacity().map_or(desired, |it| it.total.max(desired)).get() > 0 && !self.force {
            return Err(Refusal::in_use(format!(
                "{} still has instances; scale it to 0, or set ForceDelete",
                group.name
            )));
        }
        let has_hook = group.spec.provisioning.hooks.before_delete.is_some();
        if self.force && has_hook && group.status.phase != Phase::Deleting {
            // On AWS, force waits for no lifecycle action.
            it.care.hooks.retain(|hook| hook.transition != Hook::BeforeDelete);
            it.save(workspace)?;
        }
        workspace.delete_group(&group.name, Some(Disposal::Delete), &Precondition::None)?;
        Ok(())
    }
}

pub struct SetCapacity {
    pub name: AwsName,
    pub size: Size,
    pub honor_cooldown: bool,
}

impl Command for SetCapacity {
    type Output = Decision;

    fn scope(&self) -> Scope {
        Scope::group(&self.name.native)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<Decision> {
        let (group, _) = Subject::Group(self.name.clone()).find(workspace.resources())?;
        // An adjustment would be cut to the limit, and AWS's callers expect that size or an error.
        let limits = group.limits();
        if !limits.contains(self.size) {
            let hint = format!("must be within the limits {limits}");
            return Err(Refusal::invalid("DesiredCapacity", hint));
        }
        Ok(workspace.adjust(&group.name, Adjustment::exact(self.size), self.honor_cooldown)?)
    }
}

pub struct EditTags {
    pub name: AwsName,
    pub tags: Vec<Tag>,
    /// [`Tag::set`] or [`Tag::unset`].
    pub change: fn(&Tag, &mut Tags, &mut GroupNotes),
}

impl Command for EditTags {
    type Output = ();

    fn scope(&self) -> Scope {
        Definition::scope(&self.name.native)
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let (group, mut it) = Definition::find(workspace.resources(), &self.name)?;
        let tagged = tags::tagged(&group.spec, &it.notes);
        let mut all = tags::of(&tagged);
        for tag in &self.tags {
            (self.change)(tag, &mut all, &mut it.notes);
        }
        tags::write(all, Some(&tagged), &mut it.draft)?;
        let suspended = processes::suspended(&group, &it.notes);
        processes::set_repair(&suspended, workspace.catalogue(), &mut it.draft, None);
        processes::expect_held(&it.save(workspace)?.0, &suspended)
    }
}
