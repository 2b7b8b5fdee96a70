//! Errors as responses.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::{
    app,
    domain::{auth::access::Forbidden, input::fault::Faults},
    wire,
};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Problem {
    status: StatusCode,
    detail: String,
    faults: Faults,
    /// How to authenticate, for a 401.
    challenge: &'static str,
}

impl Problem {
    pub const MEDIA_TYPE: &str = "application/problem+json";

    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let challenge = r#"Bearer realm="tidegate""#;
        Self { status, detail: detail.into(), faults: Faults::default(), challenge }
    }

    /// Some senders give their password only after they have been asked for it this way.
    pub fn asking_for_basic(self) -> Self {
        Self { challenge: r#"Basic realm="tidegate""#, ..self }
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }

    pub fn is_callers_fault(&self) -> bool {
        self.status.is_client_error()
    }
}

impl From<app::Error> for Problem {
    fn from(error: app::Error) -> Self {
        let status = match error {
            app::Error::Invalid(faults) => return faults.into(),
            app::Error::Unauthenticated => StatusCode::UNAUTHORIZED,
            app::Error::Forbidden(_) => StatusCode::FORBIDDEN,
            app::Error::NotFound(_) => StatusCode::NOT_FOUND,
            app::Error::Conflict(_) | app::Error::Aws(_) => StatusCode::CONFLICT,
            app::Error::Stale => StatusCode::PRECONDITION_FAILED,
            // Every sender retries after a 503, but not all do after a 429 or a 500.
            app::Error::Unavailable | app::Error::Busy(_) | app::Error::TooSlow => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            app::Error::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl From<Faults> for Problem {
    fn from(faults: Faults) -> Self {
        let problem = Self::new(StatusCode::UNPROCESSABLE_ENTITY, faults.to_string());
        Self { faults, ..problem }
    }
}

impl From<Forbidden> for Problem {
    fn from(forbidden: Forbidden) -> Self {
        app::Error::from(forbidden).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let errors = self.faults.iter().cloned();
        let body = wire::Problem {
            title: self.status.canonical_reason().unwrap_or("Error").to_owned(),
            status: self.status.as_u16(),
            detail: self.detail,
            errors: errors
                .map(|it| wire::FieldError { field: it.field, message: it.message })
                .collect(),
        };
        let mut response = (self.status, Json(body)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(Self::MEDIA_TYPE));
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static(self.challenge));
        } else if self.status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
