//! `/v1/apply`

use axum::{
    Json,
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use utoipa_axum::routes;

use crate::{
    app::compute,
    domain::auth::access::Permission,
    http::{
        Context, Routes, auth::Caller, body::Body, extract::refuse_unread_query, problem::Result,
    },
    wire,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(apply_manifest))
}

/// Apply a manifest, or plan it
///
/// It takes effect whole or not at all. Webhook URLs, cooldowns, pauses and running sizes are kept.
/// A dry run takes no lock, and a viewer may ask for one.
#[utoipa::path(post, path = "/v1/apply", tag = "manifests",
    request_body(content = wire::ApplyInput, example = json!({"dry_run": true,
        "manifest": {"groups": [{"name": "web", "min_size": 1, "max_size": 10}]}})),
    responses(
        (status = 200, description = "What changed, or would.", body = wire::Applied),
        (status = 409, description = "Something is another owner's, or cannot be pruned.",
            body = wire::Problem, content_type = "application/problem+json"),
    ),
)]
async fn apply_manifest(
    State(context): State<Context>,
    Caller(caller): Caller,
    request: Request,
) -> Result<Response> {
    // Refuse `?dry_run=true`, which the caller would mistake for a dry run.
    refuse_unread_query(&request)?;
    // Check the permission before reading a body that may be large.
    caller.may(Permission::Read)?;
    let body = Body::read_manifest(request, &context).await?;
    let applied = Box::pin(context.app.apply(&caller, compute(true, || body.draft())?)).await?;
    Ok(compute(true, || Json(wire::Applied::from(applied)).into_response()))
}
