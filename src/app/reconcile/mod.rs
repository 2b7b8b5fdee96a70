//! The reconciler's transactions.

pub mod rounds;
pub mod services;
