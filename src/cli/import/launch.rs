//! Launch configurations and launch templates, as the `launch` of the groups that name them.

use serde_json::{Value, json};

use super::{Plan, Properties, Result, functions::as_text};
use crate::domain::{
    aws::{
        launch::{IN_MIXED, MIXED, NAME as CONFIGURATION, TEMPLATE},
        meaning::launch::{Form, Translated},
    },
    input::fault::Faults,
    reconcile::driver::Launch,
};

pub const NO_DRIVER: &str =
    "only a driver starts members; with --driver NAME this becomes its launch";

pub fn configuration(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    let form = plan.form().ok_or(NO_DRIVER)?;
    let name = from.lenient(|from| from.get(CONFIGURATION));
    let data = from.rest();
    add(plan, from, name, Translated::of_data(form, &data));
    Ok(())
}

pub fn template(plan: &mut Plan, from: &mut Properties<'_>) -> Result<()> {
    const DATA: &str = "LaunchTemplateData";
    let form = plan.form().ok_or(NO_DRIVER)?;
    let name = from.lenient(|from| from.get("LaunchTemplateName"));
    let data = from.part(DATA, |data| Ok(data.rest()))?;
    let data = data.ok_or_else(|| Faults::one(DATA, "is required"))?;
    add(plan, from, name, Translated::of_data(form, &data));
    Ok(())
}

/// A group may refer to it, or write its own name.
fn add(plan: &mut Plan, from: &mut Properties<'_>, name: Option<String>, translated: Translated) {
    let launch = reported(from, translated);
    plan.launches.extend(name.map(|name| (name, launch.clone())));
    plan.launches.insert(from.id.to_owned(), launch);
}

fn reported(from: &mut Properties<'_>, Translated { launch, left_out }: Translated) -> Launch {
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        from.remark(format!("left out {names}: a launch of this form has no place for that"));
    }
    launch
}

/// The `launch` of a group, which may have a `mixed` instances policy.
pub fn of_group(plan: &Plan, from: &mut Properties<'_>, mixed: Option<&Value>) -> Option<Launch> {
    let Some(form) = plan.form() else {
        from.skip(CONFIGURATION);
        if from.mentions(TEMPLATE, "") || mixed.is_some() {
            from.skip(TEMPLATE);
            from.remark(format!("left out its launch template: {NO_DRIVER}"));
        }
        return None;
    };
    let translated = from.lenient(|from| {
        if let Some(policy) = mixed {
            let named = policy.pointer(IN_MIXED);
            let base = named_template(plan, form, MIXED, named.unwrap_or(&Value::Null))?;
            return Ok(Some(base.mixed(form, policy)));
        }
        if let Some(named) = from.value(TEMPLATE)? {
            return named_template(plan, form, TEMPLATE, &named).map(Some);
        }
        let Some(name) = from.get::<String>(CONFIGURATION)? else { return Ok(None) };
        let missing = || Faults::one(CONFIGURATION, format!("{name} was not imported"));
        imported(plan, &name).ok_or_else(missing).map(Some)
    });
    translated.map(|translated| reported(from, translated))
}

/// Says what the driver will find wrong with a group's launch, such as an image that was left out.
pub fn remark_on_faults(plan: &Plan, from: &mut Properties<'_>, launch: Option<&Launch>) {
    let checked = plan.form().map(|form| form.check(launch.unwrap_or(&Launch::new())));
    if let Some(Err(faults)) = checked {
        from.remark(format!("to do: mend its launch, which the driver will refuse: {faults}"));
    }
}

fn imported(plan: &Plan, name: &str) -> Option<Translated> {
    Some(Translated { launch: plan.launches.get(name)?.clone(), left_out: Vec::new() })
}

/// A template of this stack, or else one that EC2 keeps.
fn named_template(plan: &Plan, form: Form, property: &str, named: &Value) -> Result<Translated> {
    let mut keys = ["LaunchTemplateId", "LaunchTemplateName"].into_iter();
    let name = keys.find_map(|key| as_text(named.get(key)?));
    let name = name.ok_or_else(|| Faults::one(property, "names no launch template"))?;
    match (imported(plan, &name), form) {
        (Some(translated), _) => Ok(translated),
        (None, Form::Ec2) => Ok(Translated::of_reference(named)),
        (None, Form::AsWritten) => {
            let data = json!({ TEMPLATE: named });
            Ok(data.as_object().map(|it| Translated::of_data(form, it)).unwrap_or_default())
        }
        (None, Form::Container) => Err(Faults::one(property, format!("{name} was not imported"))),
    }
}
