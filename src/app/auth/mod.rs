//! Checking tokens, managing them, and signing in to the dashboard.

pub mod sign_ins;
pub mod tokens;
