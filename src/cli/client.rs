//! The REST API, as commands call it.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use reqwest::{Method, RequestBuilder, StatusCode, header, redirect};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{
    config,
    domain::{auth::secret::Secret, value::page::MAX_LIMIT},
    wire,
};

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

/// The server's explanation of why it rejected a request.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.detail)]
pub struct Rejected(pub wire::Problem);

/// A successful answer.
pub struct Answer<T> {
    pub status: StatusCode,
    pub etag: Option<header::HeaderValue>,
    pub body: T,
}

impl Rejected {
    /// Whether asking again would get the same answer.
    pub fn is_final(&self) -> bool {
        self.0.status < 500
    }

    /// What to do next at a command line, where the server's own words do not say.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self.0.status {
            403 => "set TIDEGATE_TOKEN to a token that may; `tidegate token create` makes one",
            404 => {
                "`tidegate group list` shows the groups, and other resources have a `list` too; \
                 `tidegate history` also tells of groups that have been deleted"
            }
            409 if self.0.detail.contains("?members=") => "add --members delete or --members keep",
            412 => "someone changed it just now; run the command again",
            503 => "try again in a moment",
            _ => return None,
        })
    }
}

impl Connection {
    pub fn connect(&self) -> anyhow::Result<Client> {
        let is_http = matches!(self.url.scheme(), "http" | "https");
        anyhow::ensure!(is_http, "TIDEGATE_URL or --url must start with http:// or https://");
        let http = reqwest::Client::builder();
        let http = if self.is_local() { http.no_proxy() } else { http };
        Client::new(http, self.url.clone(), self.token()?)
    }

    /// The local admin token is only ever sent to this machine.
    fn token(&self) -> anyhow::Result<Secret> {
        let given = std::env::var("TIDEGATE_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let kept = || {
            let folder = std::env::var_os("TIDEGATE_DATA_DIR").map(PathBuf::from);
            let file = config::data_dir(folder).ok()?.join(config::TOKEN_FILE);
            fs::read_to_string(file).ok().map(|token| Secret::new(token.trim()))
        };
        let token = match given {
            Some(token) => Some(Secret::new(token.trim())),
            None if self.is_local() => config::admin_token()?.or_else(kept),
            None => None,
        };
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
    /// For a server on this machine, whatever the environment says.
    pub fn direct(base: Url, token: Secret) -> anyhow::Result<Self> {
        Self::new(reqwest::Client::builder().no_proxy(), base, token)
    }

    fn new(http: reqwest::ClientBuilder, base: Url, token: Secret) -> anyhow::Result<Self> {
        let http = http.redirect(redirect::Policy::none());
        // A host without certificates can still speak plain HTTP.
        let http = if base.scheme() == "https" { http } else { http.tls_certs_only([]) };
        let http = http.connect_timeout(Duration::from_secs(5)).timeout(Duration::from_mins(1));
        Ok(Self { http: http.build()?, base, token })
    }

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
        Ok(self.exchange(request).await?.body)
    }

    /// Like [`Self::send`], for callers that need more than the body.
    pub async fn exchange<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> anyhow::Result<Answer<T>> {
        let base = self.base.origin().ascii_serialization();
        let lost = |error: reqwest::Error| {
            let advice = if error.is_connect() || error.is_builder() {
                format!("cannot reach {base}; start `tidegate serve`, or set TIDEGATE_URL")
            } else {
                format!("{base} gave no answer; if this was a change, see whether it was made")
            };
            anyhow!(error.without_url()).context(advice)
        };
        let response = request.send().await.map_err(lost)?;
        let (status, etag) = (response.status(), response.headers().get(header::ETAG).cloned());
        let body = response.bytes().await.map_err(lost)?;
        let strange =
            || format!("{base} answered {status}, and not as tidegate does; check TIDEGATE_URL");
        if status.is_success() {
            let body = serde_json::from_slice(if body.is_empty() { b"null" } else { &body });
            return Ok(Answer { status, etag, body: body.with_context(strange)? });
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
        self.items(path).await
    }

    /// Like [`Self::all`], for callers that know the items' type.
    pub async fn items<T: DeserializeOwned>(&self, path: &[&str]) -> anyhow::Result<Vec<T>> {
        self.items_until(path, [("limit", MAX_LIMIT)], |_| false).await
    }

    /// Reads a list page by page, until it ends or the items so far are `enough`.
    pub async fn items_until<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: impl Serialize,
        enough: impl Fn(&[T]) -> bool,
    ) -> anyhow::Result<Vec<T>> {
        let (mut items, mut after) = (Vec::new(), None);
        loop {
            let request = self.request(Method::GET, path).query(&query).query(&[("after", after)]);
            let page: wire::List<T> = self.send(request).await?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() || enough(&items) {
                return Ok(items);
            }
        }
    }
}
