//! The totals of a simulation.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::{Moment, Threshold};
use crate::domain::{
    group::limits::Direction,
    scaling::decision::{Decision, Outcome, Reason},
    value::size::Size,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub scale_outs: u64,
    pub scale_ins: u64,
    /// Changes that went the other way from the one before.
    pub reversals: u64,
    pub refusals: BTreeMap<Reason, u64>,
    pub first_size: Size,
    pub lowest_size: Size,
    pub highest_size: Size,
    pub last_size: Size,
    /// Members that are starting or draining count too, since they are paid for.
    pub member_hours: f64,
    pub threshold: Option<Threshold>,
    pub over_threshold: TimeDelta,
    pub without_data: TimeDelta,
    last_direction: Option<Direction>,
}

impl Summary {
    pub fn new(size: Size, threshold: Option<Threshold>) -> Self {
        Self {
            scale_outs: 0,
            scale_ins: 0,
            reversals: 0,
            refusals: BTreeMap::new(),
            first_size: size,
            lowest_size: size,
            highest_size: size,
            last_size: size,
            member_hours: 0.0,
            threshold,
            over_threshold: TimeDelta::zero(),
            without_data: TimeDelta::zero(),
            last_direction: None,
        }
    }

    pub fn changes(&self) -> u64 {
        self.scale_outs + self.scale_ins
    }

    pub fn add(&mut self, moment: &Moment) {
        for decision in &moment.decisions {
            self.count(decision);
        }
        let length = moment.until - moment.at;
        self.member_hours +=
            f64::from(moment.capacity.total.get()) * length.as_seconds_f64() / 3600.0;
        match (moment.value, self.threshold) {
            (None, _) => self.without_data += length,
            (Some(value), Some(it)) if it.is_breached(value) => self.over_threshold += length,
            _ => {}
        }
    }

    fn count(&mut self, decision: &Decision) {
        if decision.outcome() == Outcome::Refused {
            *self.refusals.entry(decision.reason).or_default() += 1;
        }
        let Some(subject) = &decision.subject else { return };
        let Some(direction) = Direction::of(subject.from, subject.to) else { return };
        match direction {
            Direction::Out => self.scale_outs += 1,
            Direction::In => self.scale_ins += 1,
        }
        let before = self.last_direction.replace(direction);
        self.reversals += u64::from(before.is_some_and(|before| before != direction));
        self.last_size = subject.to;
        self.lowest_size = self.lowest_size.min(subject.to);
        self.highest_size = self.highest_size.max(subject.to);
    }
}
