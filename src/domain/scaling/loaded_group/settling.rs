//! What the reconciler's findings do to a group: changes settle, and failures are recorded.

use super::LoadedGroup;
use crate::domain::{
    group::{Capacity, GroupStatus, Growth, Phase, Trouble, limits::Direction},
    scaling::{
        activity::{Actor, NewActivity},
        decision::Reason,
    },
    value::{seconds::Seconds, size::Size, words},
};

impl LoadedGroup {
    /// Records how many members there are, and settles the last change if it is done. `shrunk`
    /// means that every member that a scale-in removes has gone.
    pub fn record_capacity(&mut self, capacity: Capacity, shrunk: bool) {
        self.group.status.observed = Some(capacity);
        let is_enforced = self.group.is_enforced();
        let (state, ready) = (&mut self.group.state, capacity.ready);
        let growth = state.growth.filter(|_| is_enforced).map(|growth| growth.with_ready(ready));
        let started = growth.filter(|growth| growth.has_reached(growth.to, ready));
        let grown = growth.is_none_or(|growth| growth.has_reached(state.desired, ready));
        let growth = growth.filter(|_| !grown).and_then(|growth| {
            if !growth.has_reached(growth.to, ready) {
                return Some(growth);
            }
            // The members still missing belong to a later scale-out, so time them from that one.
            let since = state.last_scale_out?.at;
            Some(Growth { since, from: growth.to, to: state.desired, ..growth })
        });
        state.growth = growth;
        let is_done = match state.last_change.as_ref().map(|change| change.stamp.direction) {
            Some(Direction::Out) => grown,
            Some(Direction::In) => shrunk || !is_enforced,
            None => false,
        };
        if is_done {
            self.settle();
        }
        if let Some(growth) = started {
            self.note_start_up(Seconds::since(growth.since, self.now));
        }
    }

    /// Takes over a service that runs `count` members. An error needs an operator to act.
    pub fn adopt(&mut self, count: Size) -> Result<(), String> {
        if self.group.status.phase == Phase::Adopting {
            let limits = self.group.limits();
            // If only a schedule's limits exclude the size, adopt it: the schedule then moves it.
            if !limits.contains(count) && !self.group.spec.limits.contains(count) {
                let members = words::count(count, "member");
                return Err(format!(
                    "the service runs {members}, outside the group's limits {limits}; widen \
                     them, or PATCH desired_capacity to say what size it should have"
                ));
            }
            self.set_size(
                count,
                Reason::Adjusted,
                "it took over a running service",
                Actor::reconciler(),
            );
        }
        if matches!(self.group.status.phase, Phase::Adopting | Phase::Attaching) {
            self.group.status.phase = Phase::Active;
        }
        self.follow_schedules();
        Ok(())
    }

    /// Starts afresh with another driver or service, of which nothing has been seen yet.
    pub fn reprovision(&mut self, phase: Phase) {
        self.watch_driver(None);
        self.watch_trouble(None);
        let before = std::mem::take(&mut self.group.status);
        self.group.status = GroupStatus { phase, ..GroupStatus::default() };
        // The pause stays, so what it holds does too.
        self.suspend(before.versions.suspended);
        self.group.state.growth = None;
        self.settle();
    }

    pub fn start_deleting(&mut self) {
        self.group.status.phase = Phase::Deleting;
    }

    /// Stores the error of the last round of driver calls, or clears it. An error also goes into
    /// the history.
    pub fn set_driver_error(&mut self, error: Option<String>) {
        if let Some(error) = &error {
            self.note(Reason::DriverError, format!("{}: {error}", self.group.name));
        }
        self.watch_driver(error.as_deref());
        self.group.status.driver_error = error;
    }

    pub fn set_trouble(&mut self, trouble: Option<Trouble>) {
        self.watch_trouble(trouble.as_ref());
        self.group.status.trouble = trouble;
    }

    /// Records something that the reconciler has found.
    pub fn note(&mut self, reason: Reason, message: String) {
        self.record(self.unchanged(None, reason, message), Actor::reconciler());
    }

    /// As [`Self::note`], in a row of that member's own.
    pub fn note_member(&mut self, member: String, reason: Reason, message: String) {
        self.note_member_as(Actor::reconciler(), member, reason, message);
    }

    /// Records what `actor` has done to a member.
    pub fn note_member_as(
        &mut self,
        actor: Actor,
        member: String,
        reason: Reason,
        message: String,
    ) {
        let decision = self.unchanged(None, reason, message);
        let entry = NewActivity::new(decision, actor, self.group.state.changes);
        self.add_entry(NewActivity { member: Some(member), ..entry });
    }

    /// Marks the last change as settled, which is when its cooldowns start to count.
    pub(super) fn settle(&mut self) {
        let (now, state) = (self.now, &mut self.group.state);
        let last = state.last_change.as_mut().map(|change| &mut change.stamp);
        let of_policies = self.policies.values_mut().filter_map(|it| it.last_change.as_mut());
        let of_policies = of_policies.map(|change| &mut change.stamp);
        for stamp in last.into_iter().chain(&mut state.last_scale_out).chain(of_policies) {
            stamp.settled_at.get_or_insert(now);
        }
    }
}
