//! Waiting on conditions.

use std::{
    fmt::Debug,
    time::{Duration, Instant},
};

/// Long, so that a busy machine is not taken for a fault. A passing test never waits this long.
pub const PATIENCE: Duration = Duration::from_mins(1);

/// Repeats `attempt` until it succeeds. Fails with its last error.
pub async fn eventually<T, E: Debug>(mut attempt: impl AsyncFnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(error) => assert!(Instant::now() < deadline, "gave up waiting: {error:?}"),
        }
        tokio::time::sleep(Duration::from_millis(40)).await;
    }
}

/// Waits until `probe` gives `expected`.
pub async fn eventually_eq<T: PartialEq + Debug>(expected: T, mut probe: impl AsyncFnMut() -> T) {
    eventually(async || {
        let found = probe().await;
        if found == expected { Ok(()) } else { Err(format!("{found:?} is not {expected:?}")) }
    })
    .await;
}
