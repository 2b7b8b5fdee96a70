//! What surrounds every page.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::{assets, visitor::Visitor};

pub struct Page<'a> {
    title: &'a str,
    content: Markup,
    live: Option<Live<'a>>,
}

/// The script fetches `source` now and then, and swaps in the parts marked `data-live`.
struct Live<'a> {
    visitor: &'a Visitor,
    source: String,
    seconds: u32,
}

impl<'a> Page<'a> {
    pub fn new(title: &'a str, content: Markup) -> Self {
        Self { title, content, live: None }
    }

    pub fn live(self, visitor: &'a Visitor, source: String, seconds: u32) -> Self {
        Self { live: Some(Live { visitor, source, seconds }), ..self }
    }
}

impl IntoResponse for Page<'_> {
    fn into_response(self) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · tidegate" }
                    link rel="icon" href=(assets::address("icon.svg"));
                    link rel="stylesheet" href=(assets::address("style.css"));
                    script type="module" src=(assets::address("live.js")) {}
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.bar {
                        a.brand href="/" {
                            img src=(assets::address("icon.svg")) alt="" width="24" height="24";
                            "tidegate"
                        }
                        @if let Some(live) = &self.live { (account(live)) }
                    }
                    main #main { (self.content) }
                }
            }
        };
        Html(page.into_string()).into_response()
    }
}

fn account(Live { visitor, source, seconds }: &Live<'_>) -> Markup {
    html! {
        nav aria-label="Site" { a href="/" { "Groups" } a href="/docs/" { "API" } }
        button.plain #live type="button" hidden data-source=(source) data-seconds=(seconds) {}
        span.who { (visitor.grant.name) " " span.tag { (visitor.grant.role) } }
        form method="post" action="/sign-out" {
            (visitor.cookie.proof_field())
            button.plain #sign-out { "Sign out" }
        }
    }
}
