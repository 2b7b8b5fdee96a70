//! The `swarm` driver against a real swarm of one node.
//!
//! A swarm listens on every address (UDP 4789) whatever it is told. So this runs an engine of its
//! own, in a network namespace that has only loopback, which needs root.

use std::{fs, process::Command};

use serde_json::json;
use tempfile::TempDir;
use tidegate::domain::reconcile::driver::ObservedCount;

use super::{
    engine::root_file_system,
    peer::{Peer, output},
};
use crate::drivers::{
    conformance,
    harness::{Group, count_driver, fails_with, unique},
};
use crate::support::eventually_eq;

/// Its processes and mounts are in namespaces too, and end with it.
struct Swarm {
    _engine: Peer,
    dir: TempDir,
    url: String,
}

impl Swarm {
    async fn start() -> Self {
        let dir = TempDir::new().unwrap();
        let state = dir.path().join("state");
        let url = format!("unix://{}/docker.sock", dir.path().display());
        let config = json!({
            "hosts": [url], "data-root": state.join("data"), "exec-root": "/run/engine",
            "pidfile": "/run/engine.pid", "storage-driver": "vfs",
            "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false,
        });
        fs::write(dir.path().join("daemon.json"), config.to_string()).unwrap();
        fs::create_dir(&state).unwrap();
        // A /run of its own hides the machine's engine and containerd from it.
        let script = "mount -t tmpfs none /run && mount -t tmpfs none state && ip link set lo up \
                      && exec dockerd --config-file daemon.json";
        let mut command = Command::new("unshare");
        command.args(["--net", "--mount", "--pid", "--mount-proc", "--kill-child"]);
        let engine = Peer::start(command.args(["sh", "-c", script]).current_dir(&dir));

        let swarm = Self { _engine: engine, dir, url };
        eventually_eq(true, async || swarm.client().arg("info").output().unwrap().status.success())
            .await;
        let address = "127.0.0.1:2377";
        swarm.docker(&["swarm", "init", "--listen-addr", address, "--advertise-addr", address]);
        swarm
    }

    fn client(&self) -> Command {
        let mut command = Command::new("docker");
        command.args(["--host", &self.url]).current_dir(&self.dir);
        command
    }

    fn docker(&self, arguments: &[&str]) -> String {
        output(self.client().args(arguments))
    }

    /// Gives the image's id, with which a node does not ask a registry for it.
    fn import_image(&self) -> String {
        fs::write(self.dir.path().join("root.tar"), root_file_system()).unwrap();
        self.docker(&["import", "root.tar"])
    }

    fn create_service(&self, image: &str, mode: &str) -> String {
        let name = unique("tidegate-test");
        let mut arguments =
            vec!["service", "create", "--detach", "--no-resolve-image", "--name", &name];
        arguments.extend([mode, "--stop-grace-period=1s", "--env=KEPT=yes", image, "sleep", "600"]);
        self.docker(&arguments);
        name
    }
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn conforms_and_changes_nothing_but_the_count() {
    let swarm = Swarm::start().await;
    let image = swarm.import_image();
    let service = swarm.create_service(&image, "--replicas=1");
    let driver = count_driver(&format!("kind = 'swarm'\nurl = '{}'", swarm.url));
    let group = Group::new(json!({ "service": service }));
    let inspect = |format| swarm.docker(&["service", "inspect", "--format", format, &service]);
    let tasks =
        || swarm.docker(&["service", "ps", "-q", "--filter=desired-state=running", &service]);
    let ready = async || driver.get(&group.call()).await.unwrap().ready;

    eventually_eq(1, &ready).await;
    let (spec, first_task) = (inspect("{{json .Spec}}"), tasks());
    driver.set(&group.call(), 2).await.unwrap();
    eventually_eq(2, &ready).await;
    assert!(tasks().contains(&first_task), "scaling restarts no task");

    conformance::count(&*driver, &group, 2, async |count| count).await;
    assert_eq!(inspect("{{json .Spec}}"), spec);

    let global = swarm.create_service(&image, "--mode=global");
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

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn a_scale_waits_for_an_update_and_for_its_rollback() {
    let swarm = Swarm::start().await;
    let service = swarm.create_service(&swarm.import_image(), "--replicas=2");
    let driver = count_driver(&format!("kind = 'swarm'\nurl = '{}'", swarm.url));
    let group = Group::new(json!({ "service": service }));
    let get = async || driver.get(&group.call()).await.unwrap();
    let inspect = |format| swarm.docker(&["service", "inspect", "--format", format, &service]);
    let update = |flags: &[&str]| {
        let command = ["service", "update", "--detach", "--no-resolve-image", &service];
        swarm.docker(&[&command, flags].concat());
    };
    let is_held_by = async |words: &str| {
        eventually_eq(true, async || get().await.hold.is_some_and(|it| it.contains(words))).await;
        driver.set(&group.call(), 2).await.unwrap();
        fails_with(driver.set(&group.call(), 3).await, words);
    };
    let roll_back = || swarm.docker(&["service", "rollback", "--detach", &service]);
    let is_free = async || eventually_eq(None, async || get().await.hold).await;
    let state = async || inspect("{{with .UpdateStatus}}{{.State}}{{end}}");
    let completes = async || eventually_eq("completed".to_owned(), &state).await;
    eventually_eq(2, async || get().await.ready).await;

    update(&["--args=no-such-program"]);
    is_held_by("paused an update").await;
    assert_eq!(state().await, "paused");
    roll_back();
    is_free().await;
    assert_eq!(inspect("{{.Spec.TaskTemplate.ContainerSpec.Args}}"), "[sleep 600]");

    // Each of these stops for an hour after its first task.
    update(&["--rollback-delay=1h"]);
    update(&["--update-delay=1h", "--env-add=NEW=yes"]);
    is_held_by("is updating").await;
    update(&["--update-delay=0s"]);
    completes().await;
    update(&["--env-rm=NEW"]);
    completes().await;
    roll_back();
    is_held_by("is rolling the service back").await;

    // A rollback to a spec that fails.
    update(&["--rollback-delay=0s", "--args=no-such-program"]);
    is_held_by("paused an update").await;
    update(&["--args=sleep 600"]);
    completes().await;
    roll_back();
    is_held_by("paused a rollback").await;

    update(&["--args=sleep 600"]);
    completes().await;
    driver.set(&group.call(), 3).await.unwrap();
    eventually_eq(ObservedCount { count: 3, ready: 3, hold: None }, get).await;
}
