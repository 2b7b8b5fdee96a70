//! Launch configurations, and the part of a group's `launch` that comes from one or from a template.

use serde_json::{Value, json};

use super::{
    AwsRefusal, Command, Refusal, Result,
    meaning::launch::{Form, Translated},
    name::{AwsName, digest},
    notes::{GroupNotes, LaunchNotes, Settings},
    templates::{self, Template},
};
use crate::domain::{
    edit::{LockKey, Resources, Scope, Workspace},
    value::name::Name,
};

pub const NAME: &str = "LaunchConfigurationName";
pub const TEMPLATE: &str = "LaunchTemplate";
pub const MIXED: &str = "MixedInstancesPolicy";

/// A group has one of these at a time.
pub const SOURCES: [&str; 3] = [NAME, TEMPLATE, MIXED];

/// Where a mixed instances policy names its template.
pub const IN_MIXED: &str = "/LaunchTemplate/LaunchTemplateSpecification";

pub struct Create {
    pub name: AwsName,
    pub settings: Settings,
}

impl Command for Create {
    type Output = ();

    fn scope(&self) -> Scope {
        Scope::locking([LockKey::LaunchConfiguration(self.name.native.clone())])
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let AwsName { text, native } = &self.name;
        if workspace.resources().launch_configurations.contains_key(native) {
            return Err(
                AwsRefusal::AlreadyExists(format!("the launch configuration {text}")).into()
            );
        }
        let notes = LaunchNotes { name: text.clone(), settings: self.settings.clone() };
        workspace.set_launch_configuration(native, Some(&notes));
        Ok(())
    }
}

pub struct Delete(pub AwsName);

impl Command for Delete {
    type Output = ();

    fn scope(&self) -> Scope {
        let mut scope = Scope::locking([LockKey::LaunchConfiguration(self.0.native.clone())]);
        scope.extras.aws_search = Some(json!({"settings": {NAME: self.0.text}}));
        scope
    }

    fn run(&self, workspace: &mut Workspace<'_>) -> Result<()> {
        let AwsName { text, native } = &self.0;
        if !workspace.resources().launch_configurations.contains_key(native) {
            return Err(Refusal::not_found("Launch configuration name", text));
        }
        if let Some(group) = workspace.resources().aws_matches.first() {
            return Err(Refusal::in_use(format!("the group {group} still uses {text}")));
        }
        workspace.set_launch_configuration(native, None::<&LaunchNotes>);
        Ok(())
    }
}

/// The launch configuration or template that a group's settings name.
pub fn source(settings: &Settings) -> Option<LockKey> {
    let configuration = configuration(settings).map(LockKey::LaunchConfiguration);
    configuration.or_else(|| template_id(settings).map(LockKey::LaunchTemplate))
}

/// The `LaunchTemplateSpecification` in a group's settings.
pub fn reference(settings: &Settings) -> Option<&Value> {
    let own = settings.get(TEMPLATE).filter(|it| !it.is_null());
    own.or_else(|| settings.get(MIXED)?.pointer(IN_MIXED))
}

fn configuration(settings: &Settings) -> Option<Name> {
    Some(AwsName::new(settings.get(NAME)?.as_str()?.to_owned()).ok()?.native)
}

pub(super) fn template_id(settings: &Settings) -> Option<Name> {
    let part = |name| reference(settings)?.get(name)?.as_str().filter(|it| !it.is_empty());
    match part("LaunchTemplateId") {
        Some(id) => id.parse().ok(),
        None => templates::id_of(part("LaunchTemplateName")?).ok(),
    }
}

/// The template that the settings name, if tidegate keeps it, and the version that they ask for.
fn template<'a>(resources: &Resources, settings: &'a Settings) -> Option<(Template, &'a str)> {
    let template = resources.launch_templates.get(&template_id(settings)?)?.read();
    let version = reference(settings)?.get("Version").and_then(Value::as_str);
    Some((template, version.filter(|it| !it.is_empty()).unwrap_or(templates::DEFAULT)))
}

/// Checks what a call has just named. As on AWS, a template is then shown by both id and name.
pub(super) fn admit(resources: &Resources, settings: &mut Settings) -> Result<()> {
    let is_known = |name: Name| resources.launch_configurations.contains_key(&name);
    if settings.contains_key(NAME) && !configuration(settings).is_some_and(is_known) {
        return Err(Refusal::invalid(NAME, "names no launch configuration: create it first"));
    }
    let Some((template, version)) = template(resources, settings) else { return Ok(()) };
    if template.version(version).is_err() {
        let hint = format!("must be $Latest, $Default or a version that {} has", template.name);
        return Err(Refusal::invalid("LaunchTemplate.Version", hint));
    }
    let id = template_id(settings);
    let reference = if settings.contains_key(TEMPLATE) {
        settings.get_mut(TEMPLATE)
    } else {
        settings.get_mut(MIXED).and_then(|policy| policy.pointer_mut(IN_MIXED))
    };
    if let Some(Value::Object(reference)) = reference {
        reference.insert("LaunchTemplateId".to_owned(), json!(id));
        reference.insert("LaunchTemplateName".to_owned(), template.name.into());
    }
    Ok(())
}

/// The launch from a configuration or a version of a template that tidegate keeps.
pub(super) fn of_kept(
    resources: &Resources,
    GroupNotes { settings, template: followed, .. }: &GroupNotes,
    form: Form,
) -> Option<Translated> {
    if let Some(name) = configuration(settings) {
        // Other drivers have never been given one, and groups rely on that.
        let notes: LaunchNotes = resources.launch_configurations.get(&name)?.read();
        return (form == Form::Ec2).then(|| Translated::of_data(form, &notes.settings));
    }
    let (template, version) = followed.as_ref().and(template(resources, settings))?;
    let data = &template.version(version).ok()?.1.data;
    Some(mixed(Translated::of_data(form, data), settings, form))
}

/// The launch from any other template, which only EC2 can look up.
pub(super) fn of_unknown(settings: &Settings, form: Form) -> Translated {
    let reference = reference(settings).filter(|_| form == Form::Ec2);
    reference.map(|it| mixed(Translated::of_reference(it), settings, form)).unwrap_or_default()
}

fn mixed(translated: Translated, settings: &Settings, form: Form) -> Translated {
    match settings.get(MIXED) {
        Some(policy) => translated.mixed(form, policy),
        None => translated,
    }
}

/// A value that was since edited over the REST API is no longer the template's, and shows as a tag.
pub(super) fn is_handed(notes: &GroupNotes, key: &str, value: &Value) -> bool {
    notes.handed.get(key).is_some_and(|it| *it == fingerprint(value))
}

pub(super) fn fingerprint(value: &Value) -> String {
    // Postgres does not keep the order of an object's keys.
    let mut value = value.clone();
    value.sort_all_objects();
    format!("{:032x}", digest(&[&value.to_string()]))
}
