//! The fields of a query string or a form.

use std::{collections::BTreeMap, convert::Infallible};

use axum::{extract::FromRequestParts, http::request::Parts};
use url::form_urlencoded;

use crate::{
    domain::input::{fault::Faults, field::Field},
    wire::Input,
};

/// A field that was left empty is one that was left out. There is no `Debug`: a field may be a token.
#[derive(Clone, Default)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn parse(bytes: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(bytes).filter(|(_, value)| !value.trim().is_empty());
        Self(pairs.map(|(name, value)| (name.into_owned(), value.trim().to_owned())).collect())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Reads a field by the API's rules.
    pub fn field<T: Input>(&self, name: &str) -> Field<T> {
        let read = |text: &str| T::read(&text.into()).map_or_else(Field::Invalid, Field::Given);
        self.text(name).map_or(Field::Absent, read)
    }

    pub fn optional<T: Input>(&self, name: &str) -> Result<Option<T>, Faults> {
        self.parsed(name, |text| T::read(&text.into()))
    }

    pub fn required<T: Input>(&self, name: &str) -> Result<T, Faults> {
        self.optional(name)?.ok_or_else(|| Faults::one(name, "is required"))
    }

    pub fn parsed<T, E: Into<Faults>>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Faults> {
        let mut faults = Faults::default();
        let value = self.text(name).and_then(|text| faults.keep(name, parse(text)));
        faults.finish(Some(value))
    }

    pub fn with(&self, name: &str, value: &(impl ToString + ?Sized)) -> Self {
        let mut params = self.clone();
        params.0.insert(name.to_owned(), value.to_string());
        params
    }

    pub fn without(&self, name: &str) -> Self {
        let mut params = self.clone();
        params.0.remove(name);
        params
    }

    /// A link to `path` with these fields.
    pub fn link(&self, path: &str) -> String {
        match form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish() {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::parse(parts.uri.query().unwrap_or_default().as_bytes()))
    }
}
