//! Secret URLs that fire a policy.

use super::keyword::keywords;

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
