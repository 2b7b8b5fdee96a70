//! Scales a task group of a Nomad job.

mod deployment;

use std::{collections::BTreeMap, sync::Once};

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::json;

use self::deployment::{ACTIVE, Deployment, FAILED};
use super::{
    interface::{Call, CountDriver},
    namespace,
};
use crate::{
    domain::{
        input::reader::Fields,
        reconcile::driver::{Backend, ObservedCount, launch::TaskGroup},
        value::name::Name,
    },
    outbound::{Api, Connection, Error, Token},
};

#[derive(Debug, Clone)]
pub struct Settings {
    connection: Connection,
    namespace: Name,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let connection = Connection::read(fields, Some("http://127.0.0.1:4646"));
        let (token, namespace) = (Token::read(fields), namespace::read(fields));
        Some(Self { connection: Connection { token, ..connection? }, namespace: namespace? })
    }
}

pub struct Nomad {
    api: Api,
    namespace: Name,
    warned: Once,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct JobStatus {
    /// Without it, we cannot tell whether a deployment belongs to this job.
    job_create_index: Option<u64>,
    job_stopped: bool,
    task_groups: BTreeMap<String, GroupStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GroupStatus {
    desired: u32,
    running: u32,
    unhealthy: u32,
}

impl Nomad {
    pub fn new(Settings { connection, namespace }: Settings) -> Result<Self, Error> {
        Ok(Self { api: Api::new(connection, vec![])?, namespace, warned: Once::new() })
    }

    pub fn backend(&self) -> Backend {
        Backend::Nomad { cluster: self.api.cluster(), namespace: self.namespace.clone() }
    }

    fn target(&self, call: &Call<'_>) -> Result<TaskGroup, Error> {
        TaskGroup::read(call.launch, &self.namespace).map_err(Error::bad_launch)
    }

    fn request(&self, method: Method, target: &TaskGroup, about: &str) -> RequestBuilder {
        let request = self.api.request(method, &["v1", "job", target.job.as_str(), about]);
        request.query(&[("namespace", target.namespace.as_str())])
    }

    async fn observe(&self, target: &TaskGroup) -> Result<ObservedCount, Error> {
        let TaskGroup { job, group, .. } = target;
        let status: JobStatus =
            self.api.send(self.request(Method::GET, target, "scale")).await?.json()?;
        if status.job_stopped {
            return Err(Error::new(format!("job {job} is stopped")));
        }
        let Some(found) = status.task_groups.get(group.as_str()) else {
            let known = status.task_groups.into_keys().collect::<Vec<_>>().join(", ");
            return Err(Error::new(format!("job {job} has no task group {group}, only {known}")));
        };
        // Nomad judges health only in a deployment, so `Healthy` would miss all other allocations.
        let ready = found.running.saturating_sub(found.unhealthy);
        let hold = match status.job_create_index {
            Some(job) => self.hold(target, job).await?,
            None => None,
        };
        Ok(ObservedCount { count: found.desired, ready, hold: hold.map(String::from) })
    }

    async fn hold(&self, target: &TaskGroup, job: u64) -> Result<Option<&'static str>, Error> {
        let reply = self.api.send(self.request(Method::GET, target, "deployment")).await?;
        // A token that was made for an earlier release must go on working.
        if reply.status == StatusCode::FORBIDDEN {
            self.warned.call_once(|| {
                tracing::warn!(
                    job = %target.job,
                    "a Nomad token lacks read-job, so a scale may start a failed deployment again"
                );
            });
            return Ok(None);
        }
        let latest = reply.json::<Option<Deployment>>()?.filter(|it| it.job_create_index == job);
        match latest {
            Some(deployment) if deployment.is_active() => Ok(Some(ACTIVE)),
            Some(deployment) if deployment.has_failed() => {
                let history = self.api.send(self.request(Method::GET, target, "versions")).await?;
                Ok(deployment.was_of_a_release(&history.json()?).then_some(FAILED))
            }
            _ => Ok(None),
        }
    }
}

#[async_trait]
impl CountDriver for Nomad {
    async fn get(&self, call: &Call<'_>) -> Result<ObservedCount, Error> {
        self.observe(&self.target(call)?).await
    }

    async fn set(&self, call: &Call<'_>, count: u32) -> Result<(), Error> {
        let target = self.target(call)?;
        // A change starts a deployment, during which Nomad would refuse even the same count.
        let observed = self.observe(&target).await?;
        if observed.count == count {
            return Ok(());
        }
        // A deployment may have begun since the caller's listing.
        if let Some(hold) = observed.hold {
            return Err(Error::new(hold));
        }
        let request = self.request(Method::POST, &target, "scale").json(&json!({
            "Target": { "Group": target.group },
            "Count": count,
            "Message": format!("scaled by tidegate for group {}", call.group),
        }));
        self.api.send(request).await?.success().map(drop)
    }
}
