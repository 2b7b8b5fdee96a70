//! Signing in and out.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use maud::html;

use super::{
    destination::Destination,
    failure::Result,
    layout::Page,
    params::Params,
    visitor::{Cookie, Posted},
    widgets::{Tone, notice},
};
use crate::{
    app,
    domain::auth::secret::Secret,
    http::{Context, extract::BaseUrl},
};

pub async fn show(base: BaseUrl, headers: HeaderMap, query: Params) -> Response {
    // Keep the cookie: a new one would invalidate the forms in other tabs.
    if let Some(cookie) = Cookie::read(&headers) {
        return page(&cookie, &query, None).into_response();
    }
    let cookie = Cookie::anonymous();
    (cookie.header(&base), page(&cookie, &query, None)).into_response()
}

pub async fn sign_in(
    State(context): State<Context>,
    base: BaseUrl,
    Posted { form, cookie }: Posted,
) -> Result<Response> {
    let token = Secret::new(form.text("token").unwrap_or_default());
    let secret = match context.app.sign_in(&token).await {
        Err(error @ (app::Error::Unauthenticated | app::Error::Forbidden(_))) => {
            let page = page(&cookie, &form, Some(&error.to_string()));
            return Ok((StatusCode::FORBIDDEN, page).into_response());
        }
        secret => secret?,
    };
    context.app.sign_out(&cookie.0).await?;
    let next = Destination::read(&form).link();
    Ok((Cookie(secret).header(&base), Redirect::to(&next)).into_response())
}

pub async fn sign_out(
    State(context): State<Context>,
    base: BaseUrl,
    Posted { cookie, .. }: Posted,
) -> Result<Response> {
    context.app.sign_out(&cookie.0).await?;
    Ok((Cookie::anonymous().header(&base), Redirect::to("/sign-in")).into_response())
}

fn page(cookie: &Cookie, params: &Params, refusal: Option<&str>) -> Page<'static> {
    let content = html! {
        section.card.narrow {
            h1 { "Sign in" }
            p.quiet { "See how big each group is, and why." }
            @if let Some(refusal) = refusal { (notice(Tone::Bad, refusal)) }
            form.stack method="post" action="/sign-in" {
                (cookie.proof_field())
                (Destination::read(params).hidden_fields())
                label for="token" { "API token" }
                input #token name="token" type="password" autocomplete="current-password"
                    required autofocus aria-describedby="token-help";
                button.primary { "Sign in" }
            }
            p.quiet.small #token-help {
                "Any viewer, operator or admin token will do. The first one is the value of "
                code { "TIDEGATE_ADMIN_TOKEN" } ", or is in the file " code { "admin-token" }
                " in the server's data folder. " code { "tidegate demo" } " prints its own."
            }
        }
    };
    Page::new("Sign in", content)
}
