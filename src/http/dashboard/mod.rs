//! The dashboard: pages rendered on the server, which a small script keeps up to date.
//!
//! `maud` escapes all that is put into a page, and nothing here switches that off.

mod assets;
mod controls;
mod destination;
mod failure;
mod group;
mod layout;
mod list;
mod member_actions;
mod params;
mod receivers;
mod rollout;
mod sign_in;
mod visitor;
mod widgets;

use axum::{
    Router,
    http::{HeaderValue, header},
    middleware,
    response::Response,
    routing::{get, post},
};

use super::Context;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn routes() -> Router<Context> {
    Router::new()
        .route("/", get(list::show))
        .route("/groups/{group}", get(group::show))
        .route("/groups/{group}/scale", post(controls::scale))
        .route("/groups/{group}/limits", post(controls::limits))
        .route("/groups/{group}/pause", post(controls::pause))
        .route("/groups/{group}/hands-off", post(controls::hands_off))
        .route("/groups/{group}/members", post(member_actions::act))
        .route("/groups/{group}/rollout", post(rollout::command))
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/assets/{file}", get(assets::serve))
        .route_layer(middleware::map_response(harden))
}

async fn harden(mut response: Response) -> Response {
    let defaults = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
