//! The group `web`, made through the AWS API, with members that a provider in the test runs.

use std::ops::Deref;

use serde_json::{Value, json};

use super::client::{Aws, column, merged};
use crate::{
    reconciler::{provider::Provider, reaches},
    support::eventually_eq,
};

pub struct Fleet {
    aws: Aws,
    pub provider: Provider,
}

impl Fleet {
    pub async fn start() -> Self {
        let provider = Provider::start().await;
        Self { aws: Aws::start_with(|launch| launch.config(&provider.config(""))).await, provider }
    }

    /// With `web` at its size.
    pub async fn of(size: u32, params: Value) -> Self {
        let fleet = Self::start().await;
        fleet.create(size, params).await;
        reaches(&fleet, "web", size).await;
        fleet
    }

    pub async fn create(&self, size: u32, params: Value) {
        let own = json!({"DesiredCapacity": size, "Tags": [tag("tidegate:driver", "fleet")]});
        self.create_web(merged(own, params)).await;
        self.patch("/v1/groups/web", json!({"repair": {"after": 0}})).await.ok();
    }

    pub async fn tag(&self, key: &str, value: &str) {
        self.scaling("CreateOrUpdateTags", json!({"Tags": [tag(key, value)]})).await.ok();
    }

    /// Adds settings to the group as release 0.1 stored them, which only kept them.
    pub async fn keep_as_first_release(&self, settings: Value) {
        let document = json!({
            "name": "web", "target": null, "warmup": null, "settings": settings, "suspended": [],
            "propagated": [], "termination_policies": [],
        });
        let sql = format!("UPDATE annexes SET document = '{document}' WHERE group_id IS NOT NULL");
        self.db.execute(sql).await;
    }

    pub async fn native(&self) -> Value {
        self.get("/v1/groups/web").await.ok()
    }

    /// Waits until each instance, in order, has one of these as its `member`.
    pub async fn shows(&self, member: &str, values: &[&str]) {
        let shown = async || column(&self.described("web").await["Instances"], member).join(" ");
        eventually_eq(values.join(" "), shown).await;
    }

    /// What the members that exist have for a key of their launch, in order.
    pub fn running(&self, key: &str) -> Vec<String> {
        let members = self.provider.site("web").members.into_values();
        let mut all: Vec<_> =
            members.map(|it| it.launch[key].as_str().unwrap_or("-").to_owned()).collect();
        all.sort();
        all
    }
}

impl Deref for Fleet {
    type Target = Aws;

    fn deref(&self) -> &Aws {
        &self.aws
    }
}

pub fn tag(key: &str, value: &str) -> Value {
    json!({"ResourceId": "web", "Key": key, "Value": value})
}
