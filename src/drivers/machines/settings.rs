//! The config keys that every driver of machines has.

use std::num::NonZeroU16;

use crate::domain::{
    input::reader::Fields, reconcile::driver::machine::Choices, value::seconds::Seconds,
};

/// The longest that a create waits for the cloud to find its machine a place.
pub(super) const QUEUE_PATIENCE: Seconds = Seconds::new(10);

#[derive(Debug, Clone)]
pub struct Settings {
    /// What members are spread over. If there are none, the cloud chooses.
    pub zones: Vec<String>,
    pub(super) port: Option<NonZeroU16>,
    pub(super) listing: ListingTimes,
    /// For each request to the cloud.
    pub timeout: Seconds,
}

/// How a cloud's list of machines behaves.
#[derive(Debug, Clone, Copy)]
pub struct ListingTimes {
    /// The least time between two listings.
    pub interval: Seconds,
    /// The longest that a new machine takes to be listed.
    pub lag: Seconds,
}

impl Settings {
    /// `usual` has the cloud's defaults for `list_interval` and `list_lag`.
    pub fn read(fields: &mut Fields<'_>, timeout: Seconds, usual: ListingTimes) -> Self {
        let interval = at_most(fields, "list_interval", Seconds::new(60)).unwrap_or(usual.interval);
        let lag = at_most(fields, "list_lag", Seconds::new(120)).unwrap_or(usual.lag);
        Self {
            zones: choices(fields, "zones"),
            port: fields.optional("port"),
            listing: ListingTimes { interval, lag },
            timeout,
        }
    }

    /// A call may watch the list both before and after its request.
    pub fn longest_call(&self) -> Seconds {
        Seconds::new(2 * self.longest_watch().get() + self.timeout.get() + QUEUE_PATIENCE.get())
    }

    /// It is also how far into a call an order can begin, and still have time to end.
    pub(super) fn longest_watch(&self) -> Seconds {
        Seconds::new(self.listing.lag.get() + 2 * self.listing.interval.get() + self.timeout.get())
    }
}

/// A key that takes one value or a list, and may be left out.
pub fn choices(fields: &mut Fields<'_>, key: &'static str) -> Vec<String> {
    fields.optional(key).map(|Choices(all)| all).unwrap_or_default()
}

fn at_most(fields: &mut Fields<'_>, key: &'static str, most: Seconds) -> Option<Seconds> {
    let given = fields.optional(key)?;
    if given > most {
        fields.fault(key, format!("must be at most {most}"));
    }
    Some(given)
}
