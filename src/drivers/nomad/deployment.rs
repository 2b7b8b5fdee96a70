//! Whether a change of count would disturb a deployment of a job.
//!
//! Nomad makes a new version of the job for each change of count, and deploys that. After a release
//! has failed, a scale would therefore start rolling the same release out again.

use serde::Deserialize;
use serde_json::{Map, Value};

/// What Nomad notes about a version, as opposed to what its author wrote.
const BOOKKEEPING: [&str; 7] = [
    "CreateIndex",
    "JobModifyIndex",
    "ModifyIndex",
    "NomadTokenID",
    "Status",
    "SubmitTime",
    "VersionTag",
];

pub const ACTIVE: &str = "Nomad is deploying the job; wait for that to end, or promote or fail it";
pub const FAILED: &str = "Nomad's deployment of the job has failed, and a scale would start it \
                          again; revert the job, or run a new version";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Deployment {
    status: String,
    job_version: u64,
    /// Distinguishes the job from a purged one of the same name.
    pub job_create_index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct History {
    /// The newest few and the last stable one, newest first.
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Version {
    #[serde(rename = "Version")]
    number: u64,
    /// Set by a deployment that succeeds, and handed on by a change of count.
    stable: bool,
    task_groups: Vec<Map<String, Value>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Deployment {
    pub fn is_active(&self) -> bool {
        !matches!(self.status.as_str(), "successful" | "failed" | "cancelled")
    }

    pub fn has_failed(&self) -> bool {
        self.status == "failed"
    }

    /// Whether this deployment was of the present version, and that version changes more than
    /// counts. A failed change of count must not block further scaling.
    pub fn was_of_a_release(&self, History { versions }: &History) -> bool {
        let present = versions.first().filter(|it| it.number == self.job_version);
        let good = versions.iter().find(|it| it.stable).or(versions.last());
        present.zip(good).is_some_and(|(present, good)| present.release() != good.release())
    }
}

impl Version {
    /// The job as its author wrote it, without counts and their limits.
    fn release(&self) -> Vec<Map<String, Value>> {
        let without = |object: &Map<String, Value>, keys: &[&str]| {
            let mut object = object.clone();
            object.retain(|key, _| !keys.contains(&key.as_str()));
            object
        };
        let groups = self.task_groups.iter().map(|group| without(group, &["Count", "Scaling"]));
        groups.chain([without(&self.rest, &BOOKKEEPING)]).collect()
    }
}
