//! Where a trace comes from: one file or several, or Prometheus itself.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::{Loaded, Options, assemble, load, too_many_samples};
use crate::{
    cli::{history::Period, output},
    config::ConfigFile,
    domain::{
        simulation::Trace,
        value::{name::Name, number::Number, seconds::Seconds},
    },
    sources::{Source, SourceConfig, Span},
};

/// How far back Prometheus is read without `--since`: as much as a forecast learns from.
const USUAL_SPAN: TimeDelta = TimeDelta::days(28);

#[derive(clap::Args)]
#[command(next_help_heading = "The trace")]
#[command(group = clap::ArgGroup::new("origin").required(true))]
#[command(group = clap::ArgGroup::new("asking").multiple(true).conflicts_with("traces")
    .args(["query", "since", "until", "step"]))]
pub struct Origin {
    /// A CSV of times and values, a Prometheus range reply or a CloudWatch export. Several are joined into one trace
    #[arg(long = "trace", value_name = "FILE", num_args = 1.., group = "origin")]
    traces: Vec<PathBuf>,
    /// Read the trace from the Prometheus at this address
    #[arg(long, value_name = "URL", group = "origin", requires = "query")]
    prometheus: Option<String>,
    /// Read it from this source of the config file, with its credentials
    #[arg(long, value_name = "NAME", group = "origin", requires = "query", requires = "config")]
    source: Option<Name>,
    /// The config file that has --source
    #[arg(long, env = "TIDEGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// A query that gives one series. Without --since, its last 28 days are read
    #[arg(long, value_name = "PROMQL")]
    query: Option<String>,
    #[command(flatten)]
    period: Period,
    /// The time between the query's samples
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    step: Seconds,
    #[command(flatten)]
    reading: Options,
}

impl Origin {
    /// The files that it may read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.traces.iter().chain(&self.config)
    }

    /// The trace, and what its reader should know of how it was read.
    pub async fn load(&self) -> Result<(Trace, Vec<String>)> {
        match &self.query {
            Some(query) => Ok((self.fetch(query).await?, Vec::new())),
            None => self.join_files(),
        }
    }

    fn join_files(&self) -> Result<(Trace, Vec<String>)> {
        let (mut parts, mut notes, mut count) = (Vec::new(), Vec::new(), 0);
        for path in &self.traces {
            ensure!(
                !(path.starts_with("http:") || path.starts_with("https:")),
                "--trace takes a file; to read from Prometheus, give --prometheus and --query"
            );
            let Loaded { trace, notes: own } = load(path, &self.reading)?;
            notes.extend(own.iter().map(|note| format!("{}: {note}", path.display())));
            if self.traces.len() == 1 {
                return Ok((trace, notes));
            }
            count += trace.samples().len();
            ensure!(count <= Trace::MOST_SAMPLES, too_many_samples().context("the joined trace"));
            parts.push((path, trace));
        }
        let all =
            || parts.iter().flat_map(|(path, it)| it.samples().iter().map(move |it| (path, it)));
        let place = |index| {
            let found = all().nth(index);
            let found =
                found.map(|(path, it)| format!("{} at {}", path.display(), output::time(it.at)));
            found.unwrap_or_default()
        };
        let points = all().map(|(_, sample)| (sample.at, sample.value.map(Number::get)));
        Ok((assemble(points, place).context("cannot join the files into one trace")?, notes))
    }

    async fn fetch(&self, query: &str) -> Result<Trace> {
        let source = Source::new(self.source_config()?)?;
        let points = source.range(query, self.span()?).await.context("cannot read the trace")?;
        ensure!(!points.is_empty(), "the query matched no series; check its labels, and --since");
        let points = points.into_iter().map(|(at, value)| (at, value.map(Number::get)));
        assemble(points, |index| format!("sample {}", index + 1)).context("the query's answer")
    }

    fn source_config(&self) -> Result<SourceConfig> {
        let Some((name, path)) = self.source.as_ref().zip(self.config.as_ref()) else {
            // Checked here and not by clap, whose error would quote a password.
            return SourceConfig::try_from(json!({"url": self.prometheus}))
                .map_err(|_| anyhow!("--prometheus must be a URL, such as http://localhost:9090"));
        };
        let found = ConfigFile::read(path)?.sources.remove(name);
        found.with_context(|| format!("{} has no [sources.{name}]", path.display()))
    }

    fn span(&self) -> Result<Span> {
        let end = self.period.until().unwrap_or_else(Utc::now);
        let start = self.period.since.or(end.checked_sub_signed(USUAL_SPAN)).unwrap_or(end);
        Period::new(Some(start), Some(end)).check()?;
        let days = Trace::MOST_DAYS;
        ensure!(
            end - start <= TimeDelta::days(days),
            "--since must be within {days} days of --until"
        );
        let points = (end - start).num_seconds().checked_div(self.step.get().into());
        let points = points.context("--step must be at least 1 second")?;
        let most = Trace::MOST_SAMPLES;
        ensure!(
            usize::try_from(points).is_ok_and(|points| points < most),
            "that is {points} samples, and the most is {most}; give a longer --step"
        );
        Ok(Span { start, end, step: self.step })
    }
}
