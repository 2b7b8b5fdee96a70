//! Errors, as `application/problem+json` (RFC 9457).

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// The name of the HTTP status.
    pub title: String,
    pub status: u16,
    /// What is wrong, and what to do about it.
    pub detail: String,
    /// Every fault of the input. Empty when the input is not at fault.
    pub errors: Vec<FieldError>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FieldError {
    /// A path such as `steps[1].lower_bound`. Empty for the input as a whole.
    pub field: String,
    pub message: String,
}
