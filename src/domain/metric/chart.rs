//! Asking for a series' recent past.

use super::{MetricName, Resolution, Series, Window, check_span};
use crate::domain::{
    Time,
    input::{fault::Faults, field::Field},
    value::{labels::Labels, seconds::Seconds},
};

/// Labels that were written as JSON text, as they are in a query string.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LabelsText(pub Labels);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chart {
    period: Seconds,
    periods: u32,
}

impl Chart {
    const MOST_PERIODS: u32 = 1440;

    pub fn new(period: Seconds) -> Self {
        Self { period, periods: 60 }
    }

    /// Its newest period holds `now`, and so is not complete.
    pub fn window(self, now: Time) -> Window {
        let step = Resolution::of(self.period).width();
        Window::ending(now + step, step, self.period, self.periods)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChartDraft {
    pub metric: Field<MetricName>,
    pub labels: Field<LabelsText>,
    pub period: Field<Seconds>,
    pub periods: Field<i64>,
    pub faults: Faults,
}

impl ChartDraft {
    pub fn check(self) -> Result<(Series, Chart), Faults> {
        let mut faults = self.faults;
        let name = self.metric.required("metric", "a name such as \"cpu\"", &mut faults);
        let LabelsText(labels) = self.labels.optional("labels", &mut faults).unwrap_or_default();
        let period = self.period.optional("period", &mut faults).unwrap_or(Seconds::new(60));
        check_span(period, 1, &mut faults);
        let mut chart = Chart::new(period);
        if let Some(periods) = self.periods.optional("periods", &mut faults) {
            match periods.try_into() {
                Ok(periods @ 1..=Chart::MOST_PERIODS) => chart.periods = periods,
                _ => faults.add("periods", format!("must be from 1 to {}", Chart::MOST_PERIODS)),
            }
        }
        faults.finish(name.map(|name| (Series { name, labels }, chart)))
    }
}
