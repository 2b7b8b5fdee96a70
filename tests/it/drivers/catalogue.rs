//! What the use cases can learn of a driver without calling it.

use serde_json::{Value, json};
use tidegate::domain::reconcile::driver::{DriverEntry, Mode};

use super::harness::{build, name};

fn entry(kind: &str, more: &str) -> DriverEntry {
    let toml = format!("[drivers.it]\nkind = '{kind}'\nurl = 'http://cluster.test'\n{more}");
    build(&toml).unwrap().catalogue().drivers[&name("it")].clone()
}

fn service(entry: &DriverEntry, launch: &Value) -> Option<String> {
    entry.service(launch.as_object().unwrap())
}

#[test]
fn common_keys_have_defaults() {
    let plain = entry("docker", "");
    assert_eq!((plain.timeout.get(), plain.poll_interval.get()), (30, 10));
    assert_eq!((plain.mode(), plain.replica), (Mode::Members, None));
    assert!(!plain.operator_groups.matches(&name("web")));

    let full = entry("nomad", "timeout = 5\npoll_interval = '2m'\nreplica = 'a'");
    assert_eq!((full.timeout.get(), full.poll_interval.get()), (5, 120));
    assert_eq!((full.mode(), full.replica), (Mode::Count, Some(name("a"))));
}

#[test]
fn operator_groups_match_whole_names() {
    let patterns = entry("docker", "operator_groups = ['web-*', 'db?', 'a.b']").operator_groups;
    let matches = |group| patterns.matches(&name(group));
    assert!(["web-", "web-eu.1", "db1", "a.b"].into_iter().all(matches));
    assert!(!["web", "my-web-1", "Web-1", "db", "db12", "axb"].into_iter().any(matches));
}

#[test]
fn a_bad_launch_is_refused_with_the_field_and_the_mend() {
    for (kind, launch, expected) in [
        (
            "docker",
            json!({ "imag": "a" }),
            "image: is required; imag: is not a known field; did you mean \"image\"?",
        ),
        ("docker", json!({ "image": "a", "privileged": true }), "privileged: is not a known"),
        ("docker", json!({ "image": "../a" }), "image: must name an image"),
        ("docker", json!({ "image": "a&fromSrc=b" }), "image: must name an image"),
        ("docker", json!({ "image": "a", "command": "b c" }), "command: must be a list"),
        (
            "docker",
            json!({ "image": "a", "command": ["b\0"] }),
            "command[0]: must not hold a NUL character",
        ),
        ("docker", json!({ "image": "a", "env": { "B": 1 } }), "env.B: must be text"),
        (
            "docker",
            json!({ "image": "a", "env": { "B=": "" } }),
            r#"env: "B=" must be a variable's"#,
        ),
        ("swarm", json!({ "service": ".." }), "service: must be 1 to 128"),
        ("kubernetes", json!({ "kind": "Pod", "name": "a" }), "kind: must be one of"),
        ("kubernetes", json!({ "kind": "Deployment", "name": "a/status" }), "name: must be 1 to"),
        ("nomad", json!({ "job": "a?b", "group": "c" }), "job: must be 1 to 128"),
        ("nomad", json!({ "job": "a", "group": "b", "namespace": "*" }), "namespace: must be 1 to"),
        ("nomad", json!({}), "job: is required; group: is required"),
    ] {
        let entry = entry(kind, "");
        let faults = entry.check_launch(launch.as_object().unwrap()).unwrap_err().to_string();
        assert!(faults.starts_with(expected), "{launch}: {faults}");
        assert_eq!(service(&entry, &launch), None);
    }
}

#[test]
fn a_custom_driver_takes_any_launch() {
    let drivers = build("drivers.it = { kind = 'command', command = ['a'], mode = 'count' }");
    let entry = drivers.unwrap().catalogue().drivers[&name("it")].clone();
    let launch = json!({ "anything": [1, {}] });
    assert_eq!(entry.check_launch(launch.as_object().unwrap()), Ok(()));
    assert_eq!((entry.mode(), service(&entry, &launch)), (Mode::Count, None));
}

#[test]
fn a_service_has_one_identity_however_it_is_spelled() {
    let (plain, shop) = (entry("kubernetes", ""), entry("kubernetes", "namespace = 'shop'"));
    let short = json!({ "kind": "stateful_set", "name": "db" });
    let long = json!({ "kind": "StatefulSet", "name": "db", "namespace": "shop" });
    assert_eq!(service(&shop, &short).unwrap(), "StatefulSet shop/db at http://cluster.test");
    assert_eq!(service(&shop, &short), service(&plain, &long));
    assert_ne!(service(&shop, &short), service(&plain, &short));

    let (swarm, web) = (entry("swarm", ""), json!({ "service": "web" }));
    assert_eq!(service(&swarm, &web).unwrap(), "service web at http://cluster.test");
    assert_ne!(service(&entry("swarm", "replica = 'a'"), &web), service(&swarm, &web));

    let task_group = service(&entry("nomad", ""), &json!({ "job": "shop", "group": "web" }));
    assert_eq!(task_group.unwrap(), "task group default/shop/web at http://cluster.test");
}
