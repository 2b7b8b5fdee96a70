//! Errors as pages.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::{layout::Page, params::Params, widgets::sentence};
use crate::{domain::value::name::Name, http::Problem};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    /// Nobody is signed in. After signing in, the visitor goes to this group, or to the list.
    SignedOut(Option<Name>),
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
            Self::SignedOut(group) => {
                let query = group.map(|group| Params::default().with("group", &group));
                return Redirect::to(&query.unwrap_or_default().link("/sign-in")).into_response();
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
