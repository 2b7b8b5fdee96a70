//! `/v1/groups`

use axum::{Json, extract::State, http::StatusCode, response::Response};
use utoipa_axum::routes;

use super::{GroupPath, definition};
use crate::{
    domain::{
        edit::{Deleted, Saved, Write},
        group::GroupDraft,
        reconcile::member::DisposalDraft,
        value::{name::Name, page::PageDraft},
        views::resources::GroupView,
    },
    http::{
        Context, Routes,
        auth::Caller,
        body::Draft,
        extract::{IfMatch, Path, Query},
        problem::Result,
    },
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_group, list_groups)).routes(routes!(
        get_group,
        put_group,
        patch_group,
        delete_group
    ))
}

fn respond(Saved { value: view, created }: Saved<GroupView>) -> Response {
    let address = created.then(|| format!("/v1/groups/{}", view.group.name));
    let version = view.group.version();
    definition(wire::Group::from(view), version, address)
}

/// Create a group
#[utoipa::path(post, path = "/v1/groups", tag = "groups",
    request_body(content = wire::GroupInput,
        example = json!({"name": "web", "min_size": 1, "max_size": 10, "cooldown": 60})),
    responses((status = 201, description = "Created.", body = wire::Group), (status = 409)),
)]
async fn create_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Draft(draft): Draft<GroupDraft>,
) -> Result<Response> {
    Ok(respond(context.app.write_group(&caller, &Write::Create, draft).await?))
}

/// List groups, by name
#[utoipa::path(get, path = "/v1/groups", tag = "groups", params(Params<PageDraft<Name>>),
    responses((status = 200, description = "A page.", body = List<wire::Group>)),
)]
async fn list_groups(
    State(context): State<Context>,
    Caller(caller): Caller,
    Query(page): Query<PageDraft<Name>>,
) -> Result<Json<List<wire::Group>>> {
    Ok(Json(context.app.groups(&caller, page).await?.into()))
}

/// Read a group
#[utoipa::path(get, path = "/v1/groups/{group}", tag = "groups", params(GroupPath),
    responses((status = 200, description = "The group.", body = wire::Group)),
)]
async fn get_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(path): Path<GroupPath>,
) -> Result<Response> {
    Ok(respond(Saved { value: context.app.group(&caller, &path.group).await?, created: false }))
}

/// Create or replace a group
///
/// A running group keeps its size, as far as the new limits allow.
#[utoipa::path(put, path = "/v1/groups/{group}", tag = "groups", params(GroupPath, IfMatch),
    request_body = wire::GroupInput,
    responses(
        (status = 200, description = "Replaced.", body = wire::Group),
        (status = 201, description = "Created.", body = wire::Group),
        (status = 409),
    ),
)]
async fn put_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(path): Path<GroupPath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<GroupDraft>,
) -> Result<Response> {
    let write = Write::Put(path.group, precondition);
    Ok(respond(context.app.write_group(&caller, &write, draft).await?))
}

/// Edit some fields of a group
///
/// Null resets a field.
#[utoipa::path(patch, path = "/v1/groups/{group}", tag = "groups", params(GroupPath, IfMatch),
    request_body(content = wire::GroupPatch, example = json!({"paused": ["scale_in"]})),
    responses((status = 200, description = "Edited.", body = wire::Group), (status = 409)),
)]
async fn patch_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(path): Path<GroupPath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<GroupDraft>,
) -> Result<Response> {
    let write = Write::Patch(path.group, precondition);
    Ok(respond(context.app.write_group(&caller, &write, draft).await?))
}

/// Delete a group, with its policies and webhooks
///
/// If it has real members, `members` must say what becomes of them. A service that is scaled by
/// count is always left as it is.
#[utoipa::path(delete, path = "/v1/groups/{group}", tag = "groups",
    params(GroupPath, Params<DisposalDraft>, IfMatch),
    responses(
        (status = 202, description = "Its members are being deleted, and then it will be."),
        (status = 204, description = "Deleted."),
        (status = 409),
    ),
)]
async fn delete_group(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(path): Path<GroupPath>,
    Query(disposal): Query<DisposalDraft>,
    IfMatch(precondition): IfMatch,
) -> Result<StatusCode> {
    Ok(match context.app.delete_group(&caller, &path.group, disposal, &precondition).await? {
        Deleted::Now => StatusCode::NO_CONTENT,
        Deleted::AfterItsMembers => StatusCode::ACCEPTED,
    })
}
