//! Moving an alarm's times back to the present, after the clock has been put back.

use super::Alarm;
use crate::domain::{
    Time,
    metric::{last_multiple, next_multiple},
};

impl Alarm {
    /// Leaves it at most one period to wait, both to be evaluated and to fire again. Says whether
    /// anything changed.
    pub fn rewind(&mut self, now: Time) -> bool {
        let status = &mut self.status;
        let before = (status.due_at, status.evaluated_at, status.fired_through);
        status.due_at = status.due_at.min(next_multiple(now, self.spec.cadence()));
        status.evaluated_at = status.evaluated_at.map(|at| at.min(now));
        if status.fired_through.is_some_and(|through| through > now) {
            status.fired_through = Some(last_multiple(now, self.spec.cadence()));
        }
        (status.due_at, status.evaluated_at, status.fired_through) != before
    }
}
