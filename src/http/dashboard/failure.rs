//! Errors as pages.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::{destination::Destination, layout::Page, widgets::sentence};
use crate::http::Problem;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    /// Nobody is signed in.
    SignedOut(Destination),
    Problem(Problem),
}

impl<E: Into<Problem>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Problem(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let problem = match self {
            Self::Problem(problem) => problem,
            Self::SignedOut(destination) => {
                return Redirect::to(&destination.sign_in_link()).into_response();
            }
        };
        let status = problem.status();
        let title = status.canonical_reason().unwrap_or("Error");
        let content = html! {
            section.card.narrow {
                h1 { (title) }
                p role="alert" { (sentence(problem.detail())) }
                p { a href="/" { "Back to the groups" } }
            }
        };
        (status, Page::new(title, content)).into_response()
    }
}
