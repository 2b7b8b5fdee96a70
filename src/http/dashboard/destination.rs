//! Where a visitor was going when they were asked to sign in.

use maud::{Markup, html};

use super::{params::Params, widgets::group_path};
use crate::domain::value::{name::Name, seconds::Seconds};

/// A group's page, or else the list. It holds no address, so no link can send somebody on to
/// another site.
pub struct Destination {
    group: Option<Name>,
    /// The time span of the group's charts.
    span: Option<Seconds>,
}

impl Destination {
    pub fn new(group: Option<Name>, params: &Params) -> Self {
        Self { span: group.as_ref().and(params.optional("span").ok().flatten()), group }
    }

    /// From the sign-in page's address, or from its form.
    pub fn read(params: &Params) -> Self {
        Self::new(params.optional("group").ok().flatten(), params)
    }

    pub fn link(&self) -> String {
        self.query().link(&self.group.as_ref().map_or_else(|| "/".to_owned(), group_path))
    }

    pub fn sign_in_link(&self) -> String {
        let query = match &self.group {
            Some(group) => self.query().with("group", group),
            None => self.query(),
        };
        query.link("/sign-in")
    }

    pub fn hidden_fields(&self) -> Markup {
        html! {
            @if let Some(group) = &self.group { input type="hidden" name="group" value=(group); }
            @if let Some(span) = self.span { input type="hidden" name="span" value=(span); }
        }
    }

    fn query(&self) -> Params {
        self.span.map(|span| Params::default().with("span", &span)).unwrap_or_default()
    }
}
