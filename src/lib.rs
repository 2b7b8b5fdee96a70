//! The inside of the `tidegate` binary.
//!
//! This library exists so that tests and benchmarks can reach in. It is not a public API, and
//! changes without notice. `docs/architecture.md` is the map.

pub mod domain;
pub mod drivers;
