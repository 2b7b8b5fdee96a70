//! Real servers, on a Postgres whose clock is set while every kind of work is going on.

use axum::{Json, Router};
use rustix::process::Signal;
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use super::postgres::Postgres;
use crate::{
    drivers::server::Server as Source,
    reconciler::provider::Provider,
    support::{Hook, Launch, Reply, Server, eventually, eventually_eq},
};

/// Each grows all the time, for the reason that its name gives.
const GROWING: [&str; 3] = ["alarmed", "tracked", "held"];

struct World {
    server: Server,
    hook: Hook,
    provider: Provider,
    postgres: Postgres,
    _source: Source,
}

impl World {
    async fn start() -> Self {
        let (postgres, provider) = (Postgres::start().await, Provider::start().await);
        // A target does not answer the same value twice.
        let sample = async || {
            let value = (101.0 + rand::random::<f64>()).to_string();
            Json(json!({"data": {"resultType": "vector", "result": [{"value": [1, value]}]}}))
        };
        let source = Source::start(Router::new().fallback(sample)).await;
        let config =
            format!("{}[sources.prom]\nurl = 'http://{}'", provider.config(""), source.address);
        let launch = Launch::on(&postgres.url).config(&config);
        let server = launch.env("TIDEGATE_HISTORY_RETENTION", "1h").start().await;

        for name in GROWING {
            server.group(name, json!({"min_size": 1, "max_size": 10_000, "cooldown": 1})).await;
        }
        let metric = json!({"source": "prom", "query": "load"});
        let mut add = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1});
        server.policy("alarmed", "up", add.clone()).await;
        let alarm = json!({
            "metric": metric, "period": 1, "comparison": ">", "threshold": 100,
            "actions": [{"group": "alarmed", "policy": "up"}],
        });
        server.put("/v1/alarms/hot", alarm).await.ok();
        let target = json!({"metric": metric, "period": 1, "target_value": 100, "tolerance": 0});
        server.policy("tracked", "track", target).await;
        (add["cooldown"], add["sustain"]) = (json!(1), json!("1m"));
        let hook = server.policy("held", "up", add).await;

        let fleet = json!({"min_size": 1, "max_size": 1, "driver": "fleet"});
        server.group("fleet", fleet).await;
        server.group("timed", json!({"min_size": 0, "max_size": 10})).await;
        let window = json!({"cron": "* * * * *", "duration": "5m", "min_size": 2});
        server.put("/v1/groups/timed/schedules/always", window).await.ok();

        let world = Self { server, hook, provider, postgres, _source: source };
        world.goes_on().await;
        world
    }

    /// Waits until every kind of work has been done anew. One that stalls does so for hours.
    async fn goes_on(&self) {
        let mut sizes = Vec::new();
        for name in GROWING {
            sizes.push((name, self.size(name).await));
        }
        // A step can make one of Postgres's timeouts fire.
        eventually(async || {
            let reply = Reply::to(self.server.to_hook(&self.hook).json(&json!({}))).await;
            (reply.status == 200).then_some(()).ok_or(reply)
        })
        .await;
        self.provider.with("fleet", |site| site.members.clear());

        for (name, before) in sizes {
            // The second change has waited for the cooldown of the first.
            eventually(async || (self.size(name).await >= before + 2).then_some(()).ok_or(name))
                .await;
        }
        eventually_eq(1, async || self.provider.site("fleet").members.len()).await;
        let current = "schedules WHERE next_run_at BETWEEN now() AND now() + interval '2 minutes'
                       AND open_until BETWEEN now() AND now() + interval '6 minutes'";
        eventually_eq(1, async || self.postgres.count(current).await).await;
    }

    async fn size(&self, group: &str) -> u64 {
        let path = format!("/v1/groups/{group}");
        let size = |group: &Value| group["desired_capacity"].as_u64();
        size(&self.server.wait_for(&path, |group| size(group).is_some()).await).unwrap()
    }

    async fn set_clock(&self, hours: i32) {
        self.postgres.set_clock(hours);
        let noticed = "clock WHERE abs(extract(epoch FROM now() - seen_at)) < 60";
        eventually_eq(1, async || self.postgres.count(noticed).await).await;
    }

    async fn rewound(&self) {
        eventually_eq(1, async || self.postgres.count("clock WHERE rewind_to IS NULL").await).await;
    }

    /// The rows of history and the datapoints that lie in the future.
    async fn rows_ahead(&self) -> i64 {
        let mut rows = 0;
        for table in ["activities", "ready_changes", "alarm_transitions", "audit", "datapoints"] {
            let ahead = format!("{table} WHERE at > now() + interval '1 minute'");
            rows += self.postgres.count(&ahead).await;
        }
        rows
    }

    /// Each change in the history starts from the size that the one before it left.
    async fn assert_history_is_whole(&self) {
        for name in GROWING {
            let history = self.server.history(name).await;
            let mut size = json!(0);
            for change in history.iter().filter(|row| row["outcome"] == "applied") {
                assert_eq!(change["from"], size, "{name}: {history:#?}");
                size = change["to"].clone();
            }
            assert_ne!(size, 0);
        }
    }

    async fn assert_counted(&self, direction: &str) {
        let line = format!("tidegate_clock_steps_total{{direction=\"{direction}\"}} 1\n");
        self.server.wait_for("/metrics", |text| text.as_str().unwrap().contains(&line)).await;
        assert!(self.server.log().contains(&format!("the database's clock stepped {direction}")));
    }
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn after_a_clock_that_ran_fast_all_goes_on_and_the_history_is_corrected() {
    let world = World::start().await;
    // Rows that are alike fold within an hour, and these two will land in the same one.
    let resolved = json!({"state": "ok"});
    let idle = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1});
    let hook = world.server.policy("timed", "idle", idle).await;
    world.server.alarm(&hook, resolved.clone()).await;

    world.set_clock(8).await;
    world.goes_on().await;
    world.server.alarm(&hook, resolved).await;
    world
        .server
        .as_token(json!({"name": "ci", "role": "viewer"}))
        .await
        .get("/v1/groups")
        .await
        .ok();
    world.set_clock(0).await;
    world.goes_on().await;
    world.rewound().await;

    assert!(!world.server.log().contains("cannot rewind"));
    for (rows, count) in [
        ("activities WHERE reason = 'resolved'", 2),
        ("tokens WHERE last_used_at <= now()", 1),
        ("webhooks WHERE last_received_at <= now()", 2),
    ] {
        assert_eq!(world.postgres.count(rows).await, count, "{rows}");
    }
    assert_eq!(world.rows_ahead().await, 0);
    world.assert_history_is_whole().await;
    world.assert_counted("forward").await;
    world.assert_counted("back").await;
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn all_goes_on_under_a_slow_clock_and_after_it_and_the_history_is_left_alone() {
    let world = World::start().await;
    world.set_clock(-8).await;
    world.goes_on().await;
    world.rewound().await;
    assert!(world.postgres.count("activities WHERE at > now() + interval '7 hours'").await > 0);
    world.set_clock(0).await;
    world.goes_on().await;
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn steps_that_happen_while_no_server_runs_are_mended_too() {
    let mut world = World::start().await;
    for hours in [8, 0] {
        world.server.signal(Signal::STOP);
        world.postgres.set_clock(hours);
        world.server.crash_and_restart().await;
        world.goes_on().await;
    }
    // A server prunes as it starts, and by the fast clock all of the history had expired.
    world.rewound().await;
    assert_eq!(world.rows_ahead().await, 0);
    world.assert_history_is_whole().await;
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn a_locked_or_corrupt_group_delays_no_other_and_a_crash_repeats_the_rewind() {
    let mut world = World::start().await;
    for name in ["locked", "corrupt"] {
        world.server.group(name, json!({"min_size": 1, "max_size": 2})).await;
    }
    let mut holder = PgConnection::connect(&world.postgres.url).await.unwrap();
    let corrupt = "UPDATE groups SET on_limit = 'what' WHERE name = 'corrupt'";
    for sql in [corrupt, "BEGIN; SELECT FROM groups WHERE name = 'locked' FOR UPDATE"] {
        sqlx::raw_sql(sql).execute(&mut holder).await.unwrap();
    }
    world.set_clock(-8).await;
    world.goes_on().await;
    assert_eq!(world.postgres.count("clock WHERE rewind_to IS NOT NULL").await, 1);

    world.server.signal(Signal::STOP);
    holder.close().await.unwrap();
    world.server.crash_and_restart().await;
    world.rewound().await;
    assert_eq!(
        world.postgres.count("groups WHERE name = 'locked' AND changed_at <= now()").await,
        1
    );
}
