//! What the reconciler's findings do to a group: changes settle, and failures are recorded.

use super::Ledger;
use crate::domain::{
    activity::Actor,
    decision::Reason,
    group::{Capacity, GroupStatus, Growth, Phase},
    limits::Direction,
    size::Size,
};

impl Ledger {
    /// Takes in how many members there are. `shrunk` says that none is left that a scale-in will
    /// remove.
    pub fn observe(&mut self, capacity: Capacity, shrunk: bool) {
        self.group.status.observed = Some(capacity);
        let state = &mut self.group.state;
        let grown = capacity.ready >= state.desired;
        if state.growth.is_some_and(|growth| grown || capacity.ready >= growth.to) {
            // What is still missing was asked for later, and has that much longer to come.
            let later = state.last_scale_out.filter(|_| !grown);
            state.growth = later.map(|stamp| Growth { since: stamp.at, to: state.desired });
            self.journal.group = true;
        }
        let direction = state.last_change.as_ref().map(|change| change.stamp.direction);
        if direction == Some(Direction::Out) && grown || direction == Some(Direction::In) && shrunk
        {
            self.settle();
        }
    }

    /// Takes over a service that runs `count` members. The error is for the operator to settle.
    pub fn adopt(&mut self, count: Size) -> Result<(), String> {
        if self.group.status.phase == Phase::Adopting {
            let limits = self.group.limits();
            // A size that only a schedule rules out is taken over, for the schedule to move.
            if !limits.contains(count) && !self.group.spec.limits.contains(count) {
                return Err(format!(
                    "the service runs {count} members, outside the group's limits {limits}; widen \
                     them, or PATCH desired_capacity to say what size it should have"
                ));
            }
            self.impose(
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
        self.group.status = GroupStatus { phase, ..GroupStatus::default() };
        self.group.state.growth = None;
        self.journal.group = true;
        self.settle();
    }

    pub fn start_deleting(&mut self) {
        self.group.status.phase = Phase::Deleting;
        self.journal.nudge = true;
    }

    /// Shows how the last round of driver calls went.
    pub fn report(&mut self, error: Option<String>) {
        if let Some(error) = &error {
            self.note_failure(Reason::DriverError, format!("{}: {error}", self.group.name));
        }
        self.group.status.driver_error = error;
    }

    pub fn note_failure(&mut self, reason: Reason, message: String) {
        self.record(self.unchanged(None, reason, message), Actor::reconciler());
    }

    /// Marks the last change as carried out, which is when its cooldowns start to count.
    pub(super) fn settle(&mut self) {
        let (now, state) = (self.now, &mut self.group.state);
        let last = state.last_change.as_mut().map(|change| &mut change.stamp);
        for stamp in last.into_iter().chain(&mut state.last_scale_out) {
            self.journal.group |= stamp.settle(now);
        }
        for policy in self.policies.values_mut() {
            if policy.last_change.as_mut().is_some_and(|change| change.stamp.settle(now)) {
                self.journal.policies.insert(policy.id);
            }
        }
    }
}
