//! Many built-in alarms on pushed metrics, all due in the same instant and all firing.

use std::time::{Duration, Instant};

use anyhow::ensure;
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Bench, Fleet, Goal, Row, Server};

const ALARMS: u32 = 10_000;
const GROUPS: u32 = 1000;
const PERIOD: i64 = 10;

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let server = bench.server("alarms").await?;
    Fleet::seed(&server, GROUPS).await?;
    let create = |n| server.call(Method::POST, "/v1/alarms", alarm(n));
    stream::iter(0..ALARMS).map(create).buffer_unordered(4).try_collect::<Vec<_>>().await?;
    server.execute("VACUUM ANALYZE").await?;

    let mut slowest = Duration::ZERO;
    for _ in 0..3 {
        slowest = slowest.max(round(&server).await?);
    }
    let what = "10,000 firing alarms, from a period's end to the last commit";
    let row = Row::amount(what, slowest.as_secs_f64(), "s");
    bench.report.add(row.goal(Goal::at_most(10.0, 5.0)));
    Ok(())
}

fn metric(n: u32) -> Value {
    json!({"name": "cpu", "labels": {"host": n.to_string()}})
}

fn alarm(n: u32) -> Value {
    json!({
        "name": format!("a{n}"), "metric": metric(n), "period": PERIOD,
        "comparison": ">=", "threshold": 70,
        "actions": [{"group": format!("g{}", n % GROUPS + 1), "policy": "up"}],
    })
}

/// Pushes a breach for every alarm, and times the evaluation of the period that it falls in.
async fn round(server: &Server) -> anyhow::Result<Duration> {
    const NOW_MILLIS: &str = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
    let point = |n| json!({"metric": "cpu", "labels": metric(n).get("labels"), "value": 90});
    let items: Vec<_> = (0..ALARMS).map(point).collect();
    for items in items.chunks(2500) {
        server.call(Method::POST, "/v1/datapoints", json!({"items": items})).await?;
    }
    let end = (server.number(NOW_MILLIS).await? / 1000 / PERIOD + 1) * PERIOD;
    let done = format!(
        "SELECT count(*) FROM alarms WHERE state = 'alarm' AND evaluated_at >= to_timestamp({end})"
    );
    let started = Instant::now();
    while server.number(&done).await? < ALARMS.into() {
        ensure!(started.elapsed() < Duration::from_mins(1), "the alarms did not all fire");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(Duration::from_millis((server.number(NOW_MILLIS).await? - end * 1000).try_into()?))
}
