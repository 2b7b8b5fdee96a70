//! Health, readiness and metrics.

use std::time::{Duration, Instant};

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use utoipa_axum::routes;

use super::{
    Context, Routes,
    auth::Caller,
    problem::{Problem, Result},
};
use crate::{app, domain::auth::access::Permission, wire};

const READY_TIMEOUT: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(healthz)).routes(routes!(readyz)).routes(routes!(metrics))
}

/// Whether the process is alive
///
/// It stays 200 while Postgres is down, since a restart would not help.
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()), responses(
    (status = 200, description = "Alive.", body = String),
    (status = 503, description = "Background work has stopped.", body = wire::Problem,
        content_type = "application/problem+json"),
))]
async fn healthz(State(context): State<Context>) -> Result<&'static str> {
    let Some(worker) = context.app.tasks().stalled(Instant::now()) else { return Ok("ok\n") };
    let detail = format!("the background task {worker} has stopped running; restart this replica");
    Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail))
}

/// Whether a decision could be committed now
#[utoipa::path(get, path = "/readyz", tag = "operations", security(()), responses(
    (status = 200, description = "Ready.", body = String),
    (status = 503, description = "Postgres is down or read-only.", body = wire::Problem,
        content_type = "application/problem+json"),
))]
async fn readyz(State(context): State<Context>) -> Result<&'static str> {
    let ready = tokio::time::timeout(READY_TIMEOUT, context.app.ready()).await;
    ready.unwrap_or(Err(app::Error::Unavailable))?;
    Ok("ok\n")
}

/// This replica's metrics
#[utoipa::path(get, path = "/metrics", tag = "operations", responses(
    (status = 200, description = "Prometheus text.", body = String),
))]
async fn metrics(
    State(context): State<Context>,
    Caller(caller): Caller,
) -> Result<impl IntoResponse> {
    caller.may(Permission::Read)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], context.metrics.render()))
}
