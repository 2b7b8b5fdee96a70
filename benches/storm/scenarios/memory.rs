//! The server's resident memory.

use crate::harness::{Bench, CONNECTIONS, Fleet, Goal, Row};

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let server = bench.server("memory").await?;
    let fleet = Fleet::seed(&server, 1000).await?;
    server.idle_cost(bench.length / 4).await?;
    let row = Row::amount("Server memory, idle", server.megabytes("VmRSS")?, " MB");
    bench.report.add(row.goal(Goal::at_most(40.0, 30.0)));

    fleet.storm(&server, CONNECTIONS, bench.length).await?;
    let row = Row::amount("Server memory, peak under storm", server.megabytes("VmHWM")?, " MB");
    bench.report.add(row.goal(Goal::at_most(100.0, 50.0)));
    Ok(())
}
