//! Loading what an edit needs, and saving what it did.
//!
//! Each takes a number of statements that depends on the kinds of resource, and not on how many
//! there are. A statement that has nothing to do is not sent.

pub mod audit;
pub mod aws_metadata;
mod drivers;
mod load;
pub mod owners;
mod save;

pub use self::{
    drivers::holders,
    load::{load, reserve_ids, snapshot},
    save::save,
};
