//! Why a metric that an alarm or a policy watches has no data, where that can be known.

use std::collections::HashMap;

use super::{App, Result};
use crate::{
    domain::{
        access::Grant,
        metric::{Metric, SeriesKey},
        warning::Warning,
    },
    store::{Session, datapoints, sampled_queries},
};

impl App {
    pub(super) async fn metric_warnings(
        &self,
        db: &mut Session,
        caller: &Grant,
        watched: Vec<(SeriesKey, &Metric)>,
    ) -> Result<HashMap<SeriesKey, Warning>> {
        let keys: Vec<_> = watched.iter().map(|(key, _)| *key).collect();
        let pushed: Vec<_> = watched.iter().filter_map(|(_, metric)| metric.pushed()).collect();
        let errors = sampled_queries::errors(db, &keys).await?;
        let near_misses = datapoints::near_misses(db, &pushed).await?;
        let warn = |(key, metric): (SeriesKey, &Metric)| {
            let warning = match metric {
                Metric::Pushed(series) => {
                    series.missed_by(near_misses.get(&key).filter(|it| it.within(caller).is_ok())?)
                }
                Metric::Query(_) => {
                    metric.trouble(self.sources(), errors.get(&key).map(String::as_str))?
                }
            };
            Some((key, warning))
        };
        Ok(watched.into_iter().filter_map(warn).collect())
    }
}
