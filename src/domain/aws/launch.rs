//! Launch configurations. They are only descriptions: what a member runs is up to its driver.

use serde_json::json;

use super::{
    AwsRefusal, Command, Refusal, Result,
    name::AwsName,
    notes::{LaunchNotes, Settings},
};
use crate::domain::edit::{LockKey, Resources, Scope, Workspace};

pub const NAME: &str = "LaunchConfigurationName";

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
        if let Some(group) = &workspace.resources().aws_match {
            return Err(Refusal::in_use(format!("the group {group} still uses {text}")));
        }
        workspace.set_launch_configuration(native, None::<&LaunchNotes>);
        Ok(())
    }
}

/// Checks that the launch configuration which a group refers to exists.
pub(super) fn expect(resources: &Resources, name: Option<&AwsName>) -> Result<()> {
    if name.is_some_and(|name| !resources.launch_configurations.contains_key(&name.native)) {
        return Err(Refusal::invalid(NAME, "names no launch configuration: create it first"));
    }
    Ok(())
}
