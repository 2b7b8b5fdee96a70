//! Rewinding a group's schedules, after the clock has been put back.

use std::collections::BTreeMap;

use super::{InForce, PUNCTUAL, Progress, Schedule};
use crate::domain::{Time, value::name::Name};

/// Gives each schedule the progress that it would have if `now` were the latest time it had seen.
/// Several may be left with standing limits, of which the caller keeps the latest.
pub fn rewind(schedules: &mut BTreeMap<Name, Schedule>, now: Time) {
    // A run that the clock is about to reach again is not undone, so a small step repeats nothing.
    let runs = schedules.values().filter_map(|it| it.progress.last_run);
    let now = runs.filter(|run| *run <= now + PUNCTUAL).fold(now, Time::max);

    // Undoing standing limits restores those that they had replaced.
    let restores = schedules.values().any(|it| it.spec.stands() && it.ran_after(now));
    for schedule in schedules.values_mut() {
        schedule.progress = schedule.rewound(now, restores);
    }
}

impl Schedule {
    fn ran_after(&self, time: Time) -> bool {
        self.progress.last_run.is_some_and(|run| run > time)
    }

    fn rewound(&self, now: Time, restores_standing: bool) -> Progress {
        let mut progress = self.progress;
        let latest = self.spec.latest_by(now);
        // An overdue run is still to be made.
        progress.next_run = progress.next_run.into_iter().chain(self.spec.first_after(now)).min();
        if self.ran_after(now) {
            progress.ran_through = progress.ran_through.max(progress.last_run);
            let made = |run: &Time| progress.first_run.is_none_or(|first| first <= *run);
            (progress.last_run, progress.in_force) = (latest.filter(made), None);
            progress.first_run = progress.last_run.and(progress.first_run);
        }

        match latest.and_then(|run| Some((run, self.spec.in_force(run, now)?))) {
            // A window that closed is not opened again for its last minute.
            Some((run, window @ InForce::Window { until }))
                if self.ran_after(now) || until > now + PUNCTUAL =>
            {
                progress.note_run(run);
                progress.in_force = Some(window);
            }
            Some((_, InForce::Standing)) if restores_standing && progress.last_run.is_some() => {
                progress.in_force = Some(InForce::Standing);
            }
            _ => {}
        }
        progress
    }
}
