//! Keeping a group in step with its schedules.
//!
//! All that has happened to them, by the clock or by edits, is applied in one decision. So the size
//! does not dip between two adjoining windows, or when a manifest swaps one for another.

use std::{collections::BTreeMap, mem};

use super::{LoadedGroup, schedule_change::ScheduleChange};
use crate::domain::{
    group::{
        Group,
        limits::{Direction, Limits},
    },
    scaling::activity::Actor,
    schedule::{self, CheckedSchedule, Event, Overlay, Schedule},
    value::{id::Version, name::Name, size::Size},
};

#[derive(Debug, Clone, Default)]
pub(super) struct Timetable {
    /// All of the group's schedules, or none if the work at hand cannot need them.
    schedules: BTreeMap<Name, Schedule>,
    /// The events that have not been applied to the size yet.
    unsettled: BTreeMap<Name, Event>,
    /// The schedules have changed since the overlay was computed.
    outdated: bool,
}

impl Timetable {
    pub fn new(schedules: Vec<Schedule>) -> Self {
        let schedules = schedules.into_iter().map(|it| (it.name.clone(), it)).collect();
        Self { schedules, ..Self::default() }
    }

    fn has_open_window(&self) -> bool {
        self.schedules.values().any(|it| it.open_until().is_some())
    }

    fn note(&mut self, name: Name, event: Option<Event>) {
        self.unsettled.extend(event.map(|event| (name, event)));
        self.outdated = true;
    }

    /// Ends the standing limits of the schedules that later runs have left nothing of.
    fn supersede(&mut self) {
        let mut standing: Vec<_> =
            self.schedules.values_mut().filter(|it| it.is_standing()).collect();
        standing.sort_by_key(|it| it.rank());
        let mut unset = vec![Direction::In, Direction::Out];
        for Schedule { spec, progress, .. } in standing.into_iter().rev() {
            if unset.iter().all(|side| spec.limit(*side).is_none()) {
                progress.in_force = None;
            }
            unset.retain(|side| spec.keep_other_limit && spec.limit(*side).is_none());
        }
    }
}

impl LoadedGroup {
    /// By name.
    pub fn schedules(&self) -> impl ExactSizeIterator<Item = &Schedule> {
        self.timetable.schedules.values()
    }

    pub fn schedule(&self, name: &Name) -> Option<&Schedule> {
        self.timetable.schedules.get(name)
    }

    /// Adds a schedule, or redefines the one with its name. The size follows at the next
    /// [`Self::redefine`] or [`Self::finish`].
    pub fn put_schedule(
        &mut self,
        CheckedSchedule { name, spec }: CheckedSchedule,
        version: Version,
    ) {
        let progress = self.schedule(&name).map(|old| old.progress).unwrap_or_default();
        let mut schedule = Schedule { name: name.clone(), version, spec, progress };
        let event = schedule.begin(self.now);
        self.timetable.schedules.insert(name.clone(), schedule);
        self.timetable.note(name, event);
    }

    /// The size follows as for [`Self::put_schedule`].
    pub fn remove_schedule(&mut self, name: &Name) {
        if let Some(Schedule { name, progress, .. }) = self.timetable.schedules.remove(name) {
            self.timetable.note(name, progress.in_force.map(|_| Event::Deleted));
        }
    }

    /// The group's own limits with the standing ones over them, and no window's. They include a size
    /// that a pause keeps outside them.
    pub fn standing_limits(&self) -> Limits {
        let Group { spec, state, .. } = &self.group;
        let limits = Overlay::standing(&self.timetable.schedules).over(spec.limits);
        let is_held = state.overlay.paused_schedule.is_some() && !self.timetable.has_open_window();
        if is_held { limits.including(state.desired) } else { limits }
    }

    /// Makes the standing limits the group's own, and ends them. The size stays as it is. Gives
    /// the limit that is lost, if a pause keeps the size beyond one.
    pub fn adopt_standing_limits(&mut self) -> Option<(Direction, Size)> {
        self.follow_schedules();
        let limits = self.standing_limits();
        let set = Overlay::standing(&self.timetable.schedules).over(self.group.spec.limits);
        let mut sides = [Direction::In, Direction::Out].into_iter();
        let lost = sides.find(|side| set.toward(*side) != limits.toward(*side));
        let Group { spec, revision, .. } = &mut self.group;
        *revision += i64::from(mem::replace(&mut spec.limits, limits) != limits);
        for schedule in self.timetable.schedules.values_mut().filter(|it| it.is_standing()) {
            schedule.progress.in_force = None;
            self.timetable.outdated = true;
        }
        self.follow_schedules();
        lost.map(|side| (side, set.toward(side)))
    }

    /// Advances the schedules to `self.now`, and updates the limits and the size to match.
    pub(super) fn follow_schedules(&mut self) {
        let is_due = self.group.state.overlay.next_edge.is_some_and(|edge| edge <= self.now);
        if self.timetable.outdated || is_due {
            let advance = |it: &mut Schedule| Some((it.name.clone(), it.advance(self.now)?));
            let events: Vec<_> =
                self.timetable.schedules.values_mut().filter_map(advance).collect();
            for (name, event) in events {
                self.timetable.note(name, Some(event));
            }
            self.timetable.supersede();
        }
        let Group { spec, state, .. } = &self.group;
        let is_outside_limits = || !state.overlay.over(spec.limits).contains(state.desired);
        if self.timetable.outdated || state.overlay.paused_schedule.is_some() || is_outside_limits()
        {
            self.settle_schedules();
        }
        self.review_max();
    }

    /// Rewinds the schedules to `self.now`, and updates the limits and the size to match.
    pub(super) fn rewind_schedules(&mut self) {
        let before: Vec<_> = self.schedules().map(|it| (it.name.clone(), it.progress)).collect();
        schedule::rewind(&mut self.timetable.schedules, self.now);
        self.timetable.supersede();
        for (name, before) in before {
            let after = self.schedule(&name).map_or(before, |it| it.progress);
            if after != before {
                let event = (after.in_force != before.in_force).then_some(Event::Rewound);
                self.timetable.note(name, event);
            }
        }
        self.follow_schedules();
    }

    /// The limits in force and the new size, if editing the group's own limits from `before` forces
    /// the size to move. That counts as the operator's change, so no pause blocks it.
    pub(super) fn pulled_by_edit(&self, before: Limits) -> Option<(Limits, Size)> {
        let (overlay, size) = (self.current_overlay(), self.group.state.desired);
        let limits = overlay.over(self.group.spec.limits);
        let to = limits.clamp(size);
        (to != overlay.over(before).clamp(size)).then_some((limits, to))
    }

    fn current_overlay(&self) -> Overlay {
        if self.timetable.outdated {
            return Overlay::of(&self.timetable.schedules);
        }
        self.group.state.overlay.clone()
    }

    fn settle_schedules(&mut self) {
        let mut overlay = self.current_overlay();
        overlay.paused_schedule = None;
        let before = mem::replace(&mut self.group.state.overlay, overlay);
        let events = mem::take(&mut self.timetable.unsettled);
        self.timetable.outdated = false;

        if let Some(it) =
            ScheduleChange::plan(&self.group, &before, &events, &self.timetable.schedules)
        {
            let (decision, actor) = (it.explain(self.now), Actor::schedule(it.by));
            self.group.state.overlay.paused_schedule = it.is_held().then(|| it.by.clone());
            if let Some(decision) = decision {
                self.apply(&decision, None);
                self.record(decision, actor);
            }
        }
    }
}
