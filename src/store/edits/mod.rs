//! Loading what an edit needs, and saving what it did.
//!
//! Each takes a number of statements that depends on the kinds of resource, and not on how many
//! there are. A statement that has nothing to do is not sent.

mod fleets;
mod load;
mod save;

pub use self::{
    fleets::holders,
    load::{load, reserve_ids, snapshot},
    save::save,
};
