//! Storing datapoints, pushed or sampled, and reading them back.

use super::series::register;
use crate::{
    app::{App, Result},
    domain::{
        auth::access::{Grant, Permission},
        input::fault::Faults,
        metric::{
            Aggregate, Buckets, Chart, ChartDraft, DueQuery, Measured, Push, PushDraft, Sample,
            SeriesKey,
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
    /// Stores the datapoints of each series that there is room for. After an error it has stored none.
    pub async fn push(&self, caller: &Grant, draft: PushDraft) -> Result<Push> {
        caller.may(Permission::Send)?;
        let refusal = "too many of this token's pushes are waiting";
        let _share = self.0.pushes.take_one(caller.name.clone(), refusal).await?;
        let mut db = self.0.stores.pushes.session().await?;
        let now = installation::now(&mut db).await?;
        db.finish().await?;
        let mut push = draft.check(now)?;
        push.series.values().try_for_each(|series| series.within(caller))?;

        let mut db = self.0.stores.pushes.begin(Transaction::Edit).await?;
        register(&mut db, caller, &mut push).await?;
        if let Some(warning) = push.warning.take_if(|_| push.series.is_empty()) {
            return Err(Faults::one("items", warning.message).into());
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
        let mut db = self.0.stores.sampling.session().await?;
        let claimed = sampled_queries::claim(&mut db, source, most).await?;
        db.finish().await?;
        Ok(claimed)
    }

    pub async fn record_samples(&self, samples: &[(DueQuery, Sample)]) -> Result<()> {
        let (mut durable, mut unlogged) = (Buckets::default(), Buckets::default());
        let mut outcomes = Vec::new();
        for (query, sample) in samples {
            let DueQuery { series, period, at, .. } = *query;
            let buckets = if query.needs_durable_seconds() { &mut durable } else { &mut unlogged };
            let (value, partial, mut error) = match sample.clone() {
                Sample::Complete(value) => (Some(value), None, None),
                Sample::Partial { value, why } => (Some(value), Some(why), None),
                Sample::Empty => (None, None, None),
                Sample::Failed(error) => (None, None, Some(error)),
            };
            match value.map(Aggregate::admit) {
                Some(Ok(value)) => {
                    let partial = partial.is_some();
                    buckets.add_sample(
                        series,
                        period,
                        at,
                        Aggregate { partial, ..Aggregate::of(value) },
                    );
                }
                Some(Err(why)) => error = Some(format!("its value {why}")),
                None => {}
            }
            outcomes.push(sampled_queries::Outcome { series, error, partial });
        }
        let mut db = self.0.stores.sampling.begin(Transaction::Edit).await?;
        datapoints::add(&mut db, &durable).await?;
        datapoints::add_unlogged(&mut db, &unlogged).await?;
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
