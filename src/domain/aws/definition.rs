//! An Auto Scaling group while a command changes it, and the native fields that follow from it.
//!
//! Much of it means something only with a driver, which a tag can give or take away at any time. So
//! every change of such a group is saved through here.

use std::collections::BTreeSet;

use super::{
    Refusal, Result, Subject, at,
    care::Care,
    launch,
    meaning::launch::{Form, Translated},
    metadata::MetadataKey,
    name::AwsName,
    notes::{GroupNotes, Settings},
    refreshes,
    subject::save,
    tags,
    traffic::{self, TrafficSource},
};
use crate::domain::{
    edit::{LockKey, Resources, Scope, Workspace, Write},
    group::{Group, GroupDraft, Provisioning},
    input::field::Field,
    reconcile::driver::{Catalogue, DriverEntry, Launch, Mode},
    value::name::Name,
};

pub(super) struct Definition {
    pub notes: GroupNotes,
    pub care: Care,
    pub traffic: Vec<TrafficSource>,
    /// Its `launch` and `load_balancers` are only those that tags give.
    pub draft: GroupDraft,
    name: Name,
    stored: Option<Group>,
    /// The traffic sources that the group had before.
    earlier: BTreeSet<String>,
    /// The command names a launch configuration or template.
    names_launch: bool,
}

impl Definition {
    pub fn scope(group: &Name) -> Scope {
        let mut scope = Scope::group(group);
        scope.extras.aws_launch = true;
        scope
    }

    pub fn new(name: &AwsName) -> Self {
        Self {
            notes: GroupNotes { name: Some(name.text.clone()), ..GroupNotes::default() },
            care: Care::default(),
            traffic: Vec::new(),
            draft: GroupDraft::default(),
            name: name.native.clone(),
            stored: None,
            earlier: BTreeSet::new(),
            names_launch: false,
        }
    }

    pub fn find(resources: &Resources, name: &AwsName) -> Result<(Group, Self)> {
        let (group, notes) = Subject::Group(name.clone()).find(resources)?;
        Ok((group.clone(), Self::of(group, notes)))
    }

    pub fn of(group: Group, mut notes: GroupNotes) -> Self {
        let traffic = TrafficSource::all(&group, &notes);
        notes.settings.retain(|name, _| !traffic::SETTINGS.contains(&name.as_str()));
        Self {
            care: Care::of(&group, &notes),
            earlier: traffic.iter().map(|it| it.identifier.clone()).collect(),
            traffic,
            notes,
            draft: GroupDraft::default(),
            name: group.name.clone(),
            stored: Some(group),
            names_launch: false,
        }
    }

    /// Takes the settings that a call names. A null one is cleared.
    pub fn set(&mut self, settings: &Settings) {
        let is_given = |name: &&str| settings.get(*name).is_some_and(|it| !it.is_null());
        self.names_launch = launch::SOURCES.iter().any(is_given);
        let all = &mut self.notes.settings;
        all.retain(|name, _| !(self.names_launch && launch::SOURCES.contains(&name.as_str())));
        all.extend(settings.clone());
        all.retain(|name, value| !value.is_null() && !traffic::SETTINGS.contains(&name.as_str()));
        traffic::attach(&mut self.traffic, TrafficSource::in_settings(settings));
    }

    /// Gives the group as it then is.
    pub fn save(mut self, workspace: &mut Workspace<'_>) -> Result<(Group, GroupNotes)> {
        let stored =
            self.stored.as_ref().map(|it| it.spec.provisioning.clone()).unwrap_or_default();
        let tagged =
            self.stored.as_ref().map(|it| tags::tagged(&it.spec, &self.notes).provisioning);
        let tagged = tagged.unwrap_or_default();
        let driver = self.draft.provisioning.driver.clone().over(stored.driver.clone());
        let driver = driver.given().cloned();
        let is_new = driver != stored.driver;
        let (resources, catalogue) = (workspace.resources(), workspace.catalogue());
        let entry = driver.as_ref().and_then(|name| catalogue.drivers.get(name));

        if self.names_launch {
            launch::admit(resources, &mut self.notes.settings)?;
        }
        // A name that was only kept, or was EC2's, must not come to mean a template made later.
        if self.names_launch || is_new {
            let id = launch::template_id(&self.notes.settings);
            self.notes.template = id.filter(|id| resources.launch_templates.contains_key(id));
        }
        // A driver that has left the config may come back, and must find its group unchanged.
        if entry.is_some() || is_new || driver.is_none() {
            let own = self.draft.provisioning.launch.given().cloned().unwrap_or(tagged.launch);
            self.hand_launch(resources, entry, own, Some(&stored).filter(|_| !is_new))?;
            let own = self.draft.provisioning.load_balancers.given();
            let own = own.map_or(tagged.load_balancers, |it| it.iter().cloned().collect());
            let has_members = entry.is_some_and(|it| it.mode() == Mode::Members);
            self.attach_balancers(Some(catalogue).filter(|_| has_members), &own, is_new)?;
        }
        if driver.is_some() {
            let in_force = self.stored.as_ref().filter(|it| it.has_driver());
            let in_force = in_force.map(|it| Care::of(it, &self.notes)).unwrap_or_default();
            self.care.apply(&in_force, &mut self.draft.provisioning)?;
        }

        let Self { mut notes, care, traffic, mut draft, name, stored, .. } = self;
        (notes.care, notes.traffic) = (care, traffic);
        let Some(before) = stored else {
            draft.name = Field::Given(name);
            return Ok((save(workspace, &Write::Create, draft, &notes)?, notes));
        };
        let group = save(workspace, &Write::patch(&name), draft, &notes)?;
        refreshes::note_end(&mut notes, &before, &group, workspace.resources().now);
        workspace.attach(LockKey::Group(name), MetadataKey::Group(group.id), &notes);
        Ok((group, notes))
    }

    /// Lays the tags' `own` launch over the template's. `stored` is there if the driver stays.
    fn hand_launch(
        &mut self,
        resources: &Resources,
        driver: Option<&DriverEntry>,
        own: Launch,
        stored: Option<&Provisioning>,
    ) -> Result<()> {
        let settings = &self.notes.settings;
        let source = launch::SOURCES.into_iter().find(|name| settings.contains_key(*name));
        let (source, form) = (source.unwrap_or(launch::TEMPLATE), driver.and_then(Form::of));
        let kept = form.and_then(|form| launch::of_kept(resources, &self.notes, form));
        let mut handed = Translated::default();
        match (kept, stored) {
            (Some(kept), _) => handed = kept,
            // Its template may have been deleted, which must not stop members from starting.
            (None, Some(stored)) if !self.names_launch => {
                handed.launch.clone_from(&stored.launch);
                handed.launch.retain(|key, value| launch::is_handed(&self.notes, key, value));
            }
            // A mistyped name would empty the launch, and a refresh would then replace every member.
            (None, Some(_))
                if source != launch::NAME
                    && form != Some(Form::Ec2)
                    && settings.contains_key(source)
                    && !self.notes.handed.is_empty() =>
            {
                return Err(Refusal::invalid(source, "names no launch template: create it first"));
            }
            (None, _) => handed = form.map_or(handed, |it| launch::of_unknown(settings, it)),
        }
        if !handed.left_out.is_empty() {
            let message = format!(
                "has {}, which the driver of {} cannot be told: remove that, and set networks, \
                 keys and roles in the driver's config",
                handed.left_out.join(", "),
                self.name
            );
            return Err(Refusal::invalid(source, message));
        }
        let mut all = handed.launch;
        all.retain(|key, _| !own.contains_key(key));
        self.notes.handed =
            all.iter().map(|(key, it)| (key.clone(), launch::fingerprint(it))).collect();
        all.extend(own);
        if let Some(driver) = driver.filter(|_| !self.notes.handed.is_empty()) {
            at(&format!("{source}, as the launch of {}", self.name), driver.check_launch(&all))?;
        }
        self.draft.provisioning.launch = Field::Given(all);
        Ok(())
    }

    /// Adds a load balancer for each traffic source to the tags' `own`. There is a `catalogue` if the
    /// driver makes members one by one.
    fn attach_balancers(
        &mut self,
        catalogue: Option<&Catalogue>,
        own: &BTreeSet<Name>,
        is_new_driver: bool,
    ) -> Result<()> {
        traffic::check_count(&self.traffic)?;
        for source in &mut self.traffic {
            match catalogue {
                None => source.balancer = None,
                // One that release 0.1 only kept must not start to get members by surprise.
                Some(_) if !is_new_driver && self.earlier.contains(&source.identifier) => {}
                Some(catalogue) => source.link(catalogue)?,
            }
        }
        let linked: BTreeSet<_> =
            self.traffic.iter().filter_map(|it| it.balancer.clone()).collect();
        self.notes.attached = &linked - own;
        self.draft.provisioning.load_balancers =
            Field::Given((&linked | own).into_iter().collect());
        Ok(())
    }
}
