//! Scales a replicated service of a Docker swarm.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::interface::{Call, CountDriver};
use crate::{
    domain::reconcile::driver::{Backend, ObservedCount, launch::SwarmService},
    outbound::{Api, Connection, Error},
};

const REPLICAS: &str = "/Mode/Replicated/Replicas";

pub struct Swarm {
    api: Api,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Service {
    #[serde(rename = "ID")]
    id: String,
    version: Version,
    /// Kept whole: an update replaces it, and a field left out would be lost.
    spec: Value,
    update_status: Option<UpdateStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct UpdateStatus {
    #[serde(default)]
    state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Version {
    index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Task {
    status: TaskStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TaskStatus {
    state: String,
}

impl Service {
    /// Swarm treats a scale as an update. Scaling now would discard the paused update, and keep the
    /// present spec, good or bad, as the one to roll back to.
    fn hold(&self) -> Option<&'static str> {
        Some(match self.update_status.as_ref()?.state.as_str() {
            "updating" => "swarm is updating the service; wait for that to end, or roll it back",
            "paused" => "swarm has paused an update of the service; finish it or roll it back",
            "rollback_started" => "swarm is rolling the service back; wait for that to end",
            "rollback_paused" => "swarm has paused a rollback of the service; update it to go on",
            _ => return None,
        })
    }
}

impl Swarm {
    pub fn new(connection: Connection) -> Result<Self, Error> {
        Ok(Self { api: Api::new(connection, vec![])? })
    }

    pub fn backend(&self) -> Backend {
        Backend::Swarm { cluster: self.api.cluster() }
    }

    /// The service, and how many replicas it asks for.
    async fn inspect(&self, call: &Call<'_>) -> Result<(Service, u32), Error> {
        let SwarmService { name } = SwarmService::read(call.launch).map_err(Error::bad_launch)?;
        let request = self.api.request(Method::GET, &["services", name.as_str()]);
        let service: Service = self.api.send(request).await?.json()?;

        // The engine also answers to an id or the start of one, which would let two groups
        // scale one service under two names.
        let found = service.spec.get("Name").and_then(Value::as_str).unwrap_or_default();
        if found != name.as_str() {
            return Err(Error::new(format!("{name} is an id; give the service's name, {found}")));
        }
        let replicas = service.spec.pointer(REPLICAS).and_then(|it| u32::deserialize(it).ok());
        let fixed = || Error::new(format!("{name} is not a replicated service, so has no count"));
        Ok((service, replicas.ok_or_else(fixed)?))
    }
}

#[async_trait]
impl CountDriver for Swarm {
    async fn get(&self, call: &Call<'_>) -> Result<ObservedCount, Error> {
        let (service, count) = self.inspect(call).await?;
        let hold = service.hold().map(String::from);
        let filters = json!({ "service": [service.id], "desired-state": ["running"] }).to_string();
        let request = self.api.request(Method::GET, &["tasks"]).query(&[("filters", filters)]);
        let tasks: Vec<Task> = self.api.send(request).await?.json()?;
        // A task with a health check stays `starting` until it passes.
        let ready = tasks.iter().filter(|task| task.status.state == "running").count();
        Ok(ObservedCount { count, ready: ready.try_into().unwrap_or(u32::MAX), hold })
    }

    async fn set(&self, call: &Call<'_>, count: u32) -> Result<(), Error> {
        let (service, present) = self.inspect(call).await?;
        if present == count {
            return Ok(());
        }
        // An update may have begun since the caller's listing.
        if let Some(hold) = service.hold() {
            return Err(Error::new(hold));
        }
        let Service { id, version, mut spec, .. } = service;
        if let Some(replicas) = spec.pointer_mut(REPLICAS) {
            *replicas = count.into();
        }
        // With the version, the engine refuses to overwrite a deployment made since we read.
        let request = self.api.request(Method::POST, &["services", &id, "update"]);
        let request = request.query(&[("version", version.index)]).json(&spec);
        self.api.send(request).await?.success().map(drop)
    }
}
