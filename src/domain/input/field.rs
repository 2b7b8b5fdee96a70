//! One field of a draft: a resource as a user wrote it, before it is checked.
//!
//! A field that could not be read keeps its faults, so that checking a draft reports those
//! together with the faults between fields. A draft is checked over what is stored for an edit,
//! and over nothing for a new definition, so both follow the same rules.

use super::fault::Faults;
use crate::domain::value::name::Name;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Field<T> {
    #[default]
    Absent,
    /// The same as absent, except that in an edit it resets the field.
    Null,
    Invalid(Faults),
    Given(T),
}

impl<T> Field<T> {
    /// Falls back to what is stored if the field was left out.
    pub fn over(self, stored: Option<T>) -> Self {
        match self {
            Self::Absent => stored.into(),
            written => written,
        }
    }

    /// Whether the user wrote a value, readable or not.
    pub fn is_set(&self) -> bool {
        matches!(self, Self::Given(_) | Self::Invalid(_))
    }

    pub fn given(&self) -> Option<&T> {
        match self {
            Self::Given(value) => Some(value),
            _ => None,
        }
    }

    pub fn optional(self, name: &str, faults: &mut Faults) -> Option<T> {
        match self {
            Self::Absent | Self::Null => None,
            Self::Invalid(inner) => faults.keep(name, Err(inner)),
            Self::Given(value) => Some(value),
        }
    }

    /// `hint` says what to write, and follows "is required: ".
    pub fn required(self, name: &str, hint: &str, faults: &mut Faults) -> Option<T> {
        if !self.is_set() {
            faults.add(name, format!("is required: {hint}"));
        }
        self.optional(name, faults)
    }
}

impl<T> Field<Vec<T>> {
    /// The list's items, or an empty slice if no list was given.
    pub fn items(&self) -> &[T] {
        self.given().map_or(&[], Vec::as_slice)
    }
}

impl Field<Name> {
    /// The name of a resource, which its address may already give.
    pub fn named(self, addressed: Option<&Name>, faults: &mut Faults) -> Option<Name> {
        let Some(addressed) = addressed else {
            return self.required("name", "a name such as \"web\"", faults);
        };
        if self.optional("name", faults).is_some_and(|written| written != *addressed) {
            faults.add("name", format!("cannot change: leave it out, or write \"{addressed}\""));
        }
        Some(addressed.clone())
    }
}

impl<T> From<Option<T>> for Field<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Self::Given)
    }
}
