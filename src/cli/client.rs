//! The REST API, as commands call it.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use reqwest::{Method, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{config, domain::secret::Secret, wire};

/// Which server to call. The token has no flag, since other users can read a command line.
#[derive(Debug, Clone, clap::Args)]
pub struct Connection {
    /// The server's address. The token comes from `TIDEGATE_TOKEN`
    #[arg(long, global = true, env = "TIDEGATE_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: Secret,
}

/// The server's own account of why it did nothing.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.detail)]
pub struct Rejected(pub wire::Problem);

impl Connection {
    pub fn connect(&self) -> anyhow::Result<Client> {
        let http = reqwest::Client::builder().redirect(redirect::Policy::none());
        let http = if self.is_local() { http.no_proxy() } else { http };
        // A host without certificates can still speak plain HTTP.
        let http = if self.url.scheme() == "https" { http } else { http.tls_certs_only([]) };
        let http = http.connect_timeout(Duration::from_secs(5)).timeout(Duration::from_mins(1));
        Ok(Client { http: http.build()?, base: self.url.clone(), token: self.token()? })
    }

    /// The local admin token is only ever sent to this machine.
    fn token(&self) -> anyhow::Result<Secret> {
        let given = std::env::var("TIDEGATE_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let kept = || {
            let folder = std::env::var_os("TIDEGATE_DATA_DIR").map(PathBuf::from);
            let file = config::data_dir(folder).ok()?.join(config::TOKEN_FILE);
            fs::read_to_string(file).ok().map(|token| Secret::new(token.trim()))
        };
        let local = || self.is_local().then(|| config::admin_token().or_else(kept)).flatten();
        let token = given.map(|token| Secret::new(token.trim())).or_else(local);
        token.ok_or_else(|| {
            anyhow!("there is no token to call {} with; set TIDEGATE_TOKEN", self.url)
        })
    }

    fn is_local(&self) -> bool {
        match self.url.host() {
            Some(url::Host::Ipv4(ip)) => ip.is_loopback(),
            Some(url::Host::Ipv6(ip)) => ip.is_loopback(),
            host => host == Some(url::Host::Domain("localhost")),
        }
    }
}

impl Client {
    /// A request to `/v1/` and these segments, each of which stays one segment.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("v1").extend(path);
        }
        self.http.request(method, url).bearer_auth(self.token.expose())
    }

    /// Gives the answer's JSON, which is `null` if it has none. An error may be a [`Rejected`].
    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        let base = self.base.origin().ascii_serialization();
        let unreachable =
            || format!("cannot reach {base}; start `tidegate serve`, or set TIDEGATE_URL");
        let response =
            request.send().await.map_err(reqwest::Error::without_url).with_context(unreachable)?;
        let (status, body) = (response.status(), response.bytes().await.with_context(unreachable)?);
        let strange =
            || format!("{base} answered {status}, and not as tidegate does; check TIDEGATE_URL");
        if status.is_success() {
            return serde_json::from_slice(if body.is_empty() { b"null" } else { &body })
                .with_context(strange);
        }
        let rejected = anyhow!(Rejected(serde_json::from_slice(&body).with_context(strange)?));
        Err(if status == StatusCode::UNAUTHORIZED {
            rejected.context("check TIDEGATE_TOKEN")
        } else {
            rejected
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> anyhow::Result<T> {
        self.send(self.request(Method::GET, path)).await
    }

    /// Every item of a list, over all its pages.
    pub async fn all(&self, path: &[&str]) -> anyhow::Result<Vec<Value>> {
        let (mut items, mut after) = (Vec::new(), None);
        loop {
            let request = self
                .request(Method::GET, path)
                .query(&[("limit", Some("1000")), ("after", after.as_deref())]);
            let page: wire::List<Value> = self.send(request).await?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() {
                return Ok(items);
            }
        }
    }
}
