//! `/v1/groups/{group}/schedules`

use axum::{Json, extract::State, http::StatusCode, response::Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{GroupPath, definition};
use crate::{
    domain::{
        edit::{Saved, Write},
        schedule::{ScheduleDraft, ScheduleView},
        value::{name::Name, page::PageDraft},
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
    Routes::new().routes(routes!(create_schedule, list_schedules)).routes(routes!(
        get_schedule,
        put_schedule,
        patch_schedule,
        delete_schedule
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct SchedulePath {
    /// The group's name.
    #[param(inline, example = "web")]
    group: Name,
    /// The schedule's name.
    #[param(inline, example = "office")]
    schedule: Name,
}

fn respond(group: &Name, Saved { value: view, created }: Saved<ScheduleView>) -> Response {
    let address = created.then(|| format!("/v1/groups/{group}/schedules/{}", view.schedule.name));
    let version = view.schedule.version;
    definition(wire::Schedule::from(view), version, address)
}

/// Create a schedule
///
/// A window that is already open is joined at once.
#[utoipa::path(post, path = "/v1/groups/{group}/schedules", tag = "schedules", params(GroupPath),
    request_body(content = wire::ScheduleInput, example = json!({"name": "office",
        "cron": "0 8 * * MON-FRI", "time_zone": "Europe/Berlin", "duration": "10h", "min_size": 4})),
    responses((status = 201, description = "Created.", body = wire::Schedule), (status = 409)),
)]
async fn create_schedule(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    Draft(draft): Draft<ScheduleDraft>,
) -> Result<Response> {
    Ok(respond(&group, context.app.write_schedule(&caller, &group, &Write::Create, draft).await?))
}

/// List a group's schedules, by name
#[utoipa::path(get, path = "/v1/groups/{group}/schedules", tag = "schedules",
    params(GroupPath, Params<PageDraft<Name>>),
    responses((status = 200, description = "A page.", body = List<wire::Schedule>)),
)]
async fn list_schedules(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(GroupPath { group }): Path<GroupPath>,
    Query(page): Query<PageDraft<Name>>,
) -> Result<Json<List<wire::Schedule>>> {
    Ok(Json(context.app.schedules(&caller, &group, page).await?.into()))
}

/// Read a schedule
#[utoipa::path(get, path = "/v1/groups/{group}/schedules/{schedule}", tag = "schedules",
    params(SchedulePath),
    responses((status = 200, description = "The schedule.", body = wire::Schedule)),
)]
async fn get_schedule(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(SchedulePath { group, schedule }): Path<SchedulePath>,
) -> Result<Response> {
    let view = context.app.schedule(&caller, &group, &schedule).await?;
    Ok(respond(&group, Saved { value: view, created: false }))
}

/// Create or replace a schedule
///
/// The same definition again changes nothing.
#[utoipa::path(put, path = "/v1/groups/{group}/schedules/{schedule}", tag = "schedules",
    params(SchedulePath, IfMatch),
    request_body = wire::ScheduleInput,
    responses(
        (status = 200, description = "Replaced.", body = wire::Schedule),
        (status = 201, description = "Created.", body = wire::Schedule),
    ),
)]
async fn put_schedule(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(SchedulePath { group, schedule }): Path<SchedulePath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<ScheduleDraft>,
) -> Result<Response> {
    let write = Write::Put(schedule, precondition);
    Ok(respond(&group, context.app.write_schedule(&caller, &group, &write, draft).await?))
}

/// Edit some fields of a schedule
///
/// Null resets a field.
#[utoipa::path(patch, path = "/v1/groups/{group}/schedules/{schedule}", tag = "schedules",
    params(SchedulePath, IfMatch),
    request_body(content = wire::SchedulePatch, example = json!({"min_size": 6})),
    responses((status = 200, description = "Edited.", body = wire::Schedule)),
)]
async fn patch_schedule(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(SchedulePath { group, schedule }): Path<SchedulePath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<ScheduleDraft>,
) -> Result<Response> {
    let write = Write::Patch(schedule, precondition);
    Ok(respond(&group, context.app.write_schedule(&caller, &group, &write, draft).await?))
}

/// Delete a schedule
///
/// Any limits that it has in force end at once.
#[utoipa::path(delete, path = "/v1/groups/{group}/schedules/{schedule}", tag = "schedules",
    params(SchedulePath, IfMatch),
    responses((status = 204, description = "Deleted.")),
)]
async fn delete_schedule(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(SchedulePath { group, schedule }): Path<SchedulePath>,
    IfMatch(precondition): IfMatch,
) -> Result<StatusCode> {
    context.app.delete_schedule(&caller, &group, &schedule, &precondition).await?;
    Ok(StatusCode::NO_CONTENT)
}
