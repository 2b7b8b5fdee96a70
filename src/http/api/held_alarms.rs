//! `/v1/groups/{group}/held-alarms`

use axum::{Json, extract::State, http::StatusCode};
use utoipa_axum::routes;

use super::GroupPath;
use crate::{
    domain::{
        scaling::policy_set::HeldAlarmId,
        value::{name::Name, page::PageDraft},
    },
    http::{
        Context, Routes,
        auth::Caller,
        extract::{Path, Query},
        problem::Result,
    },
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_held_alarms))
        .routes(routes!(get_held_alarm, delete_held_alarm))
}

/// List the alarms that a group is holding
#[utoipa::path(get, path = "/v1/groups/{group}/held-alarms", tag = "held alarms",
    params(GroupPath, Params<PageDraft<HeldAlarmId>>),
    responses((status = 200, description = "A page.", body = List<wire::HeldAlarm>)),
)]
async fn list_held_alarms(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    Query(page): Query<PageDraft<HeldAlarmId>>,
) -> Result<Json<List<wire::HeldAlarm>>> {
    Ok(Json(context.app.held_alarms(&caller, &group, page).await?.into()))
}

/// Read a held alarm
#[utoipa::path(get, path = "/v1/groups/{group}/held-alarms/{id}", tag = "held alarms",
    params(GroupPath, ("id" = String, Path, description = "The held alarm's id.")),
    responses((status = 200, description = "The held alarm.", body = wire::HeldAlarm)),
)]
async fn get_held_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, id)): Path<(Name, String)>,
) -> Result<Json<wire::HeldAlarm>> {
    Ok(Json(context.app.held_alarm(&caller, &group, &HeldAlarmId(id)).await?.into()))
}

/// Delete a held alarm
///
/// Fresh news of it holds it again.
#[utoipa::path(delete, path = "/v1/groups/{group}/held-alarms/{id}", tag = "held alarms",
    params(GroupPath, ("id" = String, Path, description = "The held alarm's id.")),
    responses((status = 204, description = "Deleted.")),
)]
async fn delete_held_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path((group, id)): Path<(Name, String)>,
) -> Result<StatusCode> {
    context.app.delete_held_alarm(&caller, &group, &HeldAlarmId(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
