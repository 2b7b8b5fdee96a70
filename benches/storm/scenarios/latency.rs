//! A lone client, whose alarms share a commit with nobody's.

use std::time::Duration;

use crate::harness::{Bench, Fleet, Goal, Row, millis};

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let server = bench.server("latency").await?;
    let fleet = Fleet::seed(&server, 1000).await?;
    // The disk's speed drifts, so the two take turns, and the middle round counts.
    let mut rounds = [(Duration::ZERO, Duration::ZERO); 3];
    for (baseline, median) in &mut rounds {
        *baseline = bench.baseline(1000, 1).await?.median();
        *median = fleet.storm(&server, 1, bench.length).await?.median();
    }
    let ratio = |(baseline, median): &(Duration, Duration)| median.div_duration_f64(*baseline);
    rounds.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let [_, middle @ (baseline, median), _] = rounds;
    let row = Row::new("One client, median latency", millis(median));
    let row = row.against(format!("baseline, {}", millis(baseline)), ratio(&middle));
    bench.report.add(row.goal(Goal::at_most(4.0, 2.0)));
    Ok(())
}
