//! What all drivers of virtual machines share. A cloud needs only a [`Provider`].
//!
//! Machines cost money, and a cloud's list lags behind its creates and deletes. So:
//!
//! - a create that may be a repeat first watches the list for as long as that can lag;
//! - a create or a delete ends once the list shows it, so that every replica sees the same;
//! - if the list lags for longer still, this process corrects it from memory.

mod cloud;
mod driver;
mod labels;
mod listing;
mod members;
mod memory;
mod placement;
mod provider;
mod settings;

pub use self::{
    driver::Machines,
    labels::INSTALLATION,
    provider::{Created, Labels, Machine, Order, Page, Placement, Provider, State},
    settings::{ListingTimes, Settings, choices},
};
