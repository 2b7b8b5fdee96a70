//! Resources with all that is derived from them, as every front end shows them.

use super::{
    Time,
    alarm::Alarm,
    driver::Catalogue,
    group::Group,
    policy::Policy,
    steps::Explanation,
    warning::{Warning, WarningCode},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroupView {
    pub group: Group,
    /// The database's time, against which its cooldowns are read.
    pub now: Time,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicyView {
    pub policy: Policy,
    pub explanation: Vec<Explanation>,
    pub warnings: Vec<Warning>,
}

impl GroupView {
    pub fn new(group: Group, now: Time, catalogue: &Catalogue) -> Self {
        let driver = group.spec.provisioning.driver.as_ref();
        let unknown = driver.filter(|name| !catalogue.drivers.contains_key(*name)).map(|name| Warning {
            code: WarningCode::UnknownDriver,
            message: format!(
                "the driver {name} is not in this server's config, so the group's members may not \
                 follow its size: add it there"
            ),
        });
        Self { group, now, warnings: unknown.into_iter().collect() }
    }
}

impl PolicyView {
    /// Those of `alarms` that fire the policy bring their own thresholds, so the steps are checked
    /// under each, and spelled out under the first.
    pub fn new(policy: Policy, group: &Group, alarms: &[Alarm]) -> Self {
        let alarms: Vec<_> =
            alarms.iter().filter(|it| it.fires(&group.name, &policy.name)).collect();
        let threshold = alarms.first().map(|alarm| alarm.spec.threshold);
        let steps = policy.spec.rule.steps();
        let explanation = steps.map(|rule| rule.explain(threshold.or(rule.threshold)));

        let mut warnings = if alarms.is_empty() { policy.spec.warnings() } else { Vec::new() };
        for alarm in &alarms {
            warnings.extend(alarm.warnings_for(&policy).into_iter().map(|warning| Warning {
                message: format!("under the alarm {}: {}", alarm.name, warning.message),
                ..warning
            }));
        }
        let repeats = group.has_driver() || !alarms.is_empty();
        warnings.extend(policy.spec.unpaced(group).filter(|_| repeats));
        Self { policy, explanation: explanation.unwrap_or_default(), warnings }
    }
}
