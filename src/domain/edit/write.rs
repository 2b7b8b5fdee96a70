//! The ways to write a draft: create, put and patch.

use super::EditError;
use crate::domain::{
    input::warning::Warning,
    value::{
        id::{Precondition, Version},
        name::Name,
    },
};

#[derive(Debug, Clone)]
pub enum Write {
    /// The draft names a resource that must not exist yet.
    Create,
    /// The draft is the whole definition of a resource that may exist.
    Put(Name, Precondition),
    /// The draft has some fields of a resource that must exist.
    Patch(Name, Precondition),
}

impl Write {
    pub fn put(name: &Name) -> Self {
        Self::Put(name.clone(), Precondition::None)
    }

    pub fn patch(name: &Name) -> Self {
        Self::Patch(name.clone(), Precondition::None)
    }

    /// The name in the resource's address.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Create => None,
            Self::Put(name, _) | Self::Patch(name, _) => Some(name),
        }
    }

    pub fn may_create(&self) -> bool {
        !matches!(self, Self::Patch(..))
    }

    pub(super) fn expect(&self, stored: Option<Version>) -> Result<(), EditError> {
        match self {
            Self::Create => Ok(()),
            Self::Put(_, precondition) | Self::Patch(_, precondition) => {
                expect(precondition, stored)
            }
        }
    }
}

pub(super) fn expect(
    precondition: &Precondition,
    stored: Option<Version>,
) -> Result<(), EditError> {
    precondition.holds(stored).then_some(()).ok_or(EditError::Stale)
}

/// A resource after a write.
#[derive(Debug, Clone)]
pub struct Saved<T> {
    pub value: T,
    pub created: bool,
}

impl<T> Saved<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Saved<U> {
        Saved { value: convert(self.value), created: self.created }
    }
}

/// The name of a resource that was written, and the warnings about its draft.
pub(super) type Written = (Saved<Name>, Vec<Warning>);
