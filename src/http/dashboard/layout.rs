//! What surrounds every page.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::assets;

pub struct Page<'a> {
    title: &'a str,
    content: Markup,
    /// The rest of the top bar, for somebody who is signed in.
    account: Option<Markup>,
}

impl<'a> Page<'a> {
    pub fn new(title: &'a str, content: Markup) -> Self {
        Self { title, content, account: None }
    }

    pub fn with_account(self, account: Markup) -> Self {
        Self { account: Some(account), ..self }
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
                        @if let Some(account) = &self.account { (account) }
                    }
                    main #main { (self.content) }
                }
            }
        };
        Html(page.into_string()).into_response()
    }
}
