//! The reconciler, with an `http` driver that answers at once.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use axum::{Json, Router, extract::State, routing::post};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::{
    net::TcpListener,
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use crate::harness::{Bench, Goal, Row, Server, Tally};

const PATIENCE: Duration = Duration::from_mins(2);
/// The default `poll_interval`, in which each settled group is looked at once.
const POLL_INTERVAL: Duration = Duration::from_secs(10);
const SETTLED_GROUPS: u32 = 1000;

#[derive(Default)]
struct Backend {
    members: HashMap<String, BTreeSet<String>>,
    created_at: Option<Instant>,
    looks: u32,
}

type Shared = watch::Sender<Backend>;

pub async fn run(bench: &mut Bench) -> Result<()> {
    let (backend, listener) = (Shared::default(), TcpListener::bind("127.0.0.1:0").await?);
    let config = NamedTempFile::new()?;
    let (address, secret) = (listener.local_addr()?, "A".repeat(32));
    let keys = format!("kind = 'http'\nurl = 'http://{address}'\nsecret = 'whsec_{secret}'");
    fs::write(&config, format!("[drivers.instant]\n{keys}"))?;
    let router = Router::new().route("/", post(answer)).with_state(backend.clone());
    let _serving =
        AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future()));
    let path = config.path().to_str().context("the path is not text")?;
    let server = bench.server_with("reconciler", &[("TIDEGATE_CONFIG", path)]).await?;

    let median = millis(first_call(&server, &backend).await?);
    let row = Row::amount("Alarm to the driver's `create`, median", median, " ms");
    bench.report.add(row.goal(Goal::at_most(50.0, 20.0)));

    let median = millis(hundred_members(&server).await?);
    let row = Row::amount("0 to 100 ready members, median", median, " ms");
    bench.report.add(row.goal(Goal::at_most(2000.0, 500.0)));

    let share = settled_cost(&server, &backend).await?.as_secs_f64() * 100.0;
    let row = Row::amount("1,000 settled groups, server and Postgres", share, "% of a core");
    bench.report.add(row.goal(Goal::at_most(5.0, 2.0)));
    Ok(())
}

/// From before the alarm is sent, so it includes the decision and the `list` that comes first.
async fn first_call(server: &Server, backend: &Shared) -> Result<Duration> {
    let hook = empty_group_with_hook(server, "single", 1).await?;
    let (started, mut latencies) = (Instant::now(), Vec::new());
    for size in 1..=51 {
        let sent = Instant::now();
        server.call(Method::POST, &hook, Value::Null).await?;
        let mut watching = backend.subscribe();
        let created = watching.wait_for(|backend| backend.created_at > Some(sent));
        latencies.extend(timeout(PATIENCE, created).await??.created_at.map(|at| at - sent));
        ready(server, "single", size).await?;
    }
    Ok(Tally::new(latencies, started.elapsed())?.median())
}

/// Until the API shows them all as ready.
async fn hundred_members(server: &Server) -> Result<Duration> {
    let (started, mut times) = (Instant::now(), Vec::new());
    for name in ["a", "b", "c", "d", "e"] {
        let hook = empty_group_with_hook(server, name, 100).await?;
        let sent = Instant::now();
        server.call(Method::POST, &hook, Value::Null).await?;
        ready(server, name, 100).await?;
        times.push(sent.elapsed());
    }
    Ok(Tally::new(times, started.elapsed())?.median())
}

async fn settled_cost(server: &Server, backend: &Shared) -> Result<Duration> {
    let names: Vec<_> = (0..SETTLED_GROUPS).map(|number| format!("settled{number}")).collect();
    for name in &names {
        put_group(server, name, 3).await?;
    }
    for name in &names {
        ready(server, name, 3).await?;
    }
    let before = backend.borrow().looks;
    let cost = server.idle_cost(POLL_INTERVAL * 2).await?;
    let looks = backend.borrow().looks - before;
    ensure!(looks >= SETTLED_GROUPS, "the groups were looked at only {looks} times");
    Ok(cost)
}

async fn put_group(server: &Server, name: &str, size: u32) -> Result<()> {
    let group = json!({"min_size": size, "max_size": 100, "driver": "instant"});
    server.call(Method::PUT, &format!("/v1/groups/{name}"), group).await.map(drop)
}

/// Gives the path of a webhook that adds `step` members.
async fn empty_group_with_hook(server: &Server, name: &str, step: u32) -> Result<String> {
    put_group(server, name, 0).await?;
    let path = format!("/v1/groups/{name}/policies/up");
    let policy = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": step});
    server.call(Method::PUT, &path, policy).await?;
    let hook = server.call(Method::POST, &format!("{path}/webhooks"), json!({})).await?;
    ready(server, name, 0).await?;
    Ok(format!("/v1/hooks/{}", hook.get("token").and_then(Value::as_str).context("no token")?))
}

async fn ready(server: &Server, name: &str, size: u32) -> Result<()> {
    let (path, deadline) = (format!("/v1/groups/{name}"), Instant::now() + PATIENCE);
    loop {
        let group = server.call(Method::GET, &path, Value::Null).await?;
        if group.get("ready_capacity").is_some_and(|ready| *ready == size) {
            return Ok(());
        }
        ensure!(Instant::now() < deadline, "{name} never reached {size}: {group}");
        sleep(Duration::from_millis(5)).await;
    }
}

async fn answer(State(backend): State<Shared>, Json(request): Json<Value>) -> Json<Value> {
    let text = |field| request.get(field).and_then(Value::as_str).unwrap_or_default();
    let mut listed = Vec::new();
    backend.send_modify(|backend| {
        let members = backend.members.entry(text("group").to_owned()).or_default();
        if text("action") == "create" {
            members.insert(text("member").to_owned());
            backend.created_at = Some(Instant::now());
        } else {
            listed.extend(members.iter().map(|name| json!({"name": name, "state": "ready"})));
            backend.looks += 1;
        }
    });
    Json(json!({ "members": listed }))
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
