//! A lenient view of JSON, which borrows from the body.
//!
//! Senders change a field's type between versions and between test and real notifications, and one
//! odd field must not lose an alarm. So a field of the wrong type reads as absent, and each reader
//! decides what it cannot do without. No tree is built, whatever the body holds.

use std::{borrow::Cow, fmt};

use chrono::{Datelike, SubsecRound};
use serde::{
    Deserializer as _,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::{Deserializer, value::RawValue};

use crate::domain::{Time, value::number::Number};

/// The text of one well-formed value. A field that is left out is `null`.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self::new)
    }

    fn new(raw: &'a RawValue) -> Self {
        Self(raw.get())
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether this is the string `word`, in any case.
    pub fn is(self, word: &str) -> bool {
        self.text().is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    /// The named fields of an object, in one pass.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let mut found = [Self::NULL; N];
        self.each_field(|name, value| {
            if let Some((_, slot)) = names.iter().zip(&mut found).find(|(it, _)| **it == name) {
                *slot = value;
            }
        });
        found
    }

    pub fn get(self, name: &str) -> Self {
        let [value] = self.pick([name]);
        value
    }

    /// The item of a list that has exactly one.
    pub fn only_item(self) -> Self {
        let mut only = None;
        self.each_item(|item| only = Some(if only.is_none() { item } else { Self::NULL }));
        only.unwrap_or(Self::NULL)
    }

    pub fn each_field(self, mut visit: impl FnMut(&str, Self)) {
        if self.is_object() {
            self.walk(|name, value| visit(&name.text().unwrap_or(name.0.into()), value));
        }
    }

    pub fn each_item(self, mut visit: impl FnMut(Self)) {
        if self.is_list() {
            self.walk(|_, item| visit(item));
        }
    }

    fn walk(self, visit: impl FnMut(Self, Self)) {
        // This cannot fail: the text is a well-formed object or list, and its parts stay raw.
        let _ = Deserializer::from_str(self.0).deserialize_any(Walk(visit));
    }

    /// A string's content, or a number as it was written.
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Some(plain.into()),
            Some(_) => serde_json::from_str::<String>(self.0).ok().map(Cow::Owned),
            None => {
                self.0.starts_with(|c: char| c == '-' || c.is_ascii_digit()).then(|| self.0.into())
            }
        }
    }

    /// Text that is not blank.
    pub fn id(self) -> Option<Cow<'a, str>> {
        self.text().filter(|text| !text.trim().is_empty())
    }

    /// A finite number, quoted or not.
    pub fn number(self) -> Option<Number> {
        Number::new(self.text()?.trim().parse().ok()?)
    }

    /// An RFC 3339 time, whose offset may lack its colon as CloudWatch's does.
    pub fn time(self) -> Option<Time> {
        real(self.text()?.parse().ok()?)
    }

    pub fn epoch_seconds(self) -> Option<Time> {
        real(Time::from_timestamp(self.number()?.as_integer()?, 0)?)
    }

    pub fn epoch_millis(self) -> Option<Time> {
        real(Time::from_timestamp_millis(self.number()?.as_integer()?)?)
    }
}

/// Senders write "never" as the year 1 or as the epoch. What is left is cut to the microseconds
/// that Postgres keeps, so that a time still equals itself once it has been stored.
fn real(time: Time) -> Option<Time> {
    (time.timestamp() > 0 && time.year() <= 9999).then(|| time.trunc_subsecs(6))
}

/// Calls a function with each name and value. The items of a list have `null` for a name.
struct Walk<F>(F);

impl<'a, F: FnMut(Json<'a>, Json<'a>)> Visitor<'a> for Walk<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some((name, value)) = fields.next_entry()? {
            self.0(Json::new(name), Json::new(value));
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(Json::NULL, Json::new(item));
        }
        Ok(())
    }
}
