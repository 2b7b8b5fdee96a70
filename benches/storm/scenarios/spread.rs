//! Alarms that all apply, over many groups.

use crate::harness::{Bench, CONNECTIONS, Fleet, Goal, Row};

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let baseline = bench.baseline(1000, 16).await?.rate();
    let server = bench.server("spread").await?;
    let fleet = Fleet::seed(&server, 1000).await?;
    let tally = fleet.storm(&server, CONNECTIONS, bench.length).await?;
    let row = Row::new("Applied alarms over 1,000 groups", tally.to_string());
    let row = row.against(format!("baseline, {baseline:.0}/s"), tally.rate() / baseline);
    bench.report.add(row.goal(Goal::at_least(0.7, 1.5)));
    Ok(())
}
