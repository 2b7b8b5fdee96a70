//! The HTTP front ends. Handlers translate and call one use case; they hold no rules.

mod api;
mod auth;
mod aws;
mod body;
mod bulk;
mod connections;
mod dashboard;
mod extract;
mod hooks;
mod observe;
mod openapi;
mod probes;
mod problem;

use std::sync::Arc;

use axum::{Router, http::StatusCode, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use tower_http::catch_panic::CatchPanicLayer;
use url::Url;
use utoipa_axum::router::OpenApiRouter;

pub use self::connections::serve;
use self::{body::BodyBudget, problem::Problem};
use crate::{
    app::{self, App},
    domain::access_key::AccessKey,
};

/// What every handler can reach.
#[derive(Clone)]
pub struct Context {
    app: App,
    metrics: PrometheusHandle,
    /// The base of webhook URLs, if requests do not show it.
    public_url: Option<Arc<Url>>,
    bodies: BodyBudget,
    /// With none, the AWS API is off.
    aws_keys: Arc<[AccessKey]>,
}

impl Context {
    pub fn new(app: App, metrics: PrometheusHandle, public_url: Option<Url>) -> Self {
        let public_url = public_url.map(Arc::new);
        Self { app, metrics, public_url, bodies: BodyBudget::default(), aws_keys: Arc::default() }
    }

    pub fn with_aws_keys(self, keys: Vec<AccessKey>) -> Self {
        Self { aws_keys: keys.into(), ..self }
    }
}

type Routes = OpenApiRouter<Context>;

pub fn router(context: Context) -> Router {
    let all = Routes::new().merge(api::routes()).merge(hooks::routes()).merge(probes::routes());
    let (router, document) = all.split_for_parts();
    router
        .merge(openapi::routes(document))
        .merge(dashboard::routes())
        .merge(aws::routes())
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such route; see /docs"))
        .method_not_allowed_fallback(async || {
            let detail = "this route does not take that method; the Allow header lists its own";
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)
        })
        .layer(CatchPanicLayer::custom(|_| {
            axum::response::IntoResponse::into_response(Problem::from(app::Error::Internal))
        }))
        .layer(middleware::map_request(extract::refuse_dry_run))
        .layer(middleware::from_fn(observe::observe))
        .with_state(context)
}
