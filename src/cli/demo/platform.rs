//! What the shop runs on: a driver, a load balancer, and a stand-in for its database.
//!
//! The server calls the first two by the protocol in `docs/drivers/protocol.md`, as it would call
//! anybody's own.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::net::TcpListener;

use super::{ANY_LOCAL_PORT, GROUP, load::Load, processes::Processes};

pub struct Platform {
    pub processes: Processes,
    pub load: Load,
    is_database_up: AtomicBool,
    url: String,
    /// Signs the server's calls, since any user of this machine can reach the port.
    key: [u8; 32],
}

#[derive(Deserialize)]
struct Call {
    group: String,
    group_id: i64,
    launch: Value,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    List,
    Create { member: String },
    Delete { member: String },
    Reload { members: Vec<Target> },
}

#[derive(Deserialize)]
struct Target {
    address: Option<String>,
}

impl Platform {
    /// Serves until this process ends.
    pub async fn start() -> anyhow::Result<Arc<Self>> {
        let listener = TcpListener::bind(ANY_LOCAL_PORT).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let platform = Arc::new(Self {
            processes: Processes::new(format!("{url}/database"))?,
            load: Load::new()?,
            is_database_up: AtomicBool::new(true),
            url,
            key: rand::random(),
        });
        let router = Router::new().route("/calls", post(call)).route("/database", get(database));
        tokio::spawn(axum::serve(listener, router.with_state(Arc::clone(&platform))).into_future());
        Ok(platform)
    }

    /// The server's config file.
    pub fn config(&self) -> String {
        let (url, key) = (&self.url, BASE64_STANDARD.encode(self.key));
        format!(
            r#"
            [drivers.processes]
            kind = "http"
            url = "{url}/calls"
            secret = "whsec_{key}"
            probe = {{ path = "/healthz", interval = "1s", timeout = "10s", failures = 1 }}

            [load_balancers.front]
            kind = "http"
            url = "{url}/calls"
            secret = "whsec_{key}"
            "#
        )
    }

    pub fn set_database_up(&self, is_up: bool) {
        self.is_database_up.store(is_up, Relaxed);
    }
}

async fn database(State(platform): State<Arc<Platform>>) -> StatusCode {
    let is_up = platform.is_database_up.load(Relaxed);
    if is_up { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}

async fn call(
    State(platform): State<Arc<Platform>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, (StatusCode, String)> {
    verify(&platform.key, &headers, &body)
        .ok_or_else(|| (StatusCode::UNAUTHORIZED, "the signature is wrong".to_owned()))?;
    let Call { group, group_id, launch, action } = serde_json::from_slice(&body)
        .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    let Platform { processes, load, .. } = &*platform;
    match action {
        Action::List => return Ok(Json(json!({"members": processes.list(group_id).await}))),
        Action::Create { member } => {
            let release = launch.get("release").and_then(Value::as_str).unwrap_or_default();
            let started = processes.start(group_id, member, release).await;
            started.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")))?;
        }
        Action::Delete { member } => processes.stop(group_id, member).await,
        Action::Reload { members } if group == GROUP => {
            load.send_to(members.into_iter().filter_map(|it| it.address).collect());
        }
        // A visitor's own group gets no load.
        Action::Reload { .. } => {}
    }
    Ok(Json(Value::Null))
}

/// `None` unless `key` has signed the call, by the Standard Webhooks specification.
fn verify(key: &[u8], headers: &HeaderMap, body: &[u8]) -> Option<()> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let head = format!("{}.{}.", header("webhook-id")?, header("webhook-timestamp")?);
    let given = BASE64_STANDARD.decode(header("webhook-signature")?.strip_prefix("v1,")?).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(key).ok()?;
    mac.chain_update(head).chain_update(body).verify_slice(&given).ok()
}

#[cfg(test)]
mod tests {
    use axum::{
        body::Bytes,
        extract::State,
        http::{HeaderMap, StatusCode},
    };
    use base64::{Engine, prelude::BASE64_STANDARD};

    use super::{Platform, call, verify};

    #[tokio::test]
    async fn a_call_without_a_signature_is_refused() {
        #[expect(deprecated, reason = "it is the one that the program installs")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let platform = Platform::start().await.unwrap();
        let list = r#"{"action": "list", "group": "shop", "group_id": 1, "launch": {}}"#;
        let answer = call(State(platform), HeaderMap::new(), Bytes::from(list)).await;
        assert_eq!(answer.err().map(|(status, _)| status), Some(StatusCode::UNAUTHORIZED));
    }

    /// The values are the test vector that Standard Webhooks publishes.
    #[test]
    fn only_a_call_that_the_key_has_signed_is_taken() {
        let key = BASE64_STANDARD.decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let body = br#"{"test": 2432232314}"#;
        let mut headers = HeaderMap::new();
        for (name, value) in [
            ("webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek"),
            ("webhook-timestamp", "1614265330"),
            ("webhook-signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="),
        ] {
            assert_eq!(verify(&key, &headers, body), None);
            headers.insert(name, value.parse().unwrap());
        }
        assert_eq!(verify(&key, &headers, body), Some(()));
        assert_eq!(verify(&key, &headers, b"{}"), None);
        assert_eq!(verify(b"another key", &headers, body), None);
    }
}
