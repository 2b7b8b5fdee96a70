//! Choosing the launch that each new member starts from.

use super::{Planner, replacement::Extent};
use crate::domain::{
    reconcile::{
        driver::Launch,
        member::{Leaving, Member, Symptom},
    },
    rollout::{LaunchVersion, Stage},
};

impl Planner<'_> {
    /// A member that has not been created yet must not be stuck with a launch that is no longer
    /// wanted.
    pub(super) fn update_uncreated(&mut self) {
        let version = self.ordinary_version();
        let being_tried = self.rollout().filter(|it| it.can_fail()).map(|it| it.version);
        let stuck = self.numbers(|member| {
            member.is_staying()
                && (member.state, member.acknowledged_at) == (None, None)
                && member.version != Some(version)
                && member.version != being_tried
                && !self.in_flight.members.contains(&member.number)
        });
        let has_rollout = self.rollout().is_some();
        for number in stuck {
            self.change(number, |member| {
                if !has_rollout {
                    member.version = Some(version);
                } else if member.failures > 0 {
                    // The failed call may have worked, and a rollout must know what each member runs.
                    member.retire(Leaving::Replaced);
                }
            });
        }
    }

    /// The version of a member that a scale-out or a repair starts. While the written launch is
    /// unproven that is the good one, unless none of the members that a rollback would keep works.
    fn ordinary_version(&self) -> LaunchVersion {
        let Some(it) = self.rollout() else { return self.versions.written() };
        let works = |member: &Member| {
            !it.undoes(member.version)
                && member.ready_since.is_some()
                && !self.is_confirmed(member, Symptom::Failed)
        };
        let is_unproven = it.is_paused || matches!(it.stage, Stage::Waiting | Stage::Canary);
        let uses_good = it.is_rolled_back()
            || it.has_given_up()
            || (it.stage == Stage::Waiting && it.abandoned.is_some())
            || (is_unproven && self.members().any(works));
        if uses_good { it.good } else { it.version }
    }

    /// The versions of the members that are started next, in order.
    pub(super) fn next_versions(
        &self,
        is_trial: bool,
    ) -> impl Iterator<Item = LaunchVersion> + use<> {
        let new = self.count(|member| member.is_staying() && !self.is_old(member));
        let written = match self.rollout() {
            // The new launch may be what mends a mass failure.
            Some(it) if is_trial && it.can_fail() && !it.is_paused => 1,
            _ if self.extent() == Extent::Canaries => self.canaries().saturating_sub(new),
            _ => 0,
        };
        std::iter::repeat_n(self.versions.written(), written)
            .chain(std::iter::repeat(self.ordinary_version()))
    }

    /// What to create a member from, if that is not the written launch.
    pub(super) fn earlier_launch(&self, member: &Member) -> Option<Launch> {
        Some(self.versions.earlier().get(&member.version?)?.launch.clone())
    }
}
