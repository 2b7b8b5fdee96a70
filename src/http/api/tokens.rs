//! `/v1/tokens`

use axum::{Json, extract::State, http::StatusCode, response::Response};
use utoipa_axum::routes;

use super::with_secret;
use crate::{
    domain::{
        auth::token::TokenDraft,
        value::{id::TokenId, page::PageDraft},
    },
    http::{
        Context, Routes,
        auth::Caller,
        body::Draft,
        extract::{Path, Query},
        problem::Result,
    },
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_token, list_tokens))
        .routes(routes!(get_token, delete_token))
}

/// Make a token
#[utoipa::path(post, path = "/v1/tokens", tag = "tokens",
    request_body(content = wire::TokenInput, example = json!({"name": "ci", "role": "operator"})),
    responses((status = 201, description = "The secret is shown only here.", body = wire::Token)),
)]
async fn create_token(
    State(context): State<Context>,
    Caller(caller): Caller,
    Draft(draft): Draft<TokenDraft>,
) -> Result<Response> {
    let (token, secret) = context.app.create_token(&caller, draft).await?;
    let address = format!("/v1/tokens/{}", token.id);
    Ok(with_secret(
        wire::Token { token: Some(secret.expose().to_owned()), ..token.into() },
        address,
    ))
}

/// List tokens, oldest first
#[utoipa::path(get, path = "/v1/tokens", tag = "tokens", params(Params<PageDraft<TokenId>>),
    responses((status = 200, description = "A page.", body = List<wire::Token>)),
)]
async fn list_tokens(
    State(context): State<Context>,
    Caller(caller): Caller,
    Query(page): Query<PageDraft<TokenId>>,
) -> Result<Json<List<wire::Token>>> {
    Ok(Json(context.app.tokens(&caller, page).await?.into()))
}

/// Read a token
#[utoipa::path(get, path = "/v1/tokens/{id}", tag = "tokens",
    params(("id" = i64, Path, description = "The token's id.")),
    responses((status = 200, description = "The token, without its secret.", body = wire::Token)),
)]
async fn get_token(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(id): Path<i64>,
) -> Result<Json<wire::Token>> {
    Ok(Json(context.app.token(&caller, TokenId(id)).await?.into()))
}

/// Revoke a token
#[utoipa::path(delete, path = "/v1/tokens/{id}", tag = "tokens",
    params(("id" = i64, Path, description = "The token's id.")),
    responses((status = 204, description = "Revoked.")),
)]
async fn delete_token(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(id): Path<i64>,
) -> Result<StatusCode> {
    context.app.delete_token(&caller, TokenId(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
