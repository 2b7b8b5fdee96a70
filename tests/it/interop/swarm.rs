//! The `swarm` driver against a real swarm of one node.

use std::process::Command;

use serde_json::json;

use super::{
    engine::{Image, SOCKET, Undo, docker},
    peer::{free_ports, output},
};
use crate::drivers::{
    conformance,
    harness::{Group, count_driver, fails_with, unique},
};
use crate::support::eventually_eq;

/// Makes the engine a swarm on loopback unless it is in one, and gives what undoes that.
fn join_swarm() -> Vec<Undo> {
    if docker(&["info", "--format", "{{.Swarm.LocalNodeState}}"]) == "active" {
        return vec![];
    }
    let had_bridge =
        docker(&["network", "ls", "--format", "{{.Name}}"]).contains("docker_gwbridge");
    let [port] = free_ports();
    let address = format!("127.0.0.1:{port}");
    docker(&["swarm", "init", "--listen-addr", &address, "--advertise-addr", &address]);
    let mut undo = vec![Undo::new(&["swarm", "leave", "--force"])];
    undo.extend((!had_bridge).then(|| Undo::new(&["network", "rm", "docker_gwbridge"])));
    // The ingress network's tunnel listens on every address (UDP 4789), and `init` cannot leave
    // it out. No port is published here, so it goes at once.
    let remove =
        ["-sSf", "-X", "DELETE", "--unix-socket", SOCKET, "http://localhost/networks/ingress"];
    output(Command::new("curl").args(remove));
    undo
}

fn create_service(image: &str, mode: &str) -> (String, Undo) {
    let name = unique("tidegate-test");
    let mut arguments =
        vec!["service", "create", "--detach", "--no-resolve-image", "--name", &name];
    arguments.extend([mode, "--stop-grace-period=1s", "--env=KEPT=yes", image, "sleep", "600"]);
    docker(&arguments);
    let undo = Undo::new(&["service", "rm", &name]);
    (name, undo)
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn conforms_and_changes_nothing_but_the_count() {
    let image = Image::import();
    // Given an id, a node does not ask a registry for the image.
    let image_id = docker(&["inspect", "--format", "{{.Id}}", &image.name]);
    let _swarm = join_swarm();
    let (service, _service) = create_service(&image_id, "--replicas=1");
    let driver = count_driver("kind = 'swarm'");
    let group = Group::new(json!({ "service": service }));
    let inspect = |format| docker(&["service", "inspect", "--format", format, &service]);
    let tasks = || docker(&["service", "ps", "-q", "--filter=desired-state=running", &service]);
    let ready = async || driver.get(&group.call()).await.unwrap().ready;

    eventually_eq(1, &ready).await;
    let (spec, first_task) = (inspect("{{json .Spec}}"), tasks());
    driver.set(&group.call(), 2).await.unwrap();
    eventually_eq(2, &ready).await;
    assert!(tasks().contains(&first_task), "scaling restarts no task");

    conformance::count(&*driver, &group, 2, async |count| count).await;
    assert_eq!(inspect("{{json .Spec}}"), spec);

    let (global, _global) = create_service(&image_id, "--mode=global");
    for (name, expected) in [
        (inspect("{{.ID}}"), "is an id; give the service's name"),
        (global, "is not a replicated service"),
        (service.to_uppercase(), "HTTP 404"),
    ] {
        let group = Group::new(json!({ "service": name }));
        fails_with(driver.get(&group.call()).await, expected);
        fails_with(driver.set(&group.call(), 3).await, expected);
    }
}
