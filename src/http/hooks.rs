//! Where monitoring systems post.

use axum::{
    Json,
    extract::{Request, State},
    http::HeaderMap,
};
use utoipa_axum::routes;

use super::{
    Context, Problem, Routes,
    auth::{Sender, bearer_or_basic},
    body::{ALARM_LIMIT, Body},
    extract::{IdempotencyKey, Path},
    problem::Result,
};
use crate::{
    domain::{
        alerting::{
            notification::{DeliveryKey, Notification},
            webhook::{Format, WebhookSpec},
        },
        auth::secret::Secret,
    },
    senders, wire,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(post_to_webhook))
        .routes(routes!(post_with_webhook_token))
        .routes(routes!(post_alerts))
}

/// Post an alarm to a webhook's URL
///
/// The body is a known sender's, or `{"state", "value", "threshold"}`. None is a plain alarm.
#[utoipa::path(post, path = "/v1/hooks/{token}", tag = "alerts", security(()),
    params(("token" = String, Path, description = "The webhook's secret."), IdempotencyKey),
    request_body(content = Option<Object>, example = json!({"state": "alarm", "value": 91.5})),
    responses((status = 200, description = "The decision.", body = wire::Decision)),
)]
async fn post_to_webhook(
    State(context): State<Context>,
    Path(token): Path<String>,
    IdempotencyKey(key): IdempotencyKey,
    request: Request,
) -> Result<Json<wire::Decision>> {
    receive(&context, &Secret::new(token), key, request).await
}

/// Post an alarm, with the webhook's secret as Bearer token or Basic password
#[utoipa::path(post, path = "/v1/hooks", tag = "alerts", security(("bearer" = []), ("basic" = [])),
    params(IdempotencyKey),
    request_body(content = Option<Object>, example = json!({"state": "alarm", "value": 91.5})),
    responses((status = 200, description = "The decision.", body = wire::Decision)),
)]
async fn post_with_webhook_token(
    State(context): State<Context>,
    IdempotencyKey(key): IdempotencyKey,
    request: Request,
) -> Result<Json<wire::Decision>> {
    receive(&context, &bearer_or_basic(request.headers())?, key, request).await
}

/// Post an Alertmanager or Grafana batch
///
/// The labels `scaling_group` and `scaling_policy` route each alert.
#[utoipa::path(post, path = "/v1/alerts", tag = "alerts", security(("bearer" = []), ("basic" = [])),
    params(IdempotencyKey),
    request_body(content = Object, example = json!({"alerts": [{
        "status": "firing", "labels": {"scaling_group": "web", "scaling_policy": "up"},
    }]})),
    responses((status = 200, description = "One decision for each policy.", body = wire::Decisions)),
)]
async fn post_alerts(
    State(context): State<Context>,
    Sender(sender): Sender,
    IdempotencyKey(key): IdempotencyKey,
    request: Request,
) -> Result<Json<wire::Decisions>> {
    let body = Body::read(request, ALARM_LIMIT, &context).await?;
    let alerts = senders::read_batch(body.json()?)?.alerts;
    let answers = context.app.route(&sender, alerts, key).await?;
    Ok(Json(wire::Decisions { items: answers.into_iter().map(Into::into).collect() }))
}

async fn receive(
    context: &Context,
    secret: &Secret,
    key: Option<DeliveryKey>,
    mut request: Request,
) -> Result<Json<wire::Decision>> {
    // Check the secret first, so that unknown callers cannot make us read bodies.
    let hook = context
        .app
        .authenticate_webhook(secret)
        .await
        .map_err(|it| Problem::from(it).asking_for_basic())?;
    let headers = std::mem::take(request.headers_mut());
    let body = Body::read(request, ALARM_LIMIT, context).await;
    let read = |body| Ok((read(&body, &headers, &hook.webhook().spec)?, body));
    match body.and_then(read) {
        Ok((notification, _body)) => {
            Ok(Json(context.app.decide_notification(&hook, notification, key).await?.into()))
        }
        Err(problem) => {
            if problem.is_callers_fault() {
                // Ignore a failure to record it: sending this body again cannot help.
                let _ = context.app.note_rejection(&hook, problem.detail()).await;
            }
            Err(problem)
        }
    }
}

fn read(body: &Body, headers: &HeaderMap, spec: &WebhookSpec) -> Result<Notification> {
    let json = if spec.format == Format::Any { "" } else { body.json()? };
    Ok(senders::read(json, headers, spec.format, spec.value_from.as_deref())?)
}
