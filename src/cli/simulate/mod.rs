//! `tidegate simulate`: what a manifest would have done on a trace. It needs no server.

mod chart;
mod json;
mod plot;
mod text;
pub mod trace;

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::plot::Plot;
use super::{manifest_file, output};
use crate::domain::{
    manifest::{Manifest, ManifestGroup},
    scaling::decision::{Decision, Outcome, Wording},
    simulation::{Load, Model, Scenario, Simulation, Summary, Threshold, Trace},
    value::{comparison::Comparison, name::Name, number::Number, seconds::Seconds, size::Size},
};

/// How many changes are listed for people.
const LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The manifest. Give two to compare them
    #[arg(short, long = "file", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A CSV of times and values, or a Prometheus range reply
    #[arg(long, value_name = "FILE")]
    trace: PathBuf,
    /// The group, if the manifest has several
    #[arg(long, value_name = "NAME")]
    group: Option<Name>,
    /// The metric that the trace holds, if the group watches several. May be repeated
    #[arg(long = "metric", value_name = "NAME")]
    metrics: Vec<String>,
    /// Count the time above this value [default: the first manifest's lowest upper threshold]
    #[arg(long, value_name = "VALUE", value_parser = number, allow_negative_numbers = true)]
    threshold: Option<Number>,
    /// Draw a chart into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print the summary and every decision as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    reading: trace::Options,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The model")]
struct ModelArgs {
    /// Let the metric respond to the size: the trace is the average of this many members, or with
    /// 1 their total
    #[arg(long, value_name = "MEMBERS")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Size::MAX)))]
    recorded_size: Option<u32>,
    /// The most that the metric can show as it responds, such as 100 for a percentage
    #[arg(long, value_name = "VALUE", value_parser = number, requires = "recorded_size")]
    ceiling: Option<Number>,
    /// How long a new member takes to be ready, such as 90s
    #[arg(long, value_name = "DURATION", default_value = "0")]
    start_up: Seconds,
}

/// What one manifest did.
struct Run {
    file: String,
    group: Name,
    summary: Summary,
    /// The first few.
    changes: Vec<Decision>,
    plot: Option<Plot>,
}

/// The inputs that the manifests are simulated on.
struct Stage {
    trace: Trace,
    model: Model,
    threshold: Option<Threshold>,
    plotted: bool,
    wording: Wording,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(args.files.len() <= 2, "give one manifest, or two to compare");
    let scenarios: Vec<_> = args.files.iter().map(|it| args.scenario(it)).collect::<Result<_>>()?;
    let trace::Loaded { trace, note } = trace::load(&args.trace, &args.reading)?;
    let model = args.model.model();

    let mut warnings = Vec::from_iter(note.map(|note| (&args.trace, note)));
    for (file, scenario) in args.files.iter().zip(&scenarios) {
        scenario.admit(&trace).map_err(|fault| anyhow!("{}: {fault}", file.display()))?;
        warnings.extend(scenario.warnings(&trace, model).into_iter().map(|it| (file, it)));
    }
    for (file, warning) in warnings {
        output::remark(&format!("warning: {}: {warning}", file.display()));
    }

    // Both manifests are held to one threshold, or their times over it would not compare.
    let given = args.threshold.map(|value| Threshold { comparison: Comparison::Above, value });
    let threshold = given.or_else(|| scenarios.iter().find_map(Scenario::threshold));
    let wording = if args.json { Wording::All } else { Wording::Changes };
    let stage = Stage { trace, model, threshold, plotted: args.svg.is_some(), wording };
    let cast: Vec<_> = args.files.iter().map(PathBuf::as_path).zip(&scenarios).collect();

    let mut out = BufWriter::with_capacity(1 << 16, output::Stdout::lock());
    let runs = if args.json {
        json::write(&mut out, &stage, &cast)?
    } else {
        let runs = cast.iter().map(|(file, scenario)| stage.play(file, scenario, |_| Ok(())));
        let runs: Vec<_> = runs.collect::<io::Result<_>>()?;
        text::write(&mut out, &stage, &runs)?;
        runs
    };
    if let Some(path) = &args.svg {
        let written = fs::write(path, chart::draw(&stage, &runs));
        written.with_context(|| format!("cannot write the chart to {}", path.display()))?;
    }
    Ok(out.flush()?)
}

impl Args {
    fn scenario(&self, file: &Path) -> Result<Scenario> {
        let manifest = manifest_file::load(file)?.manifest;
        let chosen =
            self.group_of(&manifest).and_then(|it| self.narrow(Scenario::new(&manifest, it)));
        chosen.with_context(|| file.display().to_string())
    }

    fn group_of<'a>(&self, manifest: &'a Manifest) -> Result<&'a ManifestGroup> {
        let names = || list(manifest.groups.iter().map(|it| it.group.name.to_string()));
        match (&self.group, manifest.groups.as_slice()) {
            (_, []) => bail!("it has no group to simulate; add one under \"groups:\""),
            (None, [only]) => Ok(only),
            (None, _) => bail!("it has several groups; give --group with one of {}", names()),
            (Some(name), all) => {
                (all.iter().find(|it| it.group.name == *name)).with_context(|| {
                    format!("it has no group {name}; give --group with one of {}", names())
                })
            }
        }
    }

    /// A trace of one metric must not pass for another.
    fn narrow(&self, mut scenario: Scenario) -> Result<Scenario> {
        let watched = scenario.metrics();
        let choices = list(watched.iter().map(|metric| format!("'{}'", metric.replace('\n', " "))));
        if self.metrics.is_empty() {
            ensure!(
                watched.len() <= 1,
                "the group watches several metrics; give --metric with the one in the trace: {choices}"
            );
        } else {
            scenario.keep_metrics(&self.metrics);
            let found = watched.is_empty() || !scenario.metrics().is_empty();
            ensure!(found, "the group watches no such metric; give --metric with one of {choices}");
        }
        Ok(scenario)
    }
}

impl ModelArgs {
    fn model(&self) -> Model {
        let load = |size| Load { recorded_size: Size::saturating(size), ceiling: self.ceiling };
        Model { load: self.recorded_size.map(load), start_up: self.start_up }
    }
}

impl Stage {
    /// Simulates one manifest, and hands each decision to `tell` as it is made.
    fn play(
        &self,
        file: &Path,
        scenario: &Scenario,
        mut tell: impl FnMut(Decision) -> io::Result<()>,
    ) -> io::Result<Run> {
        let mut run = Run {
            file: file.display().to_string(),
            group: scenario.group().name.clone(),
            summary: Summary::new(scenario.group().state.desired, self.threshold),
            changes: Vec::new(),
            plot: self.plotted.then(|| Plot::new(&self.trace)),
        };
        for moment in Simulation::new(scenario, &self.trace, self.model).with_wording(self.wording)
        {
            run.summary.add(&moment);
            if let Some(plot) = &mut run.plot {
                plot.add(&moment);
            }
            for decision in moment.decisions {
                if decision.outcome() == Outcome::Applied && run.changes.len() < LISTED {
                    run.changes.push(decision.clone());
                }
                tell(decision)?;
            }
        }
        Ok(run)
    }
}

fn number(text: &str) -> Result<Number, &'static str> {
    text.parse().ok().and_then(Number::new).ok_or("must be a number, such as 70 or 0.5")
}

fn list(names: impl Iterator<Item = String>) -> String {
    let names: Vec<_> = names.collect();
    names.join(", ")
}
