//! The style sheet, the script and the icon, which are part of the binary.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};

const FILES: [(&str, &str, &str); 3] = [
    ("style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("live.js", "text/javascript; charset=utf-8", include_str!("assets/live.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// An address that changes with the files, so that browsers can keep them.
pub fn address(file: &str) -> String {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let digest = Sha256::digest(FILES.map(|(_, _, text)| text).concat());
        hex::encode(digest).chars().take(12).collect()
    });
    format!("/assets/{file}?v={}", *VERSION)
}

pub async fn serve(Path(file): Path<String>) -> Response {
    let Some((_, kind, text)) = FILES.into_iter().find(|(name, ..)| *name == file) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=86400")], text).into_response()
}
