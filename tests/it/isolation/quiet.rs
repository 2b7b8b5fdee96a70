//! What is written while nothing happens stays out of Postgres's log, and survives losing it.

use axum::{Json, Router, routing::get};
use serde_json::json;

use crate::{
    drivers::server::Server as Source,
    faults::postgres::{Postgres, url},
    reconciler::{provider::Provider, reaches},
    support::{Launch, Server, eventually_eq},
};

/// A settled group, and a source for alarms to query.
struct Rig {
    server: Server,
    postgres: Postgres,
    provider: Provider,
    _source: Source,
}

impl Rig {
    async fn start() -> Self {
        let (postgres, provider) = (Postgres::start().await, Provider::start().await);
        let one = async || {
            Json(json!({"data": {"resultType": "vector", "result": [{"value": [0, "1"]}]}}))
        };
        let source = Source::start(Router::new().route("/api/v1/query", get(one))).await;
        let config =
            format!("{}[sources.prom]\nurl = 'http://{}'", provider.config(""), source.address);
        let server = Launch::on(&url(postgres.port)).config(&config).start().await;
        server.group("web", json!({"min_size": 2, "max_size": 9, "driver": "fleet"})).await;
        reaches(&server, "web", 2).await;
        Self { server, postgres, provider, _source: source }
    }

    async fn add_alarm(&self, period: u32) {
        let metric = json!({"source": "prom", "query": "up"});
        let alarm = json!({"metric": metric, "period": period, "comparison": ">", "threshold": 5});
        self.server.put(&format!("/v1/alarms/each-{period}"), alarm).await.ok();
    }

    /// A target that wants all of the group's members, at each second's value.
    async fn add_target(&self) {
        let metric = json!({"source": "prom", "query": "up"});
        let target = json!({"metric": metric, "period": 1, "target_value": 1});
        self.server.put("/v1/groups/web/policies/track", target).await.ok();
    }

    /// Waits until the target has been evaluated on a few more values.
    async fn evaluations(&self) {
        let evaluated = || {
            let sum = "SELECT coalesce(sum(count), 0) FROM activities WHERE value IS NOT NULL";
            self.postgres.ask(sum).parse::<u32>().unwrap()
        };
        let before = evaluated();
        eventually_eq(true, async || evaluated() >= before + 3).await;
    }

    fn count(&self, rows: &str) -> u32 {
        self.postgres.ask(&format!("SELECT count(*) FROM {rows}")).parse().unwrap()
    }

    /// Changes whenever a row of a logged table is written or locked. The clock's is each second.
    fn logged_rows(&self) -> String {
        self.postgres.ask(
            "SELECT relname, query_to_xml(format('SELECT xmin, xmax FROM %I', relname), true, true, '')
             FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
               AND relpersistence = 'p' AND relname <> 'clock' ORDER BY 1",
        )
    }

    async fn stop(self) {
        drop(self.server);
        self.postgres.stop().await;
    }
}

#[tokio::test]
async fn polling_a_settled_group_writes_no_logged_row() {
    let rig = Rig::start().await;
    rig.provider.gets("web", 2, "list").await;

    let before = rig.logged_rows();
    rig.provider.gets("web", 3, "list").await;

    assert!(before.contains("fleets|<row"), "{before}");
    assert_eq!(rig.logged_rows(), before);
    rig.stop().await;
}

#[tokio::test]
async fn samples_are_kept_no_finer_than_their_period_needs() {
    let rig = Rig::start().await;
    rig.add_alarm(60).await;

    let all = "(TABLE datapoints UNION ALL TABLE unlogged_datapoints) AS buckets";
    eventually_eq(true, async || rig.count(all) > 0).await;

    assert_eq!(rig.count(&format!("{all} WHERE width <> 60")), 0);
    rig.stop().await;
}

#[tokio::test]
async fn a_target_that_changes_nothing_logs_neither_its_state_nor_its_seconds() {
    let rig = Rig::start().await;
    rig.add_target().await;
    rig.evaluations().await;
    let version = |table| rig.postgres.ask(&format!("SELECT xmin FROM {table}"));

    // A sample that a busy machine misses is a change that is logged, so some tries may fail.
    eventually_eq((false, true), async || {
        let (logged, unlogged) = (version("policies"), version("policy_states"));
        rig.evaluations().await;
        (version("policies") != logged, version("policy_states") != unlogged)
    })
    .await;

    assert_eq!(rig.count("datapoints WHERE width = 1"), 0);
    rig.postgres.ask("UPDATE unlogged_datapoints SET at = at - interval '1h'");
    eventually_eq(true, async || rig.count("datapoints WHERE width = 60") > 0).await;
    assert_eq!(rig.count("datapoints WHERE width = 1"), 0);
    rig.stop().await;
}

#[tokio::test]
async fn after_a_crash_of_postgres_groups_are_repaired_and_targets_evaluated() {
    let rig = Rig::start().await;
    rig.add_target().await;
    rig.add_alarm(1).await;
    rig.evaluations().await;
    let alarms = "datapoints JOIN sampled_queries USING (series) WHERE width = 1";
    eventually_eq(true, async || rig.count(alarms) > 0).await;
    let (seconds, filled_at) = (rig.count(alarms), rig.postgres.ask("TABLE unlogged"));

    rig.postgres.survive(Postgres::kill).await;
    rig.provider.with("web", |site| site.members.remove("web-1"));

    assert!(rig.count(alarms) >= seconds, "an alarm lost its window");
    eventually_eq(2, async || rig.provider.site("web").members.len()).await;
    assert_ne!(rig.postgres.ask("TABLE unlogged"), filled_at, "the crash emptied nothing");
    rig.evaluations().await;
    rig.stop().await;
}

#[tokio::test]
async fn a_change_of_size_logs_the_state_of_targets_that_did_not_make_it() {
    let rig = Rig::start().await;
    rig.add_target().await;
    rig.evaluations().await;
    let logged =
        || rig.postgres.ask("SELECT memory #>> '{tracking,metric,used_through}' FROM policies");
    let before = logged();
    rig.evaluations().await;

    rig.server.patch("/v1/groups/web", json!({"min_size": 3})).await.ok();

    assert!(logged() > before, "{before}");
    rig.stop().await;
}

#[tokio::test]
async fn a_target_whose_state_is_lost_goes_on_from_the_groups_size() {
    let rig = Rig::start().await;
    let target = json!({"metric": {"name": "cpu"}, "period": "1h", "target_value": 50});
    rig.server.put("/v1/groups/web/policies/track", target).await.ok();
    let down = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": -1});
    rig.server.put("/v1/groups/web/policies/down", down).await.ok();
    rig.server.patch("/v1/groups/web", json!({"min_size": 0})).await.ok();
    let scale_in = async || {
        rig.server.post("/v1/groups/web/policies/down/execute", json!({})).await.ok()["to"].clone()
    };
    assert_eq!(scale_in().await, 1);

    rig.postgres.ask("TRUNCATE policy_states, unlogged");

    assert_eq!(scale_in().await, 1);
    eventually_eq(1, async || rig.count("policy_states WHERE state IS NOT NULL")).await;
    assert_eq!(scale_in().await, 1);
    rig.stop().await;
}
