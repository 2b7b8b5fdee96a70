//! The config key `namespace`.

use crate::domain::{input::reader::Fields, value::name::Name};

/// Kubernetes and Nomad both call their default namespace `default`.
pub fn read(fields: &mut Fields<'_>) -> Option<Name> {
    fields.optional("namespace").or_else(|| "default".parse().ok())
}
