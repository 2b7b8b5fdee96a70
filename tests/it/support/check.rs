//! Ways to check what came back.

use chrono::{DateTime, Utc};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// Asserts that `found` has each field of `expected`, at any depth. It may have more.
#[track_caller]
#[expect(clippy::needless_pass_by_value, reason = "callers write `json!` in place")]
pub fn assert_has(found: &Value, expected: Value) {
    assert!(has(found, &expected), "expected {expected}\nin {found}");
}

fn has(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) if !expected.is_empty() => {
            expected.iter().all(|(name, value)| found.get(name).is_some_and(|it| has(it, value)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| has(a, b))
        }
        // 70 and 70.0 are one number.
        (Value::Number(found), Value::Number(expected)) => found.as_f64() == expected.as_f64(),
        _ => found == expected,
    }
}

#[track_caller]
pub fn time(value: &Value) -> DateTime<Utc> {
    value.as_str().unwrap().parse().unwrap()
}

/// A property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
