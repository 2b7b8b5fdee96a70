//! The table `webhooks`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sqlx::{FromRow, Row, postgres::PgRow};

use crate::{
    domain::{
        alerting::webhook::{Webhook, WebhookSpec},
        auth::secret::SecretHash,
        value::{
            id::{PolicyId, WebhookId},
            page::Page,
        },
    },
    store::{
        Result, Session,
        db::{rows, writes::Writes},
    },
};

/// A webhook that was found by its secret.
#[derive(Debug, Clone)]
pub struct WebhookRow {
    pub webhook: Webhook,
    /// `last_received_at` is out of date. It is kept to the minute, so that a storm does not
    /// rewrite the row for every alarm.
    pub is_stale: bool,
}

/// A note that a webhook received a body.
#[derive(Debug)]
pub struct WebhookDelivery {
    pub webhook: WebhookId,
    /// Why the body was rejected.
    pub error: Option<String>,
}

pub async fn by_secret(
    db: &mut Session,
    hashes: &[SecretHash],
) -> Result<Vec<(SecretHash, WebhookRow)>> {
    let query = sqlx::query(
        "SELECT found.*, coalesce(last_received_at < now() - interval '1 minute', true) AS is_stale
         FROM unnest((SELECT $1::bytea[])) AS wanted (hash),
         LATERAL (SELECT * FROM webhooks WHERE secret_hash = wanted.hash LIMIT 1) AS found",
    );
    let query = query.bind(hashes).try_map(|row: PgRow| {
        let found =
            WebhookRow { webhook: Webhook::from_row(&row)?, is_stale: row.try_get("is_stale")? };
        Ok((row.try_get("secret_hash")?, found))
    });
    Ok(query.fetch_all(db.connection()?).await?)
}

/// Notes that webhooks received a body, each with why it was rejected if it was. A note is not
/// worth waiting for, so a locked row is passed over.
pub(in crate::store) fn touch(writes: &mut Writes, touches: &[&WebhookDelivery]) {
    if touches.is_empty() {
        return;
    }
    // Of several for one webhook, the last counts.
    let touches: BTreeMap<_, _> =
        touches.iter().map(|it| (it.webhook, it.error.as_deref())).collect();
    writes
        .begin(
            "touches",
            "UPDATE webhooks SET last_received_at = clock_timestamp(), last_error = free.error
             FROM (SELECT new.* FROM (SELECT",
        )
        .bind(touches.keys().collect::<Vec<_>>())
        .bind(touches.values().collect::<Vec<_>>())
        .end(
            ") AS new (id, error) JOIN webhooks AS old USING (id)
                   FOR NO KEY UPDATE OF old SKIP LOCKED) AS free
             WHERE webhooks.id = free.id",
        );
}

pub(in crate::store) fn row(webhook: &Webhook, secret: &SecretHash) -> Value {
    json!({
        "id": webhook.id,
        "secret_hash": rows::bytes(&secret.0),
        "group_id": webhook.group,
        "policy_id": webhook.policy,
        "format": webhook.spec.format,
        "value_from": webhook.spec.value_from,
        "created_at": webhook.created_at,
    })
}

pub async fn list(
    db: &mut Session,
    policy: PolicyId,
    page: &Page<WebhookId>,
) -> Result<Vec<Webhook>> {
    let query = sqlx::query_as(
        "SELECT * FROM webhooks WHERE policy_id = $1 AND id > coalesce($2, 0) ORDER BY id LIMIT $3",
    );
    Ok(query.bind(policy).bind(page.after).bind(page.fetch()).fetch_all(db.connection()?).await?)
}

pub(in crate::store) async fn of_policies(
    db: &mut Session,
    policies: &[PolicyId],
) -> Result<Vec<Webhook>> {
    let query = sqlx::query_as("SELECT * FROM webhooks WHERE policy_id = ANY($1)");
    Ok(query.bind(policies).fetch_all(db.connection()?).await?)
}

pub async fn find(db: &mut Session, policy: PolicyId, id: WebhookId) -> Result<Option<Webhook>> {
    let query = sqlx::query_as("SELECT * FROM webhooks WHERE policy_id = $1 AND id = $2");
    Ok(query.bind(policy).bind(id).fetch_optional(db.connection()?).await?)
}

impl FromRow<'_, PgRow> for Webhook {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            group: row.try_get("group_id")?,
            policy: row.try_get("policy_id")?,
            spec: WebhookSpec {
                format: row.try_get("format")?,
                value_from: row.try_get("value_from")?,
            },
            created_at: row.try_get("created_at")?,
            last_received_at: row.try_get("last_received_at")?,
            last_error: row.try_get("last_error")?,
        })
    }
}
