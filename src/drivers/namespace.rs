//! The config key `namespace`.

use crate::domain::{name::Name, reader::Fields};

/// Kubernetes and Nomad have the same name for the one that always exists.
pub fn read(fields: &mut Fields<'_>) -> Option<Name> {
    fields.optional("namespace").or_else(|| "default".parse().ok())
}
