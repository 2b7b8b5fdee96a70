//! Tokens, and browsers that are signed in.

pub mod sign_ins;
pub mod tokens;
