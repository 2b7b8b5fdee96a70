//! Many groups, and storms of alarms on them.
//!
//! One group is made through the API, and its rows are copied by SQL with whatever columns they
//! have. The copies are `g1`, `g2` and so on. Each has a policy `up`, which adds one member, and a
//! webhook whose secret is the group's name.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Server, Tally, load};

const ALARM: &str = r#"{"state":"alarm","value":91.5,"threshold":70}"#;
/// Shorter than the default retention, so that nothing is pruned.
const HISTORY_SPAN: &str = "interval '20 days'";

pub struct Fleet {
    /// One for each group.
    requests: Vec<String>,
}

impl Fleet {
    pub async fn seed(server: &Server, groups: u32) -> Result<Self> {
        Self::seed_with_history(server, groups, 0).await
    }

    /// One activity in five is a refusal. A database that has been seeded is left as it is.
    pub async fn seed_with_history(server: &Server, groups: u32, activities: u32) -> Result<Self> {
        if server.number("SELECT count(*) FROM groups").await? == 0 {
            make_template(server).await?;
            copy_groups(server, groups).await?;
            copy_history(server, groups, activities).await?;
            server.call(Method::DELETE, "/v1/groups/template", Value::Null).await?;
            server.execute("VACUUM ANALYZE").await?;
        }
        let found = server.number("SELECT count(*) FROM groups").await?;
        ensure!(found == i64::from(groups), "the kept data is incomplete; delete its folder");
        server.execute("CHECKPOINT").await?;
        let request = |n| {
            format!(
                "POST /v1/hooks/g{n} HTTP/1.1\r\nhost: bench\r\ncontent-type: application/json\r\n\
                 content-length: {}\r\n\r\n{ALARM}",
                ALARM.len()
            )
        };
        Ok(Self { requests: (1..=groups).map(request).collect() })
    }

    /// Alarms that must all be applied.
    pub async fn storm(&self, server: &Server, clients: usize, length: Duration) -> Result<Tally> {
        let size = "SELECT sum(desired_capacity) FROM groups";
        let before = server.number(size).await?;
        let (tally, answered) = self.verified(server, "applied", clients, length).await?;
        let grown = server.number(size).await? - before;
        ensure!(grown == answered, "{answered} alarms were applied, but groups grew by {grown}");
        Ok(tally)
    }

    /// Alarms that must all be refused.
    pub async fn storm_refused(
        &self,
        server: &Server,
        clients: usize,
        length: Duration,
    ) -> Result<Tally> {
        Ok(self.verified(server, "refused", clients, length).await?.0)
    }

    /// Warms up, measures, and checks that the history counts every answer, whose number it gives.
    async fn verified(
        &self,
        server: &Server,
        outcome: &str,
        clients: usize,
        length: Duration,
    ) -> Result<(Tally, i64)> {
        let start = server.column("SELECT now()").await?.pop().context("no time")?;
        let expected = format!(r#""outcome":"{outcome}""#);
        let drive =
            |length| load::drive(&server.address, &self.requests, &expected, clients, length);
        let warm_up = drive(length / 10).await?;
        let tally = drive(length).await?;

        let answered = i64::from(warm_up.count() + tally.count());
        let stored = format!(
            "SELECT coalesce(sum(count), 0) FROM activities
             WHERE at >= '{start}' AND outcome = '{outcome}'"
        );
        let stored = server.number(&stored).await?;
        ensure!(stored == answered, "{answered} alarms were {outcome}, but {stored} are stored");
        Ok((tally, answered))
    }
}

/// A group with one alarm applied and one refused, and then no cooldown.
async fn make_template(server: &Server) -> Result<()> {
    let (group, policy) = ("/v1/groups/template", "/v1/groups/template/policies/up");
    let limits = json!({"min_size": 0, "max_size": 1_000_000, "cooldown": "1h"});
    server.call(Method::PUT, group, limits).await?;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1});
    server.call(Method::PUT, policy, up).await?;
    let webhook = server.call(Method::POST, &format!("{policy}/webhooks"), json!({})).await?;
    let token = webhook.get("token").and_then(Value::as_str).context("no token")?;
    for _ in 0..2 {
        server.call(Method::POST, &format!("/v1/hooks/{token}"), ALARM.parse()?).await?;
    }
    server.call(Method::PATCH, group, json!({"cooldown": 0})).await.map(drop)
}

async fn copy_groups(server: &Server, count: u32) -> Result<()> {
    let numbers = format!("generate_series(1, {count}) n");
    copy(server, "groups", &numbers, &[("name", "'g' || n")]).await?;
    let groups = "groups g WHERE g.name <> 'template' ORDER BY g.id";
    copy(server, "policies", groups, &[("group_id", "g.id")]).await?;
    let policies = "groups g, policies p WHERE p.group_id = g.id AND g.name <> 'template'";
    let own =
        [("group_id", "g.id"), ("policy_id", "p.id"), ("secret_hash", "sha256(g.name::bytea)")];
    copy(server, "webhooks", policies, &own).await
}

async fn copy_history(server: &Server, groups: u32, count: u32) -> Result<()> {
    let first = server.number("SELECT id FROM groups WHERE name = 'g1'").await?;
    let source = format!(
        "generate_series(1, {count}) n
         WHERE (t.outcome = 'refused') = ((n / {groups} + n) % 5 = 0) ORDER BY n"
    );
    let at = format!("now() - {HISTORY_SPAN} * (1 - n::float / {count})");
    let (id, name) = (format!("{first} + n % {groups}"), format!("'g' || 1 + n % {groups}"));
    let own = [
        ("at", at.as_str()),
        ("last_at", &at),
        ("group_id", &id),
        ("group_name", &name),
        // Below those of any real activity, so that none folds into these.
        ("changes", "-n"),
    ];
    copy(server, "activities", &source, &own).await
}

/// Copies the table's rows `t` for each row of `source`, with some columns of their `own`.
async fn copy(server: &Server, table: &str, source: &str, own: &[(&str, &str)]) -> Result<()> {
    let columns = format!(
        "SELECT column_name FROM information_schema.columns
         WHERE table_schema = current_schema() AND table_name = '{table}'
           AND is_identity = 'NO' AND is_generated = 'NEVER'"
    );
    let columns = server.column(&columns).await?;
    let value = |column: &String| match own.iter().find(|(name, _)| name == column) {
        Some((_, value)) => (*value).to_owned(),
        None => format!("t.{column}"),
    };
    let values = columns.iter().map(value).collect::<Vec<_>>().join(", ");
    let columns = columns.join(", ");
    let sql = format!("INSERT INTO {table} ({columns}) SELECT {values} FROM {table} t, {source}");
    server.execute(&format!("SET work_mem = '256MB'; {sql}")).await
}
