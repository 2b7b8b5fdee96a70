//! The rules and the planner in a closed loop with a world that misbehaves.
//!
//! Each seed picks a group and some kinds of fault, lets those strike for a while, and then lets
//! the world calm down. `checker` holds the invariants, and judges only by what the world sees.
//!
//! `SEEDS=0..100000` runs more seeds. With `SEEDS=7..8`, a failure prints all that happened.

mod care;
mod checker;
mod faults;
mod metric;
mod provider;
mod releases;
mod replica;
mod scenario;
mod world;

use std::{
    collections::BTreeMap,
    fmt::Write,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
};

use tidegate::domain::scaling::decision::Reason;

use self::world::World;

const DEFAULT_SEEDS: Range<u64> = 0..2000;

/// Milliseconds since the start of a run, by a clock that is always right.
type Millis = i64;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return DEFAULT_SEEDS };
    let (first, end) = text.split_once("..").expect("SEEDS is a range, such as 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_fault_breaks_an_invariant_and_all_converges_when_they_stop() {
    let (seeds, mut failures, mut reasons) = (seeds(), Vec::new(), BTreeMap::new());
    for seed in seeds.clone() {
        let mut world = World::new(seed, seeds.end - seeds.start == 1);
        if catch_unwind(AssertUnwindSafe(|| world.run())).is_err() {
            let mut report = format!("seed {seed}: {:?} {:?}", world.scenario, world.releases);
            world.log.lines().for_each(|line| write!(report, "\n{line}").unwrap());
            failures.push(report);
        }
        assert!(failures.len() < 5, "{}", failures.join("\n"));
        for reason in world.reasons {
            *reasons.entry(reason).or_insert(0_u64) += 1;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));

    println!("runs that met each reason: {reasons:?}");
    // A world too tame to reach these would pass whatever the code did.
    for reason in [
        Reason::MemberFailed,
        Reason::MemberRecovered,
        Reason::MemberFinished,
        Reason::MemberWaiting,
        Reason::HookTimedOut,
        Reason::MemberForced,
        Reason::MassFailure,
        Reason::TrialReady,
        Reason::MassFailureEnded,
        Reason::MembersFailing,
        Reason::CountRestored,
        Reason::PlatformRollout,
        Reason::DriverError,
        Reason::Clamped,
        Reason::CanaryPassed,
        Reason::RolloutDone,
        Reason::RolledBack,
        Reason::RolloutResumed,
        Reason::MemberExpired,
    ] {
        assert!(reasons.contains_key(&reason) || seeds != DEFAULT_SEEDS, "no {reason}");
    }
}
