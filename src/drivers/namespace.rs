//! The config key `namespace`.

use crate::domain::{input::reader::Fields, value::name::Name};

/// Kubernetes and Nomad have the same name for the one that always exists.
pub fn read(fields: &mut Fields<'_>) -> Option<Name> {
    fields.optional("namespace").or_else(|| "default".parse().ok())
}
