//! What blocks a group from scaling now.

use super::{Findings, Present, Topic};
use crate::{
    cli::{control::describe_pause, output::time},
    domain::{group::TroubleCode, policy::target::Stabilization},
    wire::{self, PolicyRule},
};

impl Present<'_> {
    pub(super) fn holds(&self, findings: &mut Findings) {
        let (group, before) = (self.group, findings.0.len());
        if let Some(pause) = describe_pause(&group.paused) {
            let text =
                format!("It is paused: {pause}. `tidegate resume {}` ends that.", group.name);
            findings.add(Topic::Paused, text);
        }
        if group.hands_off {
            let text = "Its hands_off is set, so its size changes but its members do not.";
            findings.add(Topic::HandsOff, text);
        }
        if group.trouble.as_ref().is_some_and(|it| it.code == TroubleCode::MassFailure) {
            let text = "Policies do not scale it in until its mass failure is over.";
            findings.add(Topic::MembersFailing, text);
        }
        // With a driver, a cooldown counts from when the change has been carried out.
        let until = if group.driver.is_some() { "until at least" } else { "until" };
        let (limits, cooling) = (&group.effective_limits, &group.cooldown_until);
        for (way, field, limit, end) in [
            ("out", "max_size", limits.max_size, cooling.scale_out),
            ("in", "min_size", limits.min_size, cooling.scale_in),
        ] {
            if group.desired_capacity == limit {
                findings.add(
                    Topic::AtLimit,
                    format!("It is at its {field} of {limit}, so it cannot scale {way}."),
                );
            } else if let Some(end) = end {
                findings.add(
                    Topic::Cooldown,
                    format!("Its cooldown holds scale-{way}s {until} {}.", time(end)),
                );
            }
        }
        if let Some(since) = group.stalled_since {
            let text = format!(
                "A scale-out has been stalled since {}, so policies add no more until its members \
                 are ready.",
                time(since)
            );
            findings.add(Topic::NotConverged, text);
        }
        for wire::Policy { name, enabled, cooldown_until, blocks_scale_in_until, .. } in
            &self.policies
        {
            if !enabled {
                findings.add(Topic::Disabled, format!("Policy {name} is disabled."));
            } else if let Some(end) = cooldown_until.scale_out.max(cooldown_until.scale_in) {
                findings.add(
                    Topic::Cooldown,
                    format!("Policy {name} is cooling down {until} {}.", time(end)),
                );
            }
            if let Some(end) = blocks_scale_in_until {
                let text = format!(
                    "Policy {name} needs the members, so it blocks other policies' scale-ins \
                     until {}, unless news changes that.",
                    time(*end)
                );
                findings.add(Topic::ScaleOutFiring, text);
            }
        }
        if group.desired_capacity > limits.min_size {
            self.waiting_targets(findings);
        }
        self.spent_alarms(findings);
        if findings.0.len() == before {
            findings.add(Topic::Free, "No limit, pause or cooldown.");
        }
    }

    /// Names each target that keeps more members than its last value calls for.
    fn waiting_targets(&self, findings: &mut Findings) {
        for (policy, latest) in self.targets() {
            // Without a metric it decides only when it is fired, so its last word may be stale.
            let has_metric = matches!(policy.rule, PolicyRule::Target { metric: Some(_), .. });
            let latest = latest.filter(|_| has_metric);
            let clause =
                latest.and_then(|it| it.message.get(it.message.find(Stabilization::OPENING)?..));
            if let Some(clause) = clause {
                let text = format!("Policy {} holds back a scale-in: {clause}.", policy.name);
                findings.add(Topic::ScaleInHeld, text);
            }
        }
    }
}
