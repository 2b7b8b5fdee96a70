//! Resources with all that is derived from them, as every front end shows them.

use super::{
    Time,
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
    pub fn new(policy: Policy, group: &Group) -> Self {
        let steps = policy.spec.rule.steps();
        let explanation = steps.map(|rule| rule.explain(rule.threshold)).unwrap_or_default();
        let mut warnings = policy.spec.warnings();
        warnings.extend(policy.spec.unpaced(group).filter(|_| group.has_driver()));
        Self { policy, explanation, warnings }
    }
}
