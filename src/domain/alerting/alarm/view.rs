//! The warnings and checks that involve both an alarm and its policies.

use super::{Action, Alarm, AlarmSpec};
use crate::domain::{
    input::{
        fault::Faults,
        warning::{Warning, WarningCode},
    },
    metric::Incomplete,
    policy::Policy,
    scaling::loaded_group::LoadedGroup,
    value::name::Name,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AlarmView {
    pub alarm: Alarm,
    pub warnings: Vec<Warning>,
}

impl AlarmView {
    /// `loaded` finds those of the alarm's groups that exist.
    pub fn new<'a>(alarm: Alarm, loaded: impl Fn(&Name) -> Option<&'a LoadedGroup>) -> Self {
        let mut warnings = Vec::new();
        for Action { group, policy: name } in &alarm.spec.actions {
            let found = loaded(group).and_then(|it| Some((it.group(), it.policy(name.as_str())?)));
            let Some((found, policy)) = found else {
                let message = format!(
                    "the policy {name} of {group} has been deleted, so that action does nothing: \
                     create it again, or remove the action"
                );
                warnings.push(Warning { code: WarningCode::UnknownPolicy, message });
                continue;
            };
            let theirs =
                alarm.warnings_for(policy).into_iter().chain(policy.spec.cooldown_warning(found));
            // For a partial answer, another warning already quotes the source.
            let incomplete = policy.state.firing.get(&alarm.id).and_then(|firing| {
                policy
                    .kept_from_scaling_in(found, firing.reading())
                    .filter(|it| *it != Incomplete::PartialAnswer)
            });
            let theirs = theirs.chain(incomplete.map(Incomplete::warning));
            warnings.extend(theirs.map(|warning| Warning {
                message: format!("policy {name} of {group}: {}", warning.message),
                ..warning
            }));
        }
        Self { alarm, warnings }
    }
}

impl Alarm {
    pub fn fires(&self, group: &Name, policy: &Name) -> bool {
        self.spec.actions.iter().any(|action| action.group == *group && action.policy == *policy)
    }

    /// What looks wrong with a policy's steps, given that this alarm fires it.
    pub fn warnings_for(&self, policy: &Policy) -> Vec<Warning> {
        let (threshold, comparison) = (Some(self.spec.threshold), Some(self.spec.comparison));
        let steps = policy.spec.rule.steps().map(|steps| steps.warnings(threshold, comparison));
        steps.unwrap_or_default()
    }
}

impl AlarmSpec {
    /// Checks that each action names a policy, except those that are already `stored`.
    pub fn check_actions<'a>(
        &self,
        stored: Option<&Self>,
        loaded: impl Fn(&Name) -> Option<&'a LoadedGroup>,
    ) -> Result<(), Faults> {
        let mut faults = Faults::default();
        for (index, action @ Action { group, policy }) in self.actions.iter().enumerate() {
            let (field, message) = match loaded(group) {
                _ if stored.is_some_and(|stored| stored.actions.contains(action)) => continue,
                Some(loaded) if loaded.policy(policy.as_str()).is_some() => continue,
                Some(_) => ("policy", format!("is not a policy of {group}: create {policy} first")),
                None => ("group", format!("is not a group: create {group} first")),
            };
            faults.add(format!("actions[{index}].{field}"), message);
        }
        faults.finish(Some(()))
    }
}
