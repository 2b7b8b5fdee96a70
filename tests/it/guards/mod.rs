//! What keeps out the wrong caller, and the wrong input.

mod caps;
mod parsers;
mod roles;
