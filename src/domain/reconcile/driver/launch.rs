//! A group's `launch`, and what each built-in driver makes of it.
//!
//! Whatever ends up in a URL's path is a [`Name`], which cannot escape its path segment.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::domain::{
    input::{
        fault::{Faults, excerpt},
        reader::{Argv, Fields, FromValue, text},
    },
    value::{keyword::keywords, name::Name},
};

/// What a group tells its driver: what to start, or which service to scale.
pub type Launch = Map<String, Value>;

/// The launch of a `docker` group. No field of it can give a container access to its host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Container {
    pub image: Image,
    pub command: Option<Argv>,
    pub env: BTreeMap<String, String>,
}

impl Container {
    pub fn read(launch: &Launch) -> Result<Self, Faults> {
        Fields::read(launch, |fields| {
            let image = fields.required("image");
            let command = fields.optional("command");
            let env: BTreeMap<String, String> = fields.optional("env").unwrap_or_default();
            for name in env.keys().filter(|name| name.is_empty() || name.contains(['=', '\0'])) {
                let name = excerpt(name, 64);
                fields.fault("env", format!("\"{name}\" must be a variable's name, without '='"));
            }
            Some(Self { image: image?, command, env })
        })
    }
}

/// A reference to a container image.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image(String);

impl Image {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The host that the image is pulled from, by Docker's rule for telling it from a user.
    pub fn registry(&self) -> &str {
        let is_host = |part: &&str| {
            *part == "localhost" || part.contains(|c: char| ".:".contains(c) || c.is_uppercase())
        };
        self.0.split_once('/').map(|(first, _)| first).filter(is_host).unwrap_or("docker.io")
    }

    /// Whether it names a tag or a digest, and not a whole repository.
    pub fn has_version(&self) -> bool {
        self.0.rsplit('/').next().is_some_and(|last| last.contains(':'))
    }
}

impl FromValue for Image {
    fn from_value(value: &Value) -> Result<Self, Faults> {
        let text = text(value)?;
        let starts_well = |part: &str| part.starts_with(|c: char| c.is_ascii_alphanumeric());
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte);
        if text.len() <= 512 && text.bytes().all(allowed) && text.split('/').all(starts_well) {
            return Ok(Self(text.into()));
        }
        Err("must name an image, such as \"nginx:1.27\" or \"registry.example.com/web:3\"".into())
    }
}

/// The launch of a `swarm` group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SwarmService {
    pub name: Name,
}

impl SwarmService {
    pub fn read(launch: &Launch) -> Result<Self, Faults> {
        Fields::read(launch, |fields| Some(Self { name: fields.required("service")? }))
    }
}

keywords! {
    /// The Kubernetes resources that can be scaled.
    pub enum WorkloadKind {
        Deployment = "Deployment",
        StatefulSet = "StatefulSet",
        ReplicaSet = "ReplicaSet",
    }
}

/// The launch of a `kubernetes` group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workload {
    pub kind: WorkloadKind,
    pub name: Name,
    pub namespace: Name,
}

impl Workload {
    pub fn read(launch: &Launch, default_namespace: &Name) -> Result<Self, Faults> {
        Fields::read(launch, |fields| {
            let (kind, name) = (fields.required("kind"), fields.required("name"));
            let namespace = fields.optional("namespace").unwrap_or(default_namespace.clone());
            Some(Self { kind: kind?, name: name?, namespace })
        })
    }
}

/// The launch of a `nomad` group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskGroup {
    pub job: Name,
    pub group: Name,
    pub namespace: Name,
}

impl TaskGroup {
    pub fn read(launch: &Launch, default_namespace: &Name) -> Result<Self, Faults> {
        Fields::read(launch, |fields| {
            let (job, group) = (fields.required("job"), fields.required("group"));
            let namespace = fields.optional("namespace").unwrap_or(default_namespace.clone());
            Some(Self { job: job?, group: group?, namespace })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{FromValue, Image};

    #[test]
    fn an_image_knows_its_registry_and_whether_it_has_a_version() {
        for (text, registry, has_version) in [
            ("nginx", "docker.io", false),
            ("nginx:1.27", "docker.io", true),
            ("team/web", "docker.io", false),
            ("Builder/web", "Builder", false),
            ("localhost/web", "localhost", false),
            ("registry.example.com:5000/web", "registry.example.com:5000", false),
            ("registry.example.com/team/web@sha256:00ff", "registry.example.com", true),
        ] {
            let image = Image::from_value(&text.into()).unwrap();
            assert_eq!((image.registry(), image.has_version()), (registry, has_version), "{text}");
        }
    }
}
