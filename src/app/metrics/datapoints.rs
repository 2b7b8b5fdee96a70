//! Storing datapoints, pushed or sampled, and reading them back.

use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission},
        input::fault::Faults,
        metric::{
            Aggregate, Buckets, Chart, ChartDraft, DueQuery, Measured, Push, PushDraft, Sample,
            Series, SeriesKey,
        },
        value::name::Name,
    },
    store::{
        Session, Transaction,
        metrics::{datapoints, sampled_queries},
        upkeep::installation,
    },
};

impl App {
    /// Stores all of the datapoints, or none.
    pub async fn push(&self, caller: &Grant, draft: PushDraft) -> Result<Push> {
        caller.may(Permission::Send)?;
        let mut db = self.0.metrics.session().await?;
        let now = installation::now(&mut db).await?;
        db.finish().await?;
        let push = draft.check(now)?;
        push.series.values().try_for_each(|series| series.within(caller))?;

        let mut db = self.0.metrics.begin(Transaction::Edit).await?;
        let total = datapoints::register(&mut db, &push.series).await?;
        if let Some(total) = total.filter(|total| *total > Series::MOST) {
            let message = format!(
                "would make {total} series, and the most is {}: send only what alarms and policies \
                 watch, without labels that differ for each member",
                Series::MOST
            );
            return Err(Faults::one("items", message).into());
        }
        datapoints::add(&mut db, &push.buckets).await?;
        db.finish().await?;
        Ok(push)
    }

    /// The recent past of a pushed series.
    pub async fn chart(&self, caller: &Grant, draft: ChartDraft) -> Result<Measured> {
        caller.may(Permission::Read)?;
        let (series, chart) = draft.check()?;
        series.within(caller)?;
        draw(&mut self.store().begin(Transaction::Read).await?, series.key(), chart).await
    }

    /// Takes up to `most` of the queries that are due on a source. No other replica gets them.
    pub async fn claim_queries(&self, source: &Name, most: u32) -> Result<Vec<DueQuery>> {
        let mut db = self.0.metrics.session().await?;
        let claimed = sampled_queries::claim(&mut db, source, most).await?;
        db.finish().await?;
        Ok(claimed)
    }

    pub async fn record_samples(&self, samples: Vec<(DueQuery, Sample)>) -> Result<()> {
        let (mut buckets, mut outcomes) = (Buckets::default(), Vec::new());
        for (DueQuery { series, at, .. }, sample) in samples {
            let (value, partial, mut error) = match sample {
                Sample::Complete(value) => (Some(value), None, None),
                Sample::Partial { value, why } => (Some(value), Some(why), None),
                Sample::Empty => (None, None, None),
                Sample::Failed(error) => (None, None, Some(error)),
            };
            match value.map(Aggregate::admit) {
                Some(Ok(value)) => {
                    let partial = partial.is_some();
                    buckets.add(series, at, Aggregate { partial, ..Aggregate::of(value) });
                }
                Some(Err(why)) => error = Some(format!("its value {why}")),
                None => {}
            }
            outcomes.push(sampled_queries::Outcome { series, error, partial });
        }
        let mut db = self.0.metrics.begin(Transaction::Edit).await?;
        datapoints::add(&mut db, &buckets).await?;
        sampled_queries::note(&mut db, &outcomes).await?;
        Ok(db.finish().await?)
    }
}

pub(in crate::app) async fn draw(
    db: &mut Session,
    series: SeriesKey,
    chart: Chart,
) -> Result<Measured> {
    let window = chart.window(installation::now(db).await?);
    let measured = datapoints::measure(db, &[(series, window)]).await?.pop();
    Ok(measured.unwrap_or_else(|| window.measure([])))
}
