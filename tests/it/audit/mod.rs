//! The audit trail. `guards::roles` checks that every route which changes something is in it.

mod aws;
mod reading;
mod rows;

use serde_json::Value;

use crate::support::Api;

/// The rows that have come since the last call, oldest first.
pub struct Trail<'a> {
    api: &'a Api,
    seen: i64,
}

impl<'a> Trail<'a> {
    pub async fn from_now(api: &'a Api) -> Self {
        let newest = api.get("/v1/audit?limit=1").await.ok();
        Self { api, seen: newest["items"][0]["id"].as_i64().unwrap_or(0) }
    }

    pub async fn news(&mut self) -> Vec<Value> {
        let Value::Array(mut rows) = self.api.get("/v1/audit").await.ok()["items"].take() else {
            panic!("not a list");
        };
        rows.retain(|row| row["id"].as_i64() > Some(self.seen));
        self.seen = rows.first().map_or(self.seen, |row| row["id"].as_i64().unwrap());
        rows.reverse();
        rows
    }

    /// Each as `edited group web`.
    pub async fn headlines(&mut self) -> Vec<String> {
        let words = |row: &Value| {
            ["action", "kind", "name"].map(|it| row[it].as_str().unwrap().to_owned()).join(" ")
        };
        self.news().await.iter().map(words).collect()
    }
}
