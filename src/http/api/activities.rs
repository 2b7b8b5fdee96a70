//! The history.

use axum::{Json, extract::State};
use utoipa_axum::routes;

use super::GroupPath;
use crate::{
    domain::scaling::activity::ActivityQueryDraft,
    http::{
        Context, Routes,
        auth::Caller,
        extract::{Path, Query},
        problem::Result,
    },
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_activities)).routes(routes!(list_group_activities))
}

/// Read the history of every group, newest first
///
/// It includes deleted groups, and alerts that named no known group.
#[utoipa::path(get, path = "/v1/activities", tag = "history", params(Params<ActivityQueryDraft>),
    responses((status = 200, description = "A page.", body = List<wire::Activity>)),
)]
async fn list_activities(
    State(context): State<Context>,
    Caller(caller): Caller,
    Query(query): Query<ActivityQueryDraft>,
) -> Result<Json<List<wire::Activity>>> {
    Ok(Json(context.app.activities(&caller, None, query).await?.into()))
}

/// Read a group's history, newest first
#[utoipa::path(get, path = "/v1/groups/{group}/activities", tag = "history",
    params(GroupPath, Params<ActivityQueryDraft>),
    responses((status = 200, description = "A page.", body = List<wire::Activity>)),
)]
async fn list_group_activities(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    Query(query): Query<ActivityQueryDraft>,
) -> Result<Json<List<wire::Activity>>> {
    Ok(Json(context.app.activities(&caller, Some(&group), query).await?.into()))
}
