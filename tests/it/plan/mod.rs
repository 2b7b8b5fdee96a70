//! The planner and the settling of changes, in a simulated world with a clock of its own.

mod failures;
mod members;
mod properties;
mod settling;
mod world;
