//! Operators asking for a decision.

use axum::{Json, extract::State};
use utoipa_axum::routes;

use super::{GroupPath, PolicyPath};
use crate::{
    domain::scaling::request::{AdjustDraft, ExecuteDraft},
    http::{
        Context, Routes,
        auth::Caller,
        body::Draft,
        extract::{IdempotencyKey, Path},
        problem::Result,
    },
    wire,
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(adjust_group)).routes(routes!(execute_policy))
}

/// Change a group's size by hand
///
/// Limits apply. A pause does not.
#[utoipa::path(post, path = "/v1/groups/{group}/adjust", tag = "groups",
    params(GroupPath, IdempotencyKey),
    request_body(content = wire::AdjustInput,
        example = json!({"adjustment_type": "ExactCapacity", "scaling_adjustment": 3})),
    responses((status = 200, description = "The decision.", body = wire::Decision)),
)]
async fn adjust_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    IdempotencyKey(key): IdempotencyKey,
    Draft(draft): Draft<AdjustDraft>,
) -> Result<Json<wire::Decision>> {
    Ok(Json(context.app.adjust(&caller, &group, draft, key).await?.into()))
}

/// Fire a policy once, as an alarm would
#[utoipa::path(post, path = "/v1/groups/{group}/policies/{policy}/execute", tag = "policies",
    params(PolicyPath, IdempotencyKey),
    request_body(content = Option<wire::ExecuteInput>, example = json!({"value": 80, "dry_run": true})),
    responses((status = 200, description = "The decision.", body = wire::Decision)),
)]
async fn execute_policy(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(PolicyPath { group, policy }): Path<PolicyPath>,
    IdempotencyKey(key): IdempotencyKey,
    Draft(draft): Draft<ExecuteDraft>,
) -> Result<Json<wire::Decision>> {
    Ok(Json(context.app.execute(&caller, &group, &policy, draft, key).await?.into()))
}
