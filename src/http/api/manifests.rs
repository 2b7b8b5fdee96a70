//! `/v1/apply`

use axum::{
    Json,
    extract::{Request, State},
};
use utoipa_axum::routes;

use crate::{
    domain::access::Permission,
    http::{
        Context, Routes,
        auth::Caller,
        body::{ALARM_LIMIT, Body},
        extract::refuse_unread_query,
        problem::Result,
    },
    wire,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(apply_manifest))
}

/// Apply a manifest, or plan it
///
/// It takes effect whole or not at all. Webhook URLs, cooldowns, pauses and running sizes are kept.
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
) -> Result<Json<wire::Applied>> {
    // `?dry_run=true` must not pass for a dry run.
    refuse_unread_query(&request)?;
    // Only those who may use a large body get to send one.
    caller.may(Permission::Operate)?;
    let body = Body::read(request, ALARM_LIMIT, &context).await?;
    Ok(Json(Box::pin(context.app.apply(&caller, body.draft()?)).await?.into()))
}
