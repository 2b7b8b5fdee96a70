//! The `http` driver.

use std::{
    collections::BTreeMap,
    future::pending,
    process::Command,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::Redirect,
    routing::post,
};
use serde_json::{Value, json};

use super::{
    conformance,
    docs::examples,
    harness::{Group, count_driver, fails_with, load_balancer, member_driver},
    server::Server,
};
use crate::support::pki::Pki;

const SECRET: &str = "whsec_b25lIHNlY3JldCBvZiAyNCBvciBtb3JlIGJ5dGVz";
const NEXT_SECRET: &str = "whsec_YW5vdGhlciBvZiAyNCBvciBtb3JlIGJ5dGVz";

fn keys(url: &str) -> String {
    format!("kind = 'http'\nurl = '{url}'\nsecret = '{SECRET}'\n")
}

fn keys_for(server: &Server) -> String {
    keys(&format!("http://{}/fleet", server.address))
}

#[derive(Default)]
struct Service {
    /// The generation that made each member.
    members: BTreeMap<String, i64>,
    count: Value,
}

/// A provider that keeps its members in memory.
fn fleet() -> Router {
    type Services = Arc<Mutex<BTreeMap<String, Service>>>;
    let handle = async |State(services): State<Services>, Json(request): Json<Value>| {
        let mut services = services.lock().unwrap();
        let owner = format!("{}/{}", request["installation"], request["group_id"]);
        let Service { members, count } = services.entry(owner).or_default();
        let member = request["member"].as_str().unwrap_or_default();
        let generation = request["generation"].as_i64().unwrap();
        match request["action"].as_str().unwrap() {
            "create" => _ = members.entry(member.into()).or_insert(generation),
            "delete" => members.retain(|name, made| name != member || *made > generation),
            "set" => *count = request["count"].clone(),
            _ => {}
        }
        let count = count.as_u64().unwrap_or(2);
        let listed = |name| json!({ "name": name, "state": "ready", "address": name });
        let members: Vec<_> = members.keys().map(listed).collect();
        Json(json!({ "members": members, "count": count, "ready": count }))
    };
    Router::new().route("/fleet", post(handle)).with_state(Services::default())
}

#[tokio::test]
async fn conforms_in_members_mode() {
    let server = Server::start(fleet()).await;
    conformance::members(&*member_driver(&keys_for(&server)), &Group::new(json!({}))).await;
}

#[tokio::test]
async fn conforms_in_count_mode() {
    let server = Server::start(fleet()).await;
    let driver = count_driver(&(keys_for(&server) + "mode = 'count'"));
    conformance::count(&*driver, &Group::new(json!({})), 2, async |count| count).await;
}

/// Asks the verifier in the docs, which shares no code with the signer.
fn verifies(secret: &str, headers: &HeaderMap, body: &str) -> bool {
    let headers: BTreeMap<_, _> =
        headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let script = examples("protocol", "python").remove(0)
        + "import json, sys\n\
           print(verify(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3].encode()))";
    let arguments = ["-c", &script, secret, &json!(headers).to_string(), body];
    let output = Command::new("python3").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout == b"True\n"
}

#[tokio::test]
async fn each_request_is_signed_with_every_secret() {
    let (sender, mut requests) = tokio::sync::mpsc::unbounded_channel();
    let record =
        async move |headers: HeaderMap, body: String| sender.send((headers, body)).unwrap();
    let server = Server::start(Router::new().fallback(record)).await;
    let edge = load_balancer(&format!(
        "kind = 'http'\nurl = 'http://{}'\nsecret = ['{SECRET}', '{NEXT_SECRET}']",
        server.address
    ));
    let group = Group::new(json!({ "note": "größe" }));
    let call = group.call();

    edge.reload(&call, &[]).await.unwrap();
    let (headers, body) = requests.recv().await.unwrap();
    assert!(verifies(SECRET, &headers, &body));
    assert!(verifies(NEXT_SECRET, &headers, &body));
    assert!(!verifies(SECRET, &headers, &body.replace("reload", "delete")));

    edge.reload(&call, &[]).await.unwrap();
    assert_ne!(requests.recv().await.unwrap().0["webhook-id"], headers["webhook-id"]);
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_configured() {
    let (pki, group) = (Pki::new(), Group::new(json!({})));
    let server = Server::start_tls(fleet(), &pki).await;
    let keys = keys(&format!("https://{}/fleet", server.address));
    let list = async |more: &str| member_driver(&(keys.clone() + more)).list(&group.call()).await;

    assert_eq!(list(&pki.key("ca_file", "ca.pem")).await.unwrap(), []);
    fails_with(list("").await, "invalid peer certificate");
    fails_with(list(&Pki::new().key("ca_file", "ca.pem")).await, "invalid peer certificate");
}

#[tokio::test]
async fn a_failure_says_what_the_server_did() {
    let refusal = (StatusCode::FORBIDDEN, Json(json!({ "message": "no quota" })));
    let router = fleet()
        .route("/moved", post(async || Redirect::temporary("/fleet")))
        .route("/refuses", post(async || refusal))
        .route("/rambles", post(async || (StatusCode::BAD_GATEWAY, "down\n".repeat(9999))))
        .route("/floods", post(async || vec![b' '; 17 << 20]))
        .route("/mute", post(async || StatusCode::NO_CONTENT))
        .route("/hangs", post(pending::<()>));
    let (server, group) = (Server::start(router).await, Group::new(json!({})));
    for (path, timeout, expected) in [
        ("moved", 30, "HTTP 307 Temporary Redirect: redirects are not followed"),
        ("refuses", 30, "HTTP 403 Forbidden: no quota"),
        ("rambles", 30, "HTTP 502 Bad Gateway: down down"),
        ("floods", 30, "the reply is longer than 16 MiB"),
        ("mute", 30, "the reply is not valid"),
        ("hangs", 1, "timed out after 1s"),
    ] {
        let keys = keys(&format!("http://{}/{path}", server.address));
        let driver = member_driver(&format!("{keys}timeout = {timeout}"));
        fails_with(driver.list(&group.call()).await, expected);
    }
}

#[tokio::test]
async fn errors_hold_no_credentials() {
    let echo = async |uri: Uri, headers: HeaderMap| {
        let basic = headers["authorization"].to_str().unwrap();
        (StatusCode::UNAUTHORIZED, format!("{uri} {basic} pass@word {SECRET}"))
    };
    let (server, group) =
        (Server::start(Router::new().fallback(echo)).await, Group::new(json!({})));
    let list = async |address| {
        let url = format!("http://user:pass%40word@{address}/fleet?key=hunter2");
        member_driver(&keys(&url)).list(&group.call()).await.unwrap_err().to_string()
    };
    assert_eq!(
        list(server.address).await,
        "HTTP 401 Unauthorized: /fleet?[redacted] Basic [redacted] [redacted] whsec_[redacted]"
    );

    // A port that is ours, but on which nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = socket.local_addr().unwrap();
    let message = list(closed).await;
    assert!(message.starts_with(&format!("cannot call http://{closed}: Connection refused")));
}
