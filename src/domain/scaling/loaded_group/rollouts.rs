//! How edits and operators start, pause and end a group's rollout.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;

use super::LoadedGroup;
use crate::domain::{
    group::{Provisioning, limits::Direction},
    reconcile::driver::Launch,
    rollout::{
        Bake, LaunchVersion, OnFailure, Rollout, RolloutCommand, Stage, Terms, Versions, Waiver,
    },
    scaling::{activity::Actor, decision::Reason},
};

impl LoadedGroup {
    /// Follows an edit of a group whose driver makes members one by one, and which had the
    /// provisioning `before`.
    pub fn follow_launch(&mut self, before: &Provisioning, actor: Actor) {
        let Provisioning { launch, rollout, .. } = &self.group.spec.provisioning;
        let (is_new, asks) = (*launch != before.launch, rollout.is_some());
        if is_new {
            self.write_version(&before.launch);
        }
        let versions = &self.group.status.versions;
        let stage = versions.rollout.as_ref().map(|rollout| rollout.stage);
        let is_under_way = versions.rollout.as_ref().is_some_and(|it| it.is_under_way());
        let asks_late = before.rollout.is_none()
            && versions.out_of_date() > 0
            && stage.is_none_or(|stage| stage == Stage::Done);
        if asks && (is_new || asks_late) {
            self.start_rollout(is_new, None, actor);
        } else if !asks && (is_new || (before.rollout.is_some() && is_under_way)) {
            self.drop_rollout("the group asks for none", actor);
        }
    }

    /// As [`Self::follow_launch`], except that it starts no rollout unless one is going on.
    pub fn keep_launch_for_new_members(&mut self, before: &Provisioning, actor: Actor) {
        if self.group.spec.provisioning.launch == before.launch {
            return;
        }
        self.write_version(&before.launch);
        let going_on = self.group.status.versions.rollout.clone().filter(|it| it.is_going_on());
        let Some(earlier) = going_on else {
            return self.drop_rollout("the group has another launch", actor);
        };
        self.start_rollout(true, None, actor);
        if let Some(rollout) = &mut self.group.status.versions.rollout {
            (rollout.terms, rollout.is_paused) = (earlier.terms, earlier.is_paused);
        }
    }

    /// Starts a rollout on its own terms: of the members that are out of date, or of `all`. A
    /// rollback goes to `good`, if that is given and still known.
    pub fn start_rollout_on(
        &mut self,
        mut terms: Terms,
        all: bool,
        good: Option<LaunchVersion>,
        actor: Actor,
    ) {
        let total = self.group.status.observed.map_or(0, |observed| observed.total.get());
        if all && total > self.group.status.versions.out_of_date() {
            self.write_version(&self.group.spec.provisioning.launch.clone());
        }
        let run = self.group.status.versions.earlier().iter().filter(|(_, it)| it.members > 0);
        terms.spared = run.map(|(version, _)| *version).collect();
        self.start_rollout(true, good, actor);
        if let Some(rollout) = &mut self.group.status.versions.rollout {
            terms.spared.retain(|version| Some(*version) != rollout.abandoned);
            rollout.terms = Some(terms);
        }
    }

    /// Forgets the rollout, and leaves the members as they are. `why` follows "as".
    pub fn drop_rollout(&mut self, why: &str, actor: Actor) {
        if self.group.status.versions.rollout.take().is_some_and(|it| it.is_under_way()) {
            let message = format!("its rollout is cancelled, as {why}");
            self.note_rollout(Reason::RolloutCancelled, &message, actor);
        }
    }

    /// Ends a pause. Unlike an operator's `resume`, it passes over no alarm and no failure.
    pub fn unpause_rollout(&mut self, actor: Actor) {
        let rollout = self.group.status.versions.rollout.as_deref_mut();
        if let Some(it) = rollout.filter(|it| it.is_paused && it.is_going_on()) {
            let message = format!("version {} is resumed", it.version);
            (it.is_paused, it.message) = (false, message.clone());
            self.note_rollout(Reason::RolloutResumed, &message, actor);
        }
    }

    /// Carries out an operator's command. The error says why it does not apply.
    pub fn command_rollout(&mut self, command: RolloutCommand, actor: Actor) -> Result<(), String> {
        let name = self.group.name.clone();
        let alarms = self.group.rollout_settings().map(|it| it.alarms.clone()).unwrap_or_default();
        let written = self.group.status.versions.written();
        let (reason, message) = match (command, self.group.status.versions.rollout.as_deref_mut()) {
            (RolloutCommand::Start, _) => {
                self.start_rollout(false, None, actor);
                return Ok(());
            }
            (RolloutCommand::RollBack, Some(it)) if it.is_rolled_back() => return Ok(()),
            (RolloutCommand::RollBack, Some(it)) if it.good != written => {
                let why = format!("{actor} asked for that");
                (Reason::RolloutFailed, it.fail(why, OnFailure::RollBack))
            }
            (RolloutCommand::RollBack, _) => {
                return Err(format!(
                    "{name} has no rollout to roll back; write the launch that it should run"
                ));
            }
            (RolloutCommand::Pause, Some(it)) if it.is_paused => return Ok(()),
            (RolloutCommand::Pause, Some(it)) if it.is_under_way() => {
                (it.is_paused, it.message) = (true, format!("version {written} is paused"));
                (Reason::RolloutPaused, it.message.clone())
            }
            (RolloutCommand::Resume, Some(it)) if it.is_under_way() => {
                // The next round narrows each waiver to what it finds.
                it.waived = alarms.into_iter().map(|name| (name, Waiver::Firing)).collect();
                (it.is_paused, it.failure) = (false, None);
                it.message = format!("version {written} is resumed");
                (Reason::RolloutResumed, it.message.clone())
            }
            (RolloutCommand::Pause | RolloutCommand::Resume, _) => {
                return Err(format!("{name} has no rollout under way to {command}; start one"));
            }
        };
        self.note_rollout(reason, &message, actor);
        Ok(())
    }

    /// Says in which directions a pause also keeps members from being replaced.
    pub fn suspend(&mut self, directions: BTreeSet<Direction>) {
        self.group.status.versions.suspended = directions;
    }

    /// Leaves time in which no round ran out of a bake.
    pub fn skip_bake(&mut self, unwatched: TimeDelta) {
        if let Some(rollout) = &mut self.group.status.versions.rollout {
            rollout.bake.skip(unwatched, self.now);
        }
    }

    /// Stores what a round has found.
    pub fn set_versions(&mut self, versions: Versions) {
        self.group.status.versions = versions;
    }

    pub fn note_rollout(&mut self, reason: Reason, message: &str, actor: Actor) {
        let message = format!("{}: {message}", self.group.name);
        self.record(self.unchanged(None, reason, message), actor);
    }

    /// Gives the group's launch a version, after `old`.
    fn write_version(&mut self, old: &Launch) {
        let total = self.group.status.observed.map_or(0, |observed| observed.total.get());
        self.group.status.versions.write(old, &self.group.spec.provisioning.launch, total);
    }

    /// Starts a rollout of the written launch, in place of any other. If that launch is not new and
    /// every member runs it, it gets a new version, so that they are all replaced.
    fn start_rollout(&mut self, is_new: bool, good: Option<LaunchVersion>, actor: Actor) {
        let versions = &self.group.status.versions;
        let unfinished = versions.rollout.as_deref().filter(|it| it.stage != Stage::Done).cloned();
        let has_old = versions.out_of_date() > 0;
        if !(is_new || has_old || unfinished.is_some()) {
            self.write_version(&self.group.spec.provisioning.launch.clone());
        }
        let has_members = self.group.status.observed.is_some_and(|it| it.total.get() > 0);
        let versions = &mut self.group.status.versions;
        let written = versions.written();
        // A launch that none of the members runs is not known to be good.
        let is_run = versions.earlier().values().any(|earlier| earlier.members > 0);
        let most_run = versions.most_run().filter(|_| is_run || !has_members);
        let good = good.filter(|it| versions.earlier().contains_key(it));
        let good = good.or(unfinished.as_ref().map(|it| it.good)).or(most_run).unwrap_or(written);
        let (stage, message) = if good == written {
            (Stage::Reverting, format!("members go back to version {written}"))
        } else {
            (Stage::Waiting, format!("version {written} is being rolled out, after version {good}"))
        };
        versions.rollout = Some(Box::new(Rollout {
            version: written,
            good,
            abandoned: unfinished.and_then(|it| it.failed_version()).filter(|it| *it != written),
            stage,
            is_paused: false,
            failure: None,
            bake: Bake::default(),
            waived: BTreeMap::new(),
            started_at: self.now,
            ended_at: None,
            updated: 0,
            message: message.clone(),
            terms: None,
        }));
        self.note_rollout(Reason::RolloutStarted, &message, actor);
    }
}
