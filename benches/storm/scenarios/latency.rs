//! A lone client, whose alarms share a commit with nobody's.

use crate::harness::{Bench, Fleet, Goal, Row, millis};

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let baseline = bench.baseline(1000, 1).await?.median();
    let server = bench.server("latency").await?;
    let fleet = Fleet::seed(&server, 1000).await?;
    let median = fleet.storm(&server, 1, bench.length).await?.median();
    let row = Row::new("One client, median latency", millis(median));
    let row =
        row.against(format!("baseline, {}", millis(baseline)), median.div_duration_f64(baseline));
    bench.report.add(row.goal(Goal::at_most(4.0, 2.0)));
    Ok(())
}
