//! The `docker` driver's pulls: a real engine, and a registry of one image on loopback.

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::IntoResponse,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use sha2::{Digest, Sha256};
use tidegate::domain::reconcile::driver::ObservedState;

use super::engine::{Image, root_file_system};
use crate::drivers::{
    harness::{Group, fails_with, member_driver, unique},
    server::Server,
};

const MANIFEST: &str = "application/vnd.docker.distribution.manifest.v2+json";

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// Serves `web:latest` to the user `me`, and `broken:latest`, whose blobs are missing.
fn registry() -> Router {
    let layer = root_file_system();
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let config = json!({
        "architecture": architecture,
        "os": "linux",
        "comment": unique("image"),
        "config": { "Cmd": ["/bin/sleep", "300"] },
        "rootfs": { "type": "layers", "diff_ids": [digest(&layer)] },
    });
    let config = config.to_string().into_bytes();
    let blob = |kind: &str, bytes: &[u8]| {
        let kind = format!("application/vnd.docker.{kind}");
        json!({ "mediaType": kind, "size": bytes.len(), "digest": digest(bytes) })
    };
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": blob("container.image.v1+json", &config),
        "layers": [blob("image.rootfs.diff.tar.gzip", &layer)],
    });
    let manifest = manifest.to_string().into_bytes();
    let mut files = vec![];
    for repository in ["web", "broken"] {
        for reference in ["latest".into(), digest(&manifest)] {
            files.push((format!("/v2/{repository}/manifests/{reference}"), manifest.clone()));
        }
    }
    files.extend([config, layer].map(|bytes| (format!("/v2/web/blobs/{}", digest(&bytes)), bytes)));

    Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
        let login = format!("Basic {}", BASE64_STANDARD.encode("me:hunter2"));
        if headers.get("authorization").is_none_or(|given| *given != login) {
            let challenge = [("www-authenticate", "Basic realm=\"test\"")];
            return (StatusCode::UNAUTHORIZED, challenge).into_response();
        }
        match files.iter().find(|(path, _)| path == uri.path()) {
            Some((_, bytes)) => ([("content-type", MANIFEST)], bytes.clone()).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    })
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn a_missing_image_is_pulled_with_its_own_registrys_login() {
    let server = Server::start(registry()).await;
    let host = server.address.to_string();
    let image = Image { name: format!("{host}/web") };
    let driver = |host: &str| {
        let login = "{ username = 'me', password = 'hunter2' }";
        member_driver(&format!("kind = 'docker'\nregistries.'{host}' = {login}"))
    };

    let broken = Group::new(json!({ "image": format!("{host}/broken") }));
    fails_with(driver(&host).create(&broken.call(), &broken.member(0)).await, "cannot pull");

    let group = Group::new(json!({ "image": image.name }));
    let without_login = driver("registry.test").create(&group.call(), &group.member(0)).await;
    fails_with(without_login, "no basic auth credentials");

    driver(&host).create(&group.call(), &group.member(0)).await.unwrap();
    assert_eq!(driver(&host).list(&group.call()).await.unwrap()[0].state, ObservedState::Ready);
}
