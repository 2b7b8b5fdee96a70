//! The report for people.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use chrono::TimeDelta;

use super::{Run, Stage};
use crate::domain::simulation::{Load, Model, Summary};

const TIME: &str = "%Y-%m-%d %H:%M:%S";

pub fn write(out: &mut impl Write, stage: &Stage, runs: &[Run]) -> io::Result<()> {
    let (start, end) = (stage.trace.start().format(TIME), stage.trace.end().format(TIME));
    writeln!(out, "{} samples from {start} to {end} UTC", stage.trace.samples().len())?;
    writeln!(out, "{}\n", describe(stage.model))?;

    let rows = table(stage, runs);
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or_default()
    };
    for row in &rows {
        for (column, cell) in row.iter().enumerate() {
            match (column, width(column)) {
                (0, width) => write!(out, "{cell:width$}")?,
                (_, width) => write!(out, "  {cell:>width$}")?,
            }
        }
        writeln!(out)?;
    }

    if let [Run { changes, summary, .. }] = runs
        && !changes.is_empty()
    {
        writeln!(out)?;
        for change in changes {
            writeln!(out, "{}  {}", change.at.format(TIME), change.message)?;
        }
        let more = summary.changes().saturating_sub(changes.len() as u64);
        if more > 0 {
            writeln!(out, "... and {more} more; --json gives every decision")?;
        }
    }
    Ok(())
}

fn table(stage: &Stage, runs: &[Run]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let mut row = |label: &str, cell: &dyn Fn(&Run) -> String| {
        rows.push([label.to_owned()].into_iter().chain(runs.iter().map(cell)).collect());
    };
    let share = |part: TimeDelta| {
        let whole = stage.trace.end() - stage.trace.start();
        format!("{} ({:.1}%)", length(part), 100.0 * part.as_seconds_f64() / whole.as_seconds_f64())
    };
    row("Manifest", &|run| run.file.clone());
    row("Group", &|run| run.group.to_string());
    row("Changes", &|run| run.summary.changes().to_string());
    row("  out", &|run| run.summary.scale_outs.to_string());
    row("  in", &|run| run.summary.scale_ins.to_string());
    row("Reversals", &|run| run.summary.reversals.to_string());
    row("Refusals", &|run| run.summary.refusals.values().sum::<u64>().to_string());
    let reasons: BTreeSet<_> = runs.iter().flat_map(|run| run.summary.refusals.keys()).collect();
    for reason in reasons {
        let count = |run: &Run| run.summary.refusals.get(reason).unwrap_or(&0).to_string();
        row(&format!("  {reason}"), &count);
    }
    row("Size", &|Run { summary: Summary { lowest_size, highest_size, .. }, .. }| {
        format!("{lowest_size} to {highest_size}")
    });
    row("Member-hours", &|run| format!("{:.1}", run.summary.member_hours));
    if let Some(threshold) = stage.threshold {
        let label = format!("Time over the threshold ({threshold})");
        row(&label, &|run| share(run.summary.over_threshold));
    }
    if runs.iter().any(|run| !run.summary.without_data.is_zero()) {
        row("Time without data", &|run| share(run.summary.without_data));
    }
    rows
}

pub fn describe(Model { load, start_up }: Model) -> String {
    let values = match load {
        None => "Values replayed as recorded".to_owned(),
        Some(Load { recorded_size, ceiling }) => {
            let ceiling = ceiling.map(|it| format!(", up to {it}")).unwrap_or_default();
            format!("Values recorded at a size of {recorded_size} respond to the size{ceiling}")
        }
    };
    if start_up.is_zero() {
        format!("{values}; members are ready at once")
    } else {
        format!("{values}; members take {start_up} to start")
    }
}

/// In hours at most, since months and days have no one length.
pub fn length(time: TimeDelta) -> String {
    let seconds = time.num_seconds();
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}
