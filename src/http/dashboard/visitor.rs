//! Who is at the browser, and whether a form is one that we gave them.

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
};
use maud::{Markup, html};

use super::{
    destination::Destination,
    failure::{Failure, Result},
    layout::Page,
    params::Params,
};
use crate::{
    app,
    domain::{
        auth::{access::Principal, secret::Secret},
        value::name::Name,
    },
    http::{
        Context, Problem,
        body::Body,
        extract::{BaseUrl, Path},
    },
};

const COOKIE: &str = "tidegate_session";
const PROOF_FIELD: &str = "csrf";
const FORM_LIMIT: usize = 8 << 10;

/// The secret in a browser's cookie. Before sign-in it identifies nobody.
pub struct Cookie(pub Secret);

impl Cookie {
    pub fn anonymous() -> Self {
        Self(Secret::from_random("anonymous", rand::random()))
    }

    pub fn read(headers: &HeaderMap) -> Option<Self> {
        // Other programs on this host may have set cookies that are not ASCII.
        let lines = headers.get_all(header::COOKIE).iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        let (_, secret) = pairs.find(|(name, value)| *name == COOKIE && !value.is_empty())?;
        Some(Self(Secret::new(secret)))
    }

    /// `Lax` lets a link in an alert open a group's page. No GET changes anything.
    pub fn header(&self, BaseUrl(base): &BaseUrl) -> [(HeaderName, String); 1] {
        let secure = if base.starts_with("https:") { "; Secure" } else { "" };
        let secret = self.0.expose();
        [(header::SET_COOKIE, format!("{COOKIE}={secret}; Path=/; HttpOnly; SameSite=Lax{secure}"))]
    }

    /// The CSRF token. Another site cannot know it, and it does not reveal the cookie.
    fn proof(&self) -> Secret {
        Secret::new(hex::encode(Secret::new(format!("form:{}", self.0.expose())).hash().0))
    }

    /// The hidden field that every posted form needs.
    pub fn proof_field(&self) -> Markup {
        html! { input type="hidden" name=(PROOF_FIELD) value=(self.proof().expose()); }
    }
}

/// Somebody who is signed in.
pub struct Visitor {
    pub grant: Principal,
    pub cookie: Cookie,
}

impl Visitor {
    /// Shows who they are on a page, whose script then fetches `source` now and then, and swaps in
    /// the parts marked `data-live`.
    pub fn live<'a>(&self, page: Page<'a>, source: &str, seconds: u32) -> Page<'a> {
        page.with_account(html! {
            nav aria-label="Site" { a href="/" { "Groups" } a href="/docs/" { "API" } }
            button.plain #live type="button" hidden data-source=(source) data-seconds=(seconds) {}
            span.who { (self.grant.name) " " span.tag { (self.grant.role) } }
            form method="post" action="/sign-out" {
                (self.cookie.proof_field())
                button.plain #sign-out { "Sign out" }
            }
        })
    }
}

impl FromRequestParts<Context> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self> {
        if let Some(cookie) = Cookie::read(&parts.headers) {
            match context.app.signed_in(&cookie.0).await {
                Err(app::Error::Unauthenticated) => {}
                grant => return Ok(Self { grant: grant?, cookie }),
            }
        }
        let group = GroupName::from_request_parts(parts, context).await.ok();
        let Ok(query) = Params::from_request_parts(parts, context).await;
        Err(Failure::SignedOut(Destination::new(group.map(|GroupName(name)| name), &query)))
    }
}

/// The group that the path names.
pub struct GroupName(pub Name);

impl FromRequestParts<Context> for GroupName {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self> {
        Ok(Self(Path::from_request_parts(parts, context).await?.0))
    }
}

/// A form that was posted from one of our own pages. There is no other way to read a body here.
pub struct Posted {
    pub form: Params,
    pub cookie: Cookie,
}

impl FromRequest<Context> for Posted {
    type Rejection = Failure;

    async fn from_request(request: Request, context: &Context) -> Result<Self> {
        // A sibling host can plant a cookie whose proof it knows, but this header exposes it.
        let site = request.headers().get("sec-fetch-site");
        let ours = site.is_none_or(|site| site == "same-origin" || site == "none");
        let cookie = Cookie::read(request.headers()).filter(|_| ours);
        let form = Params::parse(Body::read(request, FORM_LIMIT, context).await?.bytes());
        // Digests are compared, so the time taken says nothing about the proof.
        let given = form.text(PROOF_FIELD).map(|proof| Secret::new(proof).hash());
        let cookie = cookie.filter(|cookie| given == Some(cookie.proof().hash()));
        let detail = "nothing was done, because this form is out of date or came from another \
                      site; allow cookies, reload the page and try again";
        Ok(Self { form, cookie: cookie.ok_or(Problem::new(StatusCode::FORBIDDEN, detail))? })
    }
}
