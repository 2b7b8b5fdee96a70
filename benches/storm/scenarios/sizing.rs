//! What 1,000 groups cost while nothing happens. Each has a driver, three members, a target and an
//! alarm, whose metrics are sampled from a source or pushed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{interval, sleep};

use crate::harness::{Bench, Goal, Provider, Row, Server};

const GROUPS: u32 = 1000;
const MINUTE: Duration = Duration::from_mins(1);

#[derive(Clone, Copy)]
struct Setup {
    is_pushed: bool,
    /// The target's, in seconds.
    period: u32,
}

pub async fn run(bench: &mut Bench) -> Result<()> {
    for (is_pushed, period) in [(false, 10), (false, 60), (true, 10)] {
        let setup = Setup { is_pushed, period };
        let provider = Provider::start(Duration::ZERO).await?;
        let server = provider.server(bench, "sizing").await?;
        create(&server, setup).await?;
        let rows = tokio::select! {
            rows = measure(&server, setup) => rows?,
            failed = push(&server), if is_pushed => return failed,
        };
        for row in rows {
            bench.report.add(row);
        }
    }
    Ok(())
}

async fn create(server: &Server, Setup { is_pushed, period }: Setup) -> Result<()> {
    let metric = |n| {
        if is_pushed {
            json!({"name": "cpu", "labels": {"group": format!("g{n}")}})
        } else {
            json!({"source": "prom", "query": format!("avg(cpu{{group='g{n}'}})")})
        }
    };
    let group = |n| {
        let policies = json!([
            {"name": "track", "target_value": 50, "period": period, "metric": metric(n)},
            {"name": "up", "adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1},
        ]);
        json!({"name": format!("g{n}"), "min_size": 3, "max_size": 9, "driver": "instant", "policies": policies})
    };
    let alarm = |n| {
        json!({
            "metric": metric(n), "comparison": ">=", "threshold": 90,
            "actions": [{"group": format!("g{n}"), "policy": "up"}],
        })
    };
    server.create_groups((0..GROUPS).map(group)).await?;
    for n in 0..GROUPS {
        server.call(Method::PUT, &format!("/v1/alarms/a{n}"), alarm(n)).await?;
    }
    server.wait_until_ready(GROUPS, 3).await
}

/// A value for each group every 10 s, for a bounded while.
async fn push(server: &Server) -> Result<()> {
    let mut ticks = interval(Duration::from_secs(10));
    for _ in 0..60 {
        ticks.tick().await;
        let point = |n| {
            let value = rand::random_range(48.0..52.0);
            json!({"metric": "cpu", "labels": {"group": format!("g{n}")}, "value": value})
        };
        let items: Vec<Value> = (0..GROUPS).map(point).collect();
        server.call(Method::POST, "/v1/datapoints", json!({"items": items})).await?;
    }
    anyhow::bail!("the measurement did not end")
}

async fn measure(server: &Server, Setup { is_pushed, period }: Setup) -> Result<[Row; 3]> {
    let started = Instant::now();
    while server.number("SELECT count(*) FROM alarms WHERE state = 'ok'").await? < GROUPS.into() {
        ensure!(started.elapsed() < MINUTE * 3, "the alarms got no data");
        sleep(Duration::from_secs(1)).await;
    }
    // Half a minute clear of the evaluations, so that each minute measured has one.
    sleep(MINUTE / 2).await;
    server.execute("VACUUM ANALYZE").await?;
    server.execute("CHECKPOINT").await?;
    let (after_checkpoint, _) = minute(server).await?;
    let (later, cpu) = minute(server).await?;
    // Postgres makes a checkpoint every five minutes, and then logs each page whole once.
    let daily = (after_checkpoint + 4.0 * later) * 288.0 / 1e9;

    let rows = "SELECT count(*) FROM activities WHERE last_at > now() - interval '1 minute'";
    let rows_an_hour = f64::from(u32::try_from(server.number(rows).await?)?);
    let size = "SELECT pg_total_relation_size('activities') / count(*) FROM activities";
    let monthly =
        rows_an_hour * 720.0 * f64::from(u32::try_from(server.number(size).await?)?) / 1e9;

    let how = if is_pushed { "pushed" } else { "sampled" };
    let what = |it| format!("1,000 quiet groups, {how}, with a period of {period} s: {it}");
    let wal = Row::amount(&what("WAL a day"), daily, " GB");
    Ok([
        // A fifth of the 40 GB that this takes if every poll, sample and evaluation is logged.
        if is_pushed { wal } else { wal.goal(Goal::at_most(8.0, 5.6)) },
        Row::amount(&what("history a month"), monthly, " GB"),
        Row::amount(&what("server and Postgres"), cpu.as_secs_f64() * 100.0, "% of a core"),
    ])
}

/// The bytes of WAL that a minute takes, and its CPU time for each second.
async fn minute(server: &Server) -> Result<(f64, Duration)> {
    let position = "SELECT pg_current_wal_insert_lsn() - '0/0'";
    let before = server.number(position).await?;
    let cpu = server.idle_cost(MINUTE).await?;
    Ok((u32::try_from(server.number(position).await? - before)?.into(), cpu))
}
