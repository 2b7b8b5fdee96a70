//! Reading what users write, and saying what is wrong with it.
//!
//! - A *draft* is a definition as it was written, before it is checked. It is made of
//!   [`field::Field`]s.
//! - A *fault* is one thing wrong with an input: the field, and how to correct it.
//! - A *warning* is about something that is allowed, but probably not meant.

pub mod fault;
pub mod field;
pub mod reader;
pub mod warning;
