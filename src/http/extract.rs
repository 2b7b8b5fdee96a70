//! Paths, query strings and headers as the domain's types, with problems for errors.

use std::borrow::Cow;

use axum::{
    extract::{FromRequestParts, Request, path::ErrorKind, rejection::PathRejection},
    http::{HeaderName, Method, StatusCode, header, request::Parts, uri::Authority},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use utoipa::{
    IntoParams, PartialSchema,
    openapi::{
        Required,
        path::{Parameter, ParameterBuilder, ParameterIn},
    },
};

use super::{Context, Problem, problem::Result};
use crate::{
    domain::{
        alerting::notification::DeliveryKey,
        input::fault::{Faults, excerpt},
        value::id::{Precondition, Version},
    },
    wire::{self, Shape},
};

/// A malformed name in a path is a 404, like an unknown one. But a PUT chooses a name by its path,
/// so it is told what is wrong with the name.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Context> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, context).await;
        let detail = "nothing can have this address: a name or id in it is malformed";
        path.map(|path| Self(path.0)).map_err(|rejection| {
            if let PathRejection::FailedToDeserializePathParams(failure) = rejection
                && let ErrorKind::Message(rule) = failure.into_kind()
                && parts.method == Method::PUT
            {
                return Faults::one("name", format!("in the address {rule}")).into();
            }
            Problem::new(StatusCode::NOT_FOUND, detail)
        })
    }
}

/// A query string, read by the same rules as a body.
pub struct Query<S>(pub S);

impl<S: Shape> FromRequestParts<Context> for Query<S> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self> {
        parts.extensions.insert(QueryWasRead);
        // A "+" is kept, since it is far more often part of a time zone offset than a space.
        let query = parts.uri.query().unwrap_or_default().replace('+', "%2B");
        let mut object = Map::new();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            let value = if value.is_empty() { Value::Null } else { value.into() };
            if object.insert(name.to_string(), value).is_some() {
                return Err(Faults::one(excerpt(&name, 64), "must be given only once").into());
            }
        }
        Ok(Self(wire::read(&object.into())?))
    }
}

#[derive(Clone)]
struct QueryWasRead;

/// Refuses a query string that nothing has read, since its sender expects it to have an effect.
pub fn refuse_unread_query<B>(request: &axum::http::Request<B>) -> Result<(), Faults> {
    let unread =
        request.uri().query().filter(|_| request.extensions().get::<QueryWasRead>().is_none());
    let mut faults = Faults::default();
    for (name, _) in url::form_urlencoded::parse(unread.unwrap_or_default().as_bytes()) {
        faults
            .add(excerpt(&name, 64), "is not read from the query string: put it in the JSON body");
    }
    faults.finish(Some(()))
}

/// Ignoring `?dry_run` would do for real what the caller meant only to try. Other parameters are
/// allowed here, since senders and proxies add their own.
pub async fn refuse_dry_run(request: Request) -> Result<Request> {
    let query = request.uri().query().unwrap_or_default();
    let asks =
        |(name, _): (Cow<str>, _)| name.to_ascii_lowercase().replace(['_', '-'], "") == "dryrun";
    if !request.method().is_safe() && url::form_urlencoded::parse(query.as_bytes()).any(asks) {
        let hint =
            "is not read from the query string: adjust, execute and apply take it in the body";
        return Err(Faults::one("dry_run", hint).into());
    }
    Ok(request)
}

pub struct IfMatch(pub Precondition);

impl FromRequestParts<Context> for IfMatch {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self> {
        let values = parts.headers.get_all(header::IF_MATCH).iter();
        let tags = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
        let tags: Vec<_> = tags.map(str::trim).collect();
        // A proxy that compresses may have marked the tag as weak.
        let version = |tag: &&str| {
            let (id, revision) = tag.trim_start_matches("W/").trim_matches('"').split_once('-')?;
            Some(Version { id: id.parse().ok()?, revision: revision.parse().ok()? })
        };
        Ok(Self(match tags.as_slice() {
            [] => Precondition::None,
            ["*"] => Precondition::Exists,
            tags => Precondition::OneOf(tags.iter().filter_map(version).collect()),
        }))
    }
}

pub fn etag(Version { id, revision }: Version) -> [(HeaderName, String); 1] {
    [(header::ETAG, format!("\"{id}-{revision}\""))]
}

pub struct IdempotencyKey(pub Option<DeliveryKey>);

impl FromRequestParts<Context> for IdempotencyKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self> {
        let Some(value) = parts.headers.get("idempotency-key") else { return Ok(Self(None)) };
        let key = value.to_str().ok().filter(|key| (1..=255).contains(&key.len()));
        let key = key.ok_or(Faults::one("Idempotency-Key", "must be 1 to 255 ASCII characters"))?;
        Ok(Self(Some(DeliveryKey::new(&["idempotency-key", key]))))
    }
}

/// Where callers reach this server, without a final slash.
pub struct BaseUrl(pub String);

impl FromRequestParts<Context> for BaseUrl {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self> {
        if let Some(url) = &context.public_url {
            return Ok(Self(url.as_str().trim_end_matches('/').to_owned()));
        }
        let text = |name| parts.headers.get(name)?.to_str().ok();
        let host = text("host").and_then(|host| host.parse::<Authority>().ok());
        let host =
            host.ok_or(Faults::one("Host", "is needed to make the URL; or set --public-url"))?;
        let secure = text("x-forwarded-proto").is_some_and(|scheme| scheme.starts_with("https"));
        Ok(Self(format!("{}://{host}", if secure { "https" } else { "http" })))
    }
}

impl IntoParams for IfMatch {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        header_parameter("If-Match", "An `ETag` from an earlier answer. A stale one is a 412.")
    }
}

impl IntoParams for IdempotencyKey {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        header_parameter("Idempotency-Key", "For a day, a repeat with the same key does nothing.")
    }
}

fn header_parameter(name: &str, about: &str) -> Vec<Parameter> {
    let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Header);
    let parameter = parameter.required(Required::False).description(Some(about));
    vec![parameter.schema(Some(String::schema())).build()]
}
