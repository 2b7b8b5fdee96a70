//! Resources with all that is derived from them, as every front end shows them.

use super::{
    Time, group::Group, ledger::Ledger, policy::Policy, steps::Explanation, warning::Warning,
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
    pub fn of(ledger: &Ledger, warnings: Vec<Warning>) -> Self {
        Self { group: ledger.group().clone(), now: ledger.now(), warnings }
    }
}

impl PolicyView {
    pub fn new(policy: Policy) -> Self {
        let steps = policy.spec.rule.steps();
        let explanation = steps.map(|rule| rule.explain(rule.threshold)).unwrap_or_default();
        Self { explanation, warnings: policy.spec.warnings(), policy }
    }
}
