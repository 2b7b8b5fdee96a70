//! The OpenAPI document, made from the handlers, and the page that shows it.

use axum::{Router, http::StatusCode, middleware::map_response, response::Response};
use utoipa::{
    OpenApi as _,
    openapi::{
        ContentBuilder, OpenApi, Ref, RefOr, ResponseBuilder,
        path::{Operation, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{Context, Problem};
use crate::wire;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "tidegate",
        description = "An autoscaling control plane. Every decision, a refusal too, is a 200 \
                       that says why. Numbers may be quoted, and durations written as \"5m\".",
    ),
    components(schemas(wire::Problem))
)]
struct Base;

/// The page's assets are in the binary, and it asks no validator, so it works offline.
pub fn routes(paths: OpenApi) -> Router<Context> {
    let page = SwaggerUi::new("/docs").url("/openapi.json", complete(paths));
    Router::from(page.config(Config::default().validator_url("none")))
        .route_layer(map_response(explain_missing))
}

async fn explain_missing(response: Response) -> Result<Response, Problem> {
    match response.status() {
        StatusCode::NOT_FOUND => {
            Err(Problem::new(StatusCode::NOT_FOUND, "there is no such file; see /docs"))
        }
        _ => Ok(response),
    }
}

fn complete(paths: OpenApi) -> OpenApi {
    let mut document = Base::openapi().merge_from(paths);
    let components = document.components.get_or_insert_default();
    for (name, scheme) in [("bearer", HttpAuthScheme::Bearer), ("basic", HttpAuthScheme::Basic)] {
        components.add_security_scheme(name, SecurityScheme::Http(Http::new(scheme)));
    }
    document.security = Some(vec![SecurityRequirement::new("bearer", [""; 0])]);
    for (path, item) in &mut document.paths.paths {
        if !matches!(path.as_str(), "/healthz" | "/readyz") {
            let operations =
                [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
            operations.into_iter().flatten().for_each(add_problems);
        }
    }
    document
}

/// Which errors an operation can give follows from what it takes.
fn add_problems(operation: &mut Operation) {
    let parameters =
        operation.parameters.iter().flatten().filter_map(|parameter| match parameter {
            RefOr::T(parameter) => Some(parameter),
            RefOr::Ref(_) => None,
        });
    let takes = |place| parameters.clone().any(|parameter| parameter.parameter_in == place);
    let conditional = parameters.clone().any(|parameter| parameter.name == "If-Match");
    let body = operation.request_body.is_some();
    let problems = [
        ("400", body, "The body is not JSON."),
        ("401", true, "The token is missing, unknown, expired or revoked."),
        ("403", true, "The token does not allow this."),
        ("404", body || takes(ParameterIn::Path), "There is no such resource."),
        ("408", body, "The body took too long to arrive."),
        (
            "409",
            operation.responses.responses.contains_key("409"),
            "It conflicts with what exists.",
        ),
        ("412", conditional, "`If-Match` is stale."),
        ("413", body, "The body is too large."),
        (
            "422",
            body || takes(ParameterIn::Query),
            "The input is invalid; `errors` lists every fault.",
        ),
        ("503", true, "Try again after `Retry-After` seconds."),
    ];
    for (status, _, description) in problems.into_iter().filter(|(_, applies, _)| *applies) {
        let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
        let response =
            ResponseBuilder::new().description(description).content(Problem::MEDIA_TYPE, content);
        operation.responses.responses.insert(status.to_owned(), response.into());
    }
}
