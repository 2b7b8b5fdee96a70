//! Running CPU-heavy work without blocking other requests.

use tokio::{
    runtime::{Handle, RuntimeFlavor},
    task::block_in_place,
};

/// Runs `work`. If it `may_be_long`, another thread serves this one's other requests meanwhile.
pub fn compute<T>(may_be_long: bool, work: impl FnOnce() -> T) -> T {
    if may_be_long && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread {
        block_in_place(work)
    } else {
        work()
    }
}
