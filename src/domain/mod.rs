//! The rules. Pure and synchronous: no clock, SQL, HTTP or tokio.

pub mod driver;
pub mod fault;
pub mod keyword;
pub mod name;
pub mod notification;
pub mod number;
pub mod seconds;
pub mod size;
pub mod webhook;

/// An instant. Every one that decides anything comes from the database's clock.
pub type Time = chrono::DateTime<chrono::Utc>;
