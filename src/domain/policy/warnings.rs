//! Policies that are valid, but will not do what their author expects.

use super::{Policy, PolicySpec, Rule, steps::StepRule};
use crate::domain::{
    Time,
    alerting::notification::Reading,
    group::{Group, limits::Direction},
    input::warning::{Warning, WarningCode},
    metric::Incomplete,
    scaling::{adjustment::Adjustment, decide::pick},
};

impl Policy {
    /// What is wrong with the values that it has lately been given.
    pub fn data_warnings(&self, group: &Group, now: Time) -> Vec<Warning> {
        if let Some(rule) = self.spec.rule.stateful() {
            return rule.data_warnings(&self.state, now);
        }
        let mut live = self.state.firing.values().filter(|firing| now < firing.until);
        let incomplete = live.find_map(|it| self.kept_from_scaling_in(group, it.reading()));
        Vec::from_iter(incomplete.map(Incomplete::warning))
    }

    /// Why a reading is incomplete, if it is and the policy would otherwise scale in.
    pub fn kept_from_scaling_in(&self, group: &Group, reading: Reading) -> Option<Incomplete> {
        let size = group.state.desired;
        let direction = Direction::of(size, pick(self, reading).ok()?.wanted(size));
        reading.incomplete.filter(|_| direction == Some(Direction::In))
    }
}

impl PolicySpec {
    pub fn warnings(&self) -> Vec<Warning> {
        let warn = |rule: &StepRule| rule.warnings(rule.threshold, rule.comparison);
        self.rule.steps().map(warn).unwrap_or_default()
    }

    /// Warns if no cooldown holds the policy back when an alarm repeats.
    pub fn cooldown_warning(&self, group: &Group) -> Option<Warning> {
        let adjustments: Vec<Adjustment> = match &self.rule {
            Rule::Simple(adjustment) => vec![*adjustment],
            Rule::Step(rule) => rule.steps.iter().map(|step| step.adjustment).collect(),
            // A target asks for an exact size, so a repeat adds nothing.
            Rule::Target(_) => Vec::new(),
        };
        let paced_by_group = |adjustment: &Adjustment| {
            let direction = if adjustment.amount() < 0 { Direction::In } else { Direction::Out };
            let paced =
                self.honor_group_cooldown && !group.spec.cooldowns.toward(direction).is_zero();
            paced || adjustment.amount() == 0
        };
        (self.cooldown.is_zero() && !adjustments.iter().all(paced_by_group)).then(|| Warning {
            code: WarningCode::NoCooldown,
            message: "no cooldown holds this policy, so a repeating alarm scales again before the \
                      last change can help: set a cooldown on it or on its group"
                .to_owned(),
        })
    }

    /// Warns if an alarm that made a change is dropped before it could make another.
    pub fn sustain_warning(&self) -> Option<Warning> {
        let (length, cooldown) = (self.sustain?.length, self.cooldown);
        (length <= cooldown).then(|| Warning {
            code: WarningCode::SustainTooShort,
            message: format!(
                "an alarm is held for {length}, so it can be dropped before the cooldown of \
                 {cooldown} ends: make sustain longer than the cooldown"
            ),
        })
    }

    /// Warns if the policy can stop the last real member, and then has none to measure.
    pub fn never_wakes(&self, group: &Group) -> Option<Warning> {
        let rule = self.rule.target().filter(|rule| rule.per_member && !rule.disable_scale_in);
        rule.filter(|_| group.has_driver() && group.spec.limits.min().get() == 0).map(|_| Warning {
            code: WarningCode::NeverWakes,
            message: "a value for each member cannot bring the group back from 0 members: set \
                      per_member to false if the metric is a total, or else min_size to 1"
                .to_owned(),
        })
    }
}
