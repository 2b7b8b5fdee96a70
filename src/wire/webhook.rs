//! Webhooks.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shape,
    shape::{Visitor, schemas},
};
use crate::domain::{
    alerting::webhook::{self, Format, WebhookDraft},
    input::fault::Faults,
};

schemas!(WebhookDraft: WebhookInput);

impl Shape for WebhookDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional(
            "format",
            &mut self.format,
            "By default the sender is recognised from the body. With `any`, every POST is an alarm.",
        );
        v.optional("value_from", &mut self.value_from, "The Grafana query that gives the value.");
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

/// No `Debug`, since it may hold the secret.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Webhook {
    pub id: i64,
    /// Where to post alarms. It holds the secret, and is only in the answer that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The secret, only in the answer that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub format: Format,
    pub value_from: Option<String>,
    pub created_at: DateTime<Utc>,
    /// Up to a minute behind. The history has the exact times.
    pub last_received_at: Option<DateTime<Utc>>,
    /// Why the last body was rejected, until one is accepted.
    pub last_error: Option<String>,
}

impl From<webhook::Webhook> for Webhook {
    fn from(webhook: webhook::Webhook) -> Self {
        Self {
            id: webhook.id.0,
            url: None,
            token: None,
            format: webhook.spec.format,
            value_from: webhook.spec.value_from,
            created_at: webhook.created_at,
            last_received_at: webhook.last_received_at,
            last_error: webhook.last_error,
        }
    }
}
