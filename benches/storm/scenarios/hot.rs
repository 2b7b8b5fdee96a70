//! Every alarm on one group: first all applied, then all refused by a cooldown.

use anyhow::ensure;
use reqwest::Method;
use serde_json::json;

use crate::harness::{Bench, CONNECTIONS, Fleet, Goal, Row};

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let baseline = bench.baseline(1, 16).await?.rate();
    let server = bench.server("hot").await?;
    let fleet = Fleet::seed(&server, 1).await?;
    let applied = fleet.storm(&server, CONNECTIONS, bench.length).await?;
    let row = Row::new("Applied alarms on one group", applied.to_string());
    let row = row.against(format!("baseline, {baseline:.0}/s"), applied.rate() / baseline);
    bench.report.add(row.goal(Goal::at_least(6.0, 15.0)));

    server.call(Method::PATCH, "/v1/groups/g1", json!({"cooldown": "1h"})).await?;
    let before = server.number("SELECT count(*) FROM activities").await?;
    let refused = fleet.storm_refused(&server, CONNECTIONS, bench.length).await?;
    let rows = server.number("SELECT count(*) FROM activities").await? - before;
    // Two, if the run crosses the hour.
    ensure!(rows <= 2, "refusals added {rows} rows to the history");
    let row = Row::new("Refused alarms on one group", format!("{refused}; new rows: {rows}"));
    let row = row.against("the applied rate", refused.rate() / applied.rate());
    bench.report.add(row.goal(Goal::at_least(1.0, 2.0)));
    Ok(())
}
