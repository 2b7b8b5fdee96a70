//! Secret URLs that fire a policy.

use crate::domain::{
    Time,
    input::{fault::Faults, field::Field},
    value::{
        id::{GroupId, PolicyId, WebhookId},
        keyword::keywords,
    },
};

keywords! {
    /// How a webhook reads what is posted to it.
    #[derive(Default)]
    pub enum Format {
        /// Recognise the sender from the body.
        #[default]
        Auto = "auto",
        /// Do not read the body: every POST is an alarm.
        Any = "any",
        Native = "native",
        Alertmanager = "alertmanager",
        Grafana = "grafana",
        CloudWatch = "cloudwatch",
        Aodh = "aodh",
        Azure = "azure",
        Gcp = "gcp",
        Datadog = "datadog",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Webhook {
    pub id: WebhookId,
    pub group: GroupId,
    pub policy: PolicyId,
    pub spec: WebhookSpec,
    pub created_at: Time,
    pub last_received_at: Option<Time>,
    /// Why the last body was rejected, until one is accepted.
    pub last_error: Option<String>,
}

impl Webhook {
    pub const SECRET_PREFIX: &str = "tgh";
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WebhookSpec {
    pub format: Format,
    /// The id of the Grafana query that gives the metric's value.
    pub value_from: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WebhookDraft {
    pub format: Field<Format>,
    pub value_from: Field<String>,
    pub faults: Faults,
}

impl WebhookDraft {
    pub fn check(self) -> Result<WebhookSpec, Faults> {
        let mut faults = self.faults;
        let format = self.format.optional("format", &mut faults).unwrap_or_default();
        let value_from = self.value_from.optional("value_from", &mut faults);
        if let Some(query) = &value_from {
            if !(1..=128).contains(&query.len()) {
                faults
                    .add("value_from", "must be a Grafana query id such as \"B\", up to 128 bytes");
            }
            if !matches!(format, Format::Auto | Format::Grafana) {
                faults.add("value_from", "works only with the formats auto and grafana: remove it");
            }
        }
        faults.finish(Some(WebhookSpec { format, value_from }))
    }
}
