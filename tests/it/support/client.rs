//! The REST API, as a user's script would call it.

use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::eventually;

#[derive(Clone)]
pub struct Api {
    pub url: String,
    token: String,
    client: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// A JSON string, if the body was not JSON.
    pub body: Value,
}

/// A webhook, which any replica serves.
#[derive(Clone)]
pub struct Hook {
    pub id: i64,
    pub token: String,
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        let _ = super::pki::provider().install_default();
        let client =
            Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_mins(1));
        Self { url: url.to_owned(), token: token.to_owned(), client: client.build().unwrap() }
    }

    /// The same server, with a new token made from `definition`.
    pub async fn as_token(&self, definition: Value) -> Self {
        let made = self.post("/v1/tokens", definition).await.ok();
        Self { token: made["token"].as_str().unwrap().to_owned(), ..self.clone() }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// A request with no credentials.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    /// Every item of a list, over all its pages.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut after) = (Vec::new(), String::new());
        loop {
            let request = self.request(Method::GET, path).query(&[("after", &after)]);
            let page = Reply::to(request).await.ok();
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            let Some(next) = page["next"].as_str() else { return items };
            next.clone_into(&mut after);
        }
    }

    /// Creates or replaces a group.
    pub async fn group(&self, name: &str, definition: Value) -> Value {
        self.put(&format!("/v1/groups/{name}"), definition).await.ok()
    }

    /// Creates or replaces a policy, and makes a webhook for it.
    pub async fn policy(&self, group: &str, name: &str, definition: Value) -> Hook {
        let path = format!("/v1/groups/{group}/policies/{name}");
        self.put(&path, definition).await.ok();
        let made = self.post(&format!("{path}/webhooks"), json!({})).await.ok();
        Hook { id: made["id"].as_i64().unwrap(), token: made["token"].as_str().unwrap().to_owned() }
    }

    pub fn to_hook(&self, hook: &Hook) -> RequestBuilder {
        self.anonymous(Method::POST, &format!("/v1/hooks/{}", hook.token))
    }

    /// Posts an alarm, and gives the decision.
    pub async fn alarm(&self, hook: &Hook, body: Value) -> Value {
        Reply::to(self.to_hook(hook).json(&body)).await.ok()
    }

    pub async fn size(&self, group: &str) -> u64 {
        self.get(&format!("/v1/groups/{group}")).await.ok()["desired_capacity"].as_u64().unwrap()
    }

    /// A group's history, oldest first.
    pub async fn history(&self, group: &str) -> Vec<Value> {
        let mut items = self.all(&format!("/v1/groups/{group}/activities?limit=1000")).await;
        items.reverse();
        items
    }

    /// Waits until what `path` gives passes `check`, and returns it.
    pub async fn wait_for(&self, path: &str, check: impl Fn(&Value) -> bool) -> Value {
        eventually(async || {
            let body = self.get(path).await.body;
            if check(&body) { Ok(body) } else { Err(body) }
        })
        .await
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Self { status, headers, body: serde_json::from_str(&text).unwrap_or(text.into()) })
    }

    /// The body of a 2xx.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.body);
        self.body
    }

    /// The body of an error with this status.
    #[track_caller]
    pub fn problem(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        self.body
    }

    /// The fields that a 422 names.
    #[track_caller]
    pub fn faulty_fields(self) -> Vec<String> {
        let problem = self.problem(422);
        let errors = problem["errors"].as_array().unwrap().iter();
        errors.map(|error| error["field"].as_str().unwrap().to_owned()).collect()
    }
}
