//! The `nomad` driver against a real server. There is no client, because one would probe cloud
//! metadata addresses, so nothing is ever placed.

use std::{fs, process::Command};

use axum::{Json, Router, routing::get};
use serde_json::{Value, json};
use tempfile::TempDir;
use tidegate::domain::reconcile::driver::ObservedCount;

use super::peer::{Peer, client, free_ports, send};
use crate::drivers::{
    conformance,
    docs::examples,
    harness::{Group, count_driver, fails_with},
    server::Server,
};
use crate::support::{eventually, pki::Pki};

fn start(dir: &TempDir, pki: &Pki) -> (Peer, String) {
    let [http, rpc, serf] = free_ports();
    let config = json!({
        "data_dir": dir.path().join("data"),
        "bind_addr": "127.0.0.1",
        "advertise": { "http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1" },
        "ports": { "http": http, "rpc": rpc, "serf": serf },
        "disable_update_check": true,
        "consul": { "auto_advertise": false, "server_auto_join": false, "client_auto_join": false },
        "server": { "enabled": true, "bootstrap_expect": 1 },
        "client": { "enabled": false },
        "acl": { "enabled": true },
        "tls": {
            "http": true,
            "ca_file": pki.path("ca.pem"),
            "cert_file": pki.path("server.pem"),
            "key_file": pki.path("server.key"),
        },
    });
    let file = dir.path().join("agent.json");
    fs::write(&file, config.to_string()).unwrap();
    let peer = Peer::start(Command::new("nomad").args(["agent", "-config"]).arg(file));
    (peer, format!("https://127.0.0.1:{http}"))
}

/// A job whose changes are deployments unless `max_parallel` is zero.
fn job(id: &str, max_parallel: u32) -> Value {
    let task = json!({ "Name": "task", "Driver": "exec", "Config": { "command": "never-run" } });
    let groups = ["web", "db"].map(|name| {
        let update = json!({ "MaxParallel": max_parallel });
        json!({ "Name": name, "Count": 2, "Update": update, "Tasks": [task] })
    });
    json!({ "Job": { "ID": id, "Namespace": "shop", "TaskGroups": groups } })
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn conforms_with_the_documented_policy() {
    let (dir, pki) = (TempDir::new().unwrap(), Pki::new());
    let (mut nomad, url) = start(&dir, &pki);
    let client = client(&pki.path("ca.pem"));
    let root = nomad.wait_for(client.post(format!("{url}/v1/acl/bootstrap"))).await;
    let root = root["SecretID"].as_str().unwrap();
    let post = async |path: &str, body: Value| {
        send(client.post(format!("{url}/v1/{path}")).bearer_auth(root).json(&body)).await.unwrap()
    };
    post("namespace/shop", json!({ "Name": "shop" })).await;
    post("acl/policy/scale", json!({ "Name": "scale", "Rules": examples("nomad", "hcl")[0] }))
        .await;
    let token = post("acl/token", json!({ "Type": "client", "Policies": ["scale"] })).await;
    post("jobs", job("plain", 0)).await;
    post("jobs", job("rolling", 1)).await;

    let ca = pki.key("ca_file", "ca.pem");
    let keys = format!("kind = 'nomad'\nurl = '{url}'\nnamespace = 'shop'\n{ca}");
    let driver = count_driver(&format!("{keys}token = {}", token["SecretID"]));
    let group = |job, group| Group::new(json!({ "job": job, "group": group }));

    let web = group("plain", "web");
    conformance::count(&*driver, &web, 2, async |_| 0).await;
    assert_eq!(driver.get(&group("plain", "db").call()).await.unwrap().count, 2);

    fails_with(count_driver(&keys).get(&web.call()).await, "HTTP 403");
    fails_with(driver.get(&group("nope", "web").call()).await, "HTTP 404");
    fails_with(driver.get(&group("plain", "api").call()).await, "no task group api, only db, web");

    let deployment = format!("{url}/v1/job/rolling/deployment?namespace=shop");
    eventually(async || {
        let found = send(client.get(&deployment).bearer_auth(root)).await.unwrap();
        found.is_object().then_some(()).ok_or("no deployment")
    })
    .await;
    let rolling = group("rolling", "web");
    driver.set(&rolling.call(), 2).await.unwrap();
    fails_with(driver.set(&rolling.call(), 3).await, "Nomad is deploying");

    // The policy that release 0.1 asked for cannot read deployments.
    let rules = r#"namespace "shop" { capabilities = ["read-job-scaling", "scale-job"] }"#;
    post("acl/policy/old", json!({ "Name": "old", "Rules": rules })).await;
    let token = post("acl/token", json!({ "Type": "client", "Policies": ["old"] })).await;
    let old = count_driver(&format!("{keys}token = {}", token["SecretID"]));
    old.set(&web.call(), 2).await.unwrap();
    fails_with(old.set(&rolling.call(), 3).await, "active deployment");

    let fail = async |version: u64| {
        let id = eventually(async || {
            let found = send(client.get(&deployment).bearer_auth(root)).await.unwrap();
            if found["JobVersion"] == version { Ok(found["ID"].clone()) } else { Err(found) }
        })
        .await;
        let path = format!("deployment/fail/{}?namespace=shop", id.as_str().unwrap());
        post(&path, json!({ "DeploymentID": id })).await;
    };
    let release = async |count: u32, command: &str| {
        let mut job = job("rolling", 1);
        job["Job"]["TaskGroups"][0]["Count"] = count.into();
        job["Job"]["TaskGroups"][0]["Tasks"][0]["Config"]["command"] = command.into();
        post("jobs", job).await;
    };
    fail(0).await;
    let stable = json!({ "JobID": "rolling", "JobVersion": 0, "Stable": true });
    post("job/rolling/stable?namespace=shop", stable).await;

    // Changes of count that fail, ours and then an operator's, hold nothing.
    driver.set(&rolling.call(), 3).await.unwrap();
    fail(1).await;
    release(4, "never-run").await;
    fail(2).await;
    assert_eq!(driver.get(&rolling.call()).await.unwrap().hold, None);

    release(4, "broken").await;
    fail(3).await;
    assert!(driver.get(&rolling.call()).await.unwrap().hold.unwrap().contains("has failed"));
    fails_with(driver.set(&rolling.call(), 5).await, "revert the job");
    post("job/rolling/revert?namespace=shop", json!({ "JobID": "rolling", "JobVersion": 0 })).await;
    fail(4).await;
    driver.set(&rolling.call(), 5).await.unwrap();

    let stop = client.delete(format!("{url}/v1/job/plain?namespace=shop"));
    send(stop.bearer_auth(root)).await.unwrap();
    fails_with(driver.set(&web.call(), 3).await, "job plain is stopped");
}

#[tokio::test]
async fn running_allocations_are_ready_unless_unhealthy() {
    let web = json!({ "Desired": 5, "Placed": 5, "Running": 4, "Healthy": 0, "Unhealthy": 1 });
    let status = json!({ "JobCreateIndex": 1, "JobStopped": false, "TaskGroups": { "web": web } });
    let router = Router::new().route("/v1/job/shop/scale", get(async || Json(status)));
    let server = Server::start(router.fallback(async || Json(Value::Null))).await;
    let driver = count_driver(&format!("kind = 'nomad'\nurl = 'http://{}'", server.address));
    let group = Group::new(json!({ "job": "shop", "group": "web" }));
    assert_eq!(
        driver.get(&group.call()).await.unwrap(),
        ObservedCount { count: 5, ready: 3, hold: None }
    );
}
