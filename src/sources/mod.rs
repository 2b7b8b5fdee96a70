//! Outbound calls that read a metric, from anything that speaks Prometheus's query API.

mod config;
mod reply;

use std::collections::BTreeMap;

use reqwest::Method;

pub use self::config::SourceConfig;
use crate::{
    domain::{name::Name, number::Number, seconds::Seconds, secret::Secret},
    outbound::{Api, Error},
};

pub struct Source {
    api: Api,
    basic: Option<(String, Secret)>,
    tenant: Option<Name>,
    timeout: Seconds,
}

/// Reads certificates but calls nothing, so a source that is down cannot stop a start.
pub fn build(configs: BTreeMap<Name, SourceConfig>) -> Result<BTreeMap<Name, Source>, Error> {
    let build = |(name, config): (Name, SourceConfig)| {
        let SourceConfig { connection, basic, tenant, timeout } = config;
        let secrets = basic.iter().map(|(_, password)| password.clone()).collect();
        let api =
            Api::new(connection, secrets).map_err(|it| it.context(format!("sources.{name}")))?;
        Ok((name, Source { api, basic, tenant, timeout }))
    };
    configs.into_iter().map(build).collect()
}

impl Source {
    /// The query's value now. An empty result, NaN and the infinities are no data.
    pub async fn sample(&self, query: &str) -> Result<Option<Number>, Error> {
        let request = self.api.request(Method::GET, &["api", "v1", "query"]);
        let mut request = request.query(&[("query", query)]);
        if let Some((username, password)) = &self.basic {
            request = request.basic_auth(username, Some(password.expose()));
        }
        if let Some(tenant) = &self.tenant {
            request = request.header("X-Scope-OrgID", tenant.as_str());
        }
        let late = |_| Error::new(format!("no answer came within {}", self.timeout));
        let sent = tokio::time::timeout(self.timeout.into(), self.api.send(request));
        reply::read(&sent.await.map_err(late)??)
    }
}
