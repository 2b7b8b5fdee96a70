//! The same work on tables a hundred times the size.

use std::time::Duration;

use chrono::{SecondsFormat, TimeDelta, Utc};

use crate::harness::{Bench, CONNECTIONS, Fleet, Goal, Row, Server, Tally, millis};

const ACTIVITIES_PER_GROUP: u32 = 50;
const MOST_WARM_UPS: u32 = 4;

struct Figures {
    pages: Vec<(&'static str, Duration)>,
    idle: Duration,
    /// Just after a checkpoint, when each page's first change goes to the log whole.
    cold: Tally,
    storm: Tally,
}

pub async fn run(bench: &mut Bench) -> anyhow::Result<()> {
    let small = measure(&bench.server("small").await?, 1000, bench.length).await?;
    let large = measure(&bench.kept_server("large").await?, 100_000, bench.length).await?;

    let what = "Applied alarms over 100,000 groups, with 5 million activities";
    let (rate, usual) = (large.storm.rate(), small.storm.rate());
    let row = Row::new(what, large.storm.to_string());
    let row = row.against(format!("1,000 groups, {usual:.0}/s"), rate / usual);
    bench.report.add(row.goal(Goal::at_least(0.7, 0.9)));

    let (rate, usual) = (large.cold.rate(), small.cold.rate());
    let row = Row::new("There, just after a checkpoint", large.cold.to_string());
    bench.report.add(row.against(format!("1,000 groups, {usual:.0}/s"), rate / usual));

    let mut compare = |what: String, small: Duration, large: Duration| {
        let other = format!("1,000 groups, {}", millis(small));
        bench
            .report
            .add(Row::new(what, millis(large)).against(other, large.div_duration_f64(small)));
    };
    compare("There, idle: CPU each second, with Postgres's".into(), small.idle, large.idle);
    for ((page, small), (_, large)) in small.pages.into_iter().zip(large.pages) {
        compare(format!("There, a page of {page}"), small, large);
    }
    Ok(())
}

async fn measure(server: &Server, groups: u32, length: Duration) -> anyhow::Result<Figures> {
    let fleet = Fleet::seed_with_history(server, groups, groups * ACTIVITIES_PER_GROUP).await?;
    let then = (Utc::now() - TimeDelta::days(10)).to_rfc3339_opts(SecondsFormat::Secs, true);
    let (all, one) = ("/v1/activities?", "/v1/groups/g500/activities?");
    let paths = [
        ("groups", "/v1/groups?".to_owned()),
        ("history", all.to_owned()),
        ("history, `outcome=applied`", format!("{all}outcome=applied&")),
        ("history, `outcome=refused`", format!("{all}outcome=refused&")),
        ("history, an `outcome` that none has", format!("{all}outcome=ignored&")),
        ("history, `policy`", format!("{all}policy=up&")),
        ("history, a `policy` that none has", format!("{all}policy=other&")),
        ("history, `since`", format!("{all}since={then}&")),
        ("history, `until`", format!("{all}until={then}&")),
        ("a group's history", one.to_owned()),
        (
            "a group's history, every filter",
            format!("{one}outcome=refused&policy=up&until={then}&"),
        ),
    ];
    let mut pages = Vec::new();
    for (page, path) in paths {
        pages.push((page, server.median_get(&format!("{path}limit=50")).await?));
    }
    let idle = server.idle_cost(length / 2).await?;
    let storm = |length| fleet.storm(server, CONNECTIONS, length);
    let cold = storm(length).await?;
    // Most groups' pages have been touched once there has been an alarm for each group.
    let mut sent = cold.count();
    for _ in 0..MOST_WARM_UPS {
        if sent < groups {
            sent += storm(length).await?.count();
        }
    }
    Ok(Figures { pages, idle, cold, storm: storm(length).await? })
}
