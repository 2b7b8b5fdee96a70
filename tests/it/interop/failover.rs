//! Failover to a synchronous standby. The proxy stands for the address that follows the primary.

use serde_json::json;

use crate::{
    faults::{
        checker::{Findings, check},
        postgres::{Postgres, url},
        proxy::Proxy,
        traffic::Traffic,
    },
    support::{Launch, Reply, eventually_eq},
};

async fn pair() -> (Postgres, Postgres) {
    let primary = Postgres::start().await;
    let standby = primary.standby().await;
    primary.ask("ALTER SYSTEM SET synchronous_standby_names = '*'");
    primary.ask("SELECT pg_reload_conf()");
    let state = async || primary.ask("SELECT sync_state FROM pg_stat_replication");
    eventually_eq("sync".to_owned(), state).await;
    (primary, standby)
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn the_promoted_standby_has_every_answer_and_no_replica_needs_a_restart() {
    let (primary, standby) = pair().await;
    let address = Proxy::to(primary.port).await;
    let launch = Launch::on(&url(address.port));
    let replicas = [launch.clone().start().await, launch.start().await];
    let apis = replicas.iter().map(|replica| replica.api.clone()).collect();

    let evidence = Traffic::during(apis, 3, async |traffic| {
        traffic.progress(300).await;
        primary.kill();
        primary.stop().await;
        address.redirect(standby.port);

        // A standby accepts connections, and that must not pass for being ready.
        eventually_eq(true, async || replicas[0].log().contains("it is a standby")).await;
        replicas[0].get("/readyz").await.problem(503);
        replicas[0].get("/healthz").await.ok();

        assert_eq!(standby.ask("SELECT pg_promote()"), "t");
        for replica in &replicas {
            eventually_eq(200, async || replica.get("/readyz").await.status).await;
        }
        traffic.progress(300).await;
    })
    .await;
    standby.stop().await;

    assert_eq!(check(&evidence), Findings::new());
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn a_replica_that_has_met_a_standby_finds_the_primary_when_the_address_moves() {
    let (primary, standby) = pair().await;
    let address = Proxy::to(primary.port).await;
    let server = Launch::on(&url(address.port)).start().await;
    let viewer = server.as_token(json!({"name": "v", "role": "viewer"})).await;

    address.redirect(standby.port);
    primary.ask(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
         WHERE application_name = 'tidegate'",
    );
    for _ in 0..10 {
        server.get("/readyz").await.problem(503);
        viewer.get("/v1/groups").await.problem(503);
    }
    address.redirect(primary.port);
    eventually_eq(200, async || server.get("/readyz").await.status).await;
    eventually_eq(200, async || viewer.get("/v1/groups").await.status).await;
    standby.stop().await;
    primary.stop().await;
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn nothing_is_answered_that_the_standby_does_not_have() {
    let (primary, standby) = pair().await;
    let server = Launch::on(&url(primary.port)).start().await;
    server.group("web", json!({"min_size": 0, "max_size": 10})).await;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1});
    let hook = server.policy("web", "up", up).await;
    let alarm = || Reply::to(server.to_hook(&hook).header("idempotency-key", "once"));

    standby.stop().await;
    alarm().await.problem(503);
    assert_eq!(server.size("web").await, 0);

    // The commit that was waiting now ends, so the retry must not be a second change.
    primary.ask("ALTER SYSTEM RESET synchronous_standby_names");
    primary.ask("SELECT pg_reload_conf()");
    eventually_eq(json!("duplicate"), async || alarm().await.body["reason"].take()).await;
    assert_eq!(server.size("web").await, 1);
    primary.stop().await;
}
