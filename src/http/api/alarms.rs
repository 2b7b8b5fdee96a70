//! `/v1/alarms`

use axum::{Json, extract::State, http::StatusCode, response::Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::definition;
use crate::{
    domain::{
        alerting::alarm::{AlarmDraft, AlarmView, SetStateDraft},
        edit::{Saved, Write},
        value::{id::TransitionId, name::Name, page::PageDraft},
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
    Routes::new()
        .routes(routes!(create_alarm, list_alarms))
        .routes(routes!(get_alarm, put_alarm, patch_alarm, delete_alarm))
        .routes(routes!(set_alarm_state))
        .routes(routes!(list_alarm_transitions))
        .routes(routes!(list_alarm_datapoints))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct AlarmPath {
    /// The alarm's name.
    #[param(inline, example = "web-cpu")]
    alarm: Name,
}

fn respond(Saved { value: view, created }: Saved<AlarmView>) -> Response {
    let address = created.then(|| format!("/v1/alarms/{}", view.alarm.name));
    let version = view.alarm.version();
    definition(wire::Alarm::from(view), version, address)
}

/// Create an alarm
#[utoipa::path(post, path = "/v1/alarms", tag = "alarms",
    request_body(content = wire::AlarmInput, example = json!({
        "name": "web-cpu", "metric": {"name": "cpu", "labels": {"group": "web"}},
        "comparison": ">=", "threshold": 70, "actions": [{"group": "web", "policy": "up"}],
    })),
    responses((status = 201, description = "Created.", body = wire::Alarm), (status = 409)),
)]
async fn create_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Draft(draft): Draft<AlarmDraft>,
) -> Result<Response> {
    Ok(respond(context.app.write_alarm(&caller, &Write::Create, draft).await?))
}

/// List alarms, by name
#[utoipa::path(get, path = "/v1/alarms", tag = "alarms", params(Params<PageDraft<Name>>),
    responses((status = 200, description = "A page.", body = List<wire::Alarm>)),
)]
async fn list_alarms(
    State(context): State<Context>,
    Caller(caller): Caller,
    Query(page): Query<PageDraft<Name>>,
) -> Result<Json<List<wire::Alarm>>> {
    Ok(Json(context.app.alarms(&caller, page).await?.into()))
}

/// Read an alarm
#[utoipa::path(get, path = "/v1/alarms/{alarm}", tag = "alarms", params(AlarmPath),
    responses((status = 200, description = "The alarm.", body = wire::Alarm)),
)]
async fn get_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
) -> Result<Response> {
    Ok(respond(Saved { value: context.app.alarm(&caller, &alarm).await?, created: false }))
}

/// Create or replace an alarm
///
/// A replaced alarm keeps its state and its history.
#[utoipa::path(put, path = "/v1/alarms/{alarm}", tag = "alarms", params(AlarmPath, IfMatch),
    request_body = wire::AlarmInput,
    responses(
        (status = 200, description = "Replaced.", body = wire::Alarm),
        (status = 201, description = "Created.", body = wire::Alarm),
    ),
)]
async fn put_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<AlarmDraft>,
) -> Result<Response> {
    Ok(respond(context.app.write_alarm(&caller, &Write::Put(alarm, precondition), draft).await?))
}

/// Edit some fields of an alarm
///
/// Null resets a field.
#[utoipa::path(patch, path = "/v1/alarms/{alarm}", tag = "alarms", params(AlarmPath, IfMatch),
    request_body(content = wire::AlarmPatch, example = json!({"threshold": 80})),
    responses((status = 200, description = "Edited.", body = wire::Alarm)),
)]
async fn patch_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
    IfMatch(precondition): IfMatch,
    Draft(draft): Draft<AlarmDraft>,
) -> Result<Response> {
    Ok(respond(context.app.write_alarm(&caller, &Write::Patch(alarm, precondition), draft).await?))
}

/// Delete an alarm, with its history
#[utoipa::path(delete, path = "/v1/alarms/{alarm}", tag = "alarms", params(AlarmPath, IfMatch),
    responses((status = 204, description = "Deleted.")),
)]
async fn delete_alarm(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
    IfMatch(precondition): IfMatch,
) -> Result<StatusCode> {
    context.app.delete_alarm(&caller, &alarm, &precondition).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Force an alarm's state until its next evaluation
///
/// A change to `alarm` fires its actions.
#[utoipa::path(post, path = "/v1/alarms/{alarm}/state", tag = "alarms", params(AlarmPath),
    request_body(content = wire::AlarmStateInput, example = json!({"state": "alarm", "value": 90})),
    responses((status = 200, description = "The alarm.", body = wire::Alarm)),
)]
async fn set_alarm_state(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
    Draft(draft): Draft<SetStateDraft>,
) -> Result<Json<wire::Alarm>> {
    Ok(Json(context.app.set_alarm_state(&caller, &alarm, draft).await?.into()))
}

/// Read an alarm's changes of state, newest first
#[utoipa::path(get, path = "/v1/alarms/{alarm}/transitions", tag = "alarms",
    params(AlarmPath, Params<PageDraft<TransitionId>>),
    responses((status = 200, description = "A page.", body = List<wire::Transition>)),
)]
async fn list_alarm_transitions(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
    Query(page): Query<PageDraft<TransitionId>>,
) -> Result<Json<List<wire::Transition>>> {
    Ok(Json(context.app.alarm_transitions(&caller, &alarm, page).await?.into()))
}

/// Read the last 60 periods of an alarm's metric
#[utoipa::path(get, path = "/v1/alarms/{alarm}/datapoints", tag = "alarms", params(AlarmPath),
    responses((status = 200, description = "Its periods.", body = wire::Periods)),
)]
async fn list_alarm_datapoints(
    State(context): State<Context>,
    Caller(caller): Caller,
    Path(AlarmPath { alarm }): Path<AlarmPath>,
) -> Result<Json<wire::Periods>> {
    Ok(Json(context.app.alarm_chart(&caller, &alarm).await?.into()))
}
