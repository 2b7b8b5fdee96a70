//! A simulation cut into a fixed number of columns, so that a chart's size has a bound and no spike
//! is lost.

use chrono::TimeDelta;

use crate::domain::{
    Time,
    scaling::decision::{Outcome, Reason},
    simulation::{Moment, Trace},
};

pub const COLUMNS: u16 = 880;

pub struct Plot {
    start: Time,
    span: TimeDelta,
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, Default)]
pub struct Column {
    pub value: Option<Extent>,
    pub desired: Option<Extent>,
    pub ready: Option<Extent>,
    pub refused: bool,
}

/// What a line does within a column.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    pub last: f64,
}

impl Plot {
    pub fn new(trace: &Trace) -> Self {
        let (start, columns) = (trace.start(), vec![Column::default(); COLUMNS.into()]);
        Self { start, span: trace.end() - start, columns }
    }

    pub fn add(&mut self, moment: &Moment) {
        let (first, next) = (self.column(moment.at), self.column(moment.until));
        for column in self.columns.get_mut(first..next.max(first + 1)).unwrap_or_default() {
            if let Some(value) = moment.value {
                extend(&mut column.value, value.get());
            }
            extend(&mut column.desired, moment.desired.get().into());
            extend(&mut column.ready, moment.capacity.ready.get().into());
        }
        if let Some(column) = self.columns.get_mut(first) {
            // A target policy that is on target reports "no change" in every period. Skip those.
            let mut asked = moment.decisions.iter().filter(|it| it.reason != Reason::NoChange);
            column.refused |= asked.any(|it| it.outcome() == Outcome::Refused);
        }
    }

    fn column(&self, at: Time) -> usize {
        let scaled = (at - self.start).num_milliseconds() * i64::from(COLUMNS);
        usize::try_from(scaled / self.span.num_milliseconds().max(1)).unwrap_or_default()
    }
}

fn extend(extent: &mut Option<Extent>, last: f64) {
    let (low, high) = extent.map_or((last, last), |it| (it.low.min(last), it.high.max(last)));
    *extent = Some(Extent { low, high, last });
}
