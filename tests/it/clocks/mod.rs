//! A database clock that is set forward or back. All but `server` move a pretend clock.

mod postgres;
mod schedules;
mod server;
mod steps;
mod timers;
