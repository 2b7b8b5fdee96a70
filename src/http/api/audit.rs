//! `/v1/audit`

use axum::{Json, extract::State};
use utoipa_axum::routes;

use crate::{
    domain::edit::audit::AuditQueryDraft,
    http::{Context, Routes, auth::Caller, extract::Query, problem::Result},
    wire::{self, List, Params},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_audit))
}

/// Read the audit trail, newest first
///
/// It says who changed which definition, and includes what has since been deleted.
#[utoipa::path(get, path = "/v1/audit", tag = "history", params(Params<AuditQueryDraft>),
    responses((status = 200, description = "A page.", body = List<wire::AuditEntry>)),
)]
async fn list_audit(
    State(context): State<Context>,
    Caller(caller): Caller,
    Query(query): Query<AuditQueryDraft>,
) -> Result<Json<List<wire::AuditEntry>>> {
    Ok(Json(context.app.audit(&caller, query).await?.into()))
}
