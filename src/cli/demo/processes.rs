//! The members' processes: starting, listing and stopping them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    process::Stdio,
};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    sync::Mutex,
};

/// A visitor can raise `max_size`, and must not fill their machine by it.
const MOST: usize = 32;

pub struct Processes {
    program: PathBuf,
    database_url: String,
    /// By group id and name. The lock is held during a start, so a repeated call starts no twin.
    running: Mutex<BTreeMap<(i64, String), Process>>,
}

struct Process {
    /// It holds the member's standard input open.
    child: Child,
    address: String,
    release: String,
}

impl Processes {
    pub fn new(database_url: String) -> anyhow::Result<Self> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        Ok(Self { program, database_url, running: Mutex::default() })
    }

    /// Does nothing if the member exists.
    pub async fn start(&self, group: i64, name: String, release: &str) -> anyhow::Result<()> {
        let (mut running, key) = (self.running.lock().await, (group, name));
        if running.contains_key(&key) {
            return Ok(());
        }
        ensure!(running.len() < MOST, "the demo runs at most {MOST} members");
        let mut child = Command::new(&self.program)
            .args(["demo-member", &format!("--release={release}")])
            .args(["--database", &self.database_url])
            .env("TOKIO_WORKER_THREADS", "1")
            // Ctrl-C goes to our whole group, and must not look like a failure of the members.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        let stdout = child.stdout.take().context("the member has no output")?;
        let address = BufReader::new(stdout).lines().next_line().await?;
        let address = address.context("the member ended before it listened")?;
        running.insert(key, Process { child, address, release: release.to_owned() });
        Ok(())
    }

    /// A group's members, as the driver protocol lists them. tidegate probes those that are `ready`.
    pub async fn list(&self, group: i64) -> Vec<Value> {
        let mut running = self.running.lock().await;
        let members = running.iter_mut().filter(|((id, _), _)| *id == group);
        members
            .map(|((_, name), Process { child, address, .. })| match child.try_wait() {
                Ok(Some(status)) => {
                    json!({"name": name, "state": "failed", "detail": status.to_string()})
                }
                _ => json!({"name": name, "state": "ready", "address": address}),
            })
            .collect()
    }

    /// The process ids of those that have not been seen to end.
    pub async fn ids(&self) -> BTreeSet<u32> {
        self.running.lock().await.values().filter_map(|it| it.child.id()).collect()
    }

    /// How many were started with this release, and have not been stopped.
    pub async fn count_of(&self, release: &str) -> usize {
        self.running.lock().await.values().filter(|it| it.release == release).count()
    }

    /// It is abrupt: only the group's `drain` keeps requests from being cut off.
    pub async fn stop(&self, group: i64, name: String) {
        if let Some(process) = self.running.lock().await.remove(&(group, name)) {
            process.kill().await;
        }
    }

    pub async fn stop_all(&self) {
        let mut running = self.running.lock().await;
        while let Some((_, process)) = running.pop_first() {
            process.kill().await;
        }
    }
}

impl Process {
    async fn kill(mut self) {
        // It fails only if the process has ended already.
        self.child.kill().await.ok();
    }
}
