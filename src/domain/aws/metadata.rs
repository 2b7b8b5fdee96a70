//! Documents that the AWS API keeps beside a resource. Scaling never reads them.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::domain::{
    Time,
    scaling::loaded_group::StoredGroup,
    value::id::{AlarmId, GroupId, PolicyId},
};

/// The resource that a metadata document belongs to, and is deleted with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MetadataKey {
    Group(GroupId),
    Policy(PolicyId),
    Schedule(i64),
    Alarm(AlarmId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AwsMetadata {
    pub document: Value,
    pub created_at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AwsMetadataMap(pub BTreeMap<MetadataKey, AwsMetadata>);

impl MetadataKey {
    /// The keys of a group, its policies and its schedules.
    pub fn all_of(stored: &StoredGroup) -> impl Iterator<Item = Self> {
        let policies = stored.policies.keys().map(|id| Self::Policy(*id));
        let schedules = stored.schedules.iter().map(|it| Self::Schedule(it.version.id));
        policies.chain(schedules).chain([Self::Group(stored.group.id)])
    }
}

impl AwsMetadata {
    /// A document that cannot be parsed reads as empty, so that its resource can still be read.
    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.document).unwrap_or_default()
    }
}

impl AwsMetadataMap {
    pub fn read<T: DeserializeOwned + Default>(&self, key: MetadataKey) -> T {
        self.0.get(&key).map(AwsMetadata::read).unwrap_or_default()
    }

    pub fn created_at(&self, key: MetadataKey) -> Option<Time> {
        self.0.get(&key).map(|metadata| metadata.created_at)
    }
}
