//! Telling operators how far a rollout is, and what it waits for.

use super::Planner;
use crate::domain::{
    reconcile::member::Member,
    rollout::{OnProtected, Rollout, Stage},
    value::size::Size,
};

impl Planner<'_> {
    /// Stores the versions that members run, and the rollout's progress, in the group's status.
    pub(super) fn report_versions(&mut self) {
        let (written, message) = (Some(self.versions.written()), self.describe_rollout());
        let updated = self.count(|it| it.serves() && it.version == written).min(self.desired);
        if let Some(rollout) = &mut self.versions.rollout {
            (rollout.updated, rollout.message) = (Size::saturating(updated).get(), message);
        }
        let expiries = self.members().filter_map(|member| self.expiry(member));
        self.versions.next_expiry = expiries.filter(|at| self.now < *at).min();
        self.versions.count(self.state.members.values().map(|it| (it.version, it.is_staying())));
        self.loaded.set_versions(std::mem::take(&mut self.versions));
    }

    /// Whether a rollback has yet to remove it.
    pub(super) fn is_left_over(&self, member: &Member) -> bool {
        (member.is_staying() || member.leaving.is_some())
            && self.rollout().is_some_and(|it| it.undoes(member.version))
            && !self.is_protected_to(member, OnProtected::Skip)
    }

    /// The sentence has no countdown, so that it is seldom written.
    pub(super) fn describe_rollout(&self) -> String {
        let Some(rollout) = self.rollout() else { return String::new() };
        let Rollout { version, good, failure, .. } = rollout;
        let why = failure.as_ref().map(|why| format!(", as {why}")).unwrap_or_default();
        let bake = self.settings.bake;
        let doing = match rollout.stage {
            Stage::Done => return format!("version {version} is rolled out"),
            Stage::RolledBack => {
                return format!("version {version} was rolled back to version {good}{why}");
            }
            _ if rollout.is_paused => return format!("version {version} is paused{why}"),
            Stage::Waiting => "has not started yet".to_owned(),
            Stage::Canary if rollout.bake.is_running() => {
                format!("is on its canaries, which must stay ready for {bake}")
            }
            Stage::Canary => "is starting on its canaries".to_owned(),
            Stage::Replacing | Stage::Reverting => "is replacing the old members".to_owned(),
            Stage::Watching => format!("has replaced the old members, and is watched for {bake}"),
            Stage::RollingBack => format!("is being rolled back to version {good}{why}"),
        };
        let waits = self.obstacle(rollout).map(|it| format!("; it waits, as {it}"));
        format!("version {version} {doing}{}", waits.unwrap_or_default())
    }

    fn obstacle(&self, rollout: &Rollout) -> Option<String> {
        if self.is_hands_off() {
            return Some("hands_off is set".to_owned());
        }
        if self.group.holds_replacements() {
            return Some("Launch or Terminate is suspended".to_owned());
        }
        if self.is_braking() {
            return Some("most members are down".to_owned());
        }
        if self.state.failed_reload.is_some() {
            return Some("a load balancer cannot be reloaded".to_owned());
        }
        self.gate.obstacle().or_else(|| {
            let old = || self.members().filter(|it| it.is_staying() && self.is_old(it));
            let is_last = rollout.stage != Stage::Canary
                && old().all(|it| self.is_protected_to(it, OnProtected::Wait));
            let protected = old().find(|_| is_last).map(|it| (it, "is protected"));
            let is_held =
                |it: &&Member| it.leaving.is_some() && self.is_drained(it) && self.is_held_up(it);
            let held = self.members().find(is_held).map(|it| {
                (it, if it.is_busy() { "is busy" } else { "waits for its before_delete hook" })
            });
            let (member, why) = protected.or(held).filter(|_| !rollout.bake.is_running())?;
            Some(format!("{} {why}", self.group.member_name(member.number)))
        })
    }
}
