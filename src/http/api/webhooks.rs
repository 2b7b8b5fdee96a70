//! `/v1/groups/{group}/policies/{policy}/webhooks`

use axum::{Json, extract::State, http::StatusCode, response::Response};
use utoipa_axum::routes;

use super::{PolicyPath, with_secret};
use crate::{
    domain::{
        alerting::webhook::WebhookDraft,
        value::{id::WebhookId, name::Name, page::PageDraft},
    },
    http::{
        Context, Routes,
        auth::Caller,
        body::Draft,
        extract::{BaseUrl, Path, Query},
        problem::Result,
    },
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_webhook, list_webhooks))
        .routes(routes!(get_webhook, delete_webhook))
}

/// Make a secret URL that fires a policy
#[utoipa::path(post, path = "/v1/groups/{group}/policies/{policy}/webhooks", tag = "webhooks",
    params(PolicyPath),
    request_body(content = Option<wire::WebhookInput>, example = json!({})),
    responses((status = 201, description = "The URL is shown only here.", body = wire::Webhook)),
)]
async fn create_webhook(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(PolicyPath { group, policy }): Path<PolicyPath>,
    BaseUrl(base): BaseUrl,
    Draft(draft): Draft<WebhookDraft>,
) -> Result<Response> {
    let (webhook, secret) = context.app.create_webhook(&caller, &group, &policy, draft).await?;
    let address = format!("/v1/groups/{group}/policies/{policy}/webhooks/{}", webhook.id);
    let (url, token) = (format!("{base}/v1/hooks/{}", secret.expose()), secret.expose().to_owned());
    Ok(with_secret(wire::Webhook { url: Some(url), token: Some(token), ..webhook.into() }, address))
}

/// List a policy's webhooks, oldest first
#[utoipa::path(get, path = "/v1/groups/{group}/policies/{policy}/webhooks", tag = "webhooks",
    params(PolicyPath, Params<PageDraft<WebhookId>>),
    responses((status = 200, description = "A page.", body = List<wire::Webhook>)),
)]
async fn list_webhooks(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(PolicyPath { group, policy }): Path<PolicyPath>,
    Query(page): Query<PageDraft<WebhookId>>,
) -> Result<Json<List<wire::Webhook>>> {
    Ok(Json(context.app.webhooks(&caller, &group, &policy, page).await?.into()))
}

/// Read a webhook
#[utoipa::path(get, path = "/v1/groups/{group}/policies/{policy}/webhooks/{id}", tag = "webhooks",
    params(PolicyPath, ("id" = i64, Path, description = "The webhook's id.")),
    responses((status = 200, description = "The webhook.", body = wire::Webhook)),
)]
async fn get_webhook(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, policy, id)): Path<(Name, Name, i64)>,
) -> Result<Json<wire::Webhook>> {
    Ok(Json(context.app.webhook(&caller, &group, &policy, WebhookId(id)).await?.into()))
}

/// Revoke a webhook
#[utoipa::path(delete, path = "/v1/groups/{group}/policies/{policy}/webhooks/{id}", tag = "webhooks",
    params(PolicyPath, ("id" = i64, Path, description = "The webhook's id.")),
    responses((status = 204, description = "Revoked.")),
)]
async fn delete_webhook(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, policy, id)): Path<(Name, Name, i64)>,
) -> Result<StatusCode> {
    context.app.delete_webhook(&caller, &group, &policy, WebhookId(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
