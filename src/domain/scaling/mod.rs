//! From a request to a group's new size.
//!
//! - A *request* comes from an operator, a webhook or a timer.
//! - A *reading* is the value and threshold that come with an alarm.
//! - An *adjustment* is a change that is asked for, such as "add 2".
//! - A *decision* is what came of a request, and why. Each is a row of the history (`activity`).
//!
//! `decide` allows or refuses one adjustment. `policy_set` works out how a group's policies
//! restrict each other. `loaded_group` uses both to decide requests in order.

pub mod activity;
pub mod adjustment;
pub mod decide;
pub mod decision;
pub mod loaded_group;
pub mod policy_set;
pub mod request;
