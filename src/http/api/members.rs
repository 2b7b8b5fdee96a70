//! `/v1/groups/{group}/members`

use axum::{Json, extract::State};
use utoipa_axum::routes;

use super::GroupPath;
use crate::{
    domain::{
        reconcile::member::MemberDraft,
        value::{name::Name, page::PageDraft},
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
    Routes::new().routes(routes!(list_members)).routes(routes!(get_member, patch_member))
}

/// List a group's members, by number
///
/// A group that is scaled by count has none that tidegate knows by name.
#[utoipa::path(get, path = "/v1/groups/{group}/members", tag = "members",
    params(GroupPath, Params<PageDraft<u32>>),
    responses((status = 200, description = "A page.", body = List<wire::Member>)),
)]
async fn list_members(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    Query(page): Query<PageDraft<u32>>,
) -> Result<Json<List<wire::Member>>> {
    Ok(Json(context.app.members(&caller, &group, page).await?.into()))
}

/// Read a member
#[utoipa::path(get, path = "/v1/groups/{group}/members/{member}", tag = "members",
    params(GroupPath, ("member" = String, Path, description = "The member's name.", example = "web-0")),
    responses((status = 200, description = "The member.", body = wire::Member)),
)]
async fn get_member(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, member)): Path<(Name, String)>,
) -> Result<Json<wire::Member>> {
    Ok(Json(context.app.member(&caller, &group, &member).await?.into()))
}

/// Protect a member from scale-in, or stop protecting it
#[utoipa::path(patch, path = "/v1/groups/{group}/members/{member}", tag = "members",
    params(GroupPath, ("member" = String, Path, description = "The member's name.", example = "web-0")),
    request_body(content = wire::MemberPatch, example = json!({"protected": true})),
    responses((status = 200, description = "Edited.", body = wire::Member), (status = 409)),
)]
async fn patch_member(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, member)): Path<(Name, String)>,
    Draft(draft): Draft<MemberDraft>,
) -> Result<Json<wire::Member>> {
    Ok(Json(context.app.patch_member(&caller, &group, &member, draft).await?.into()))
}
