//! How decisions are made: the worked cases in `tests/cases`, and what must hold for any input.

mod cases;
mod decisions;
mod model;
mod readers;
mod steps;
mod strategies;
mod timelines;

use serde_json::Value;

fn load(file: &str) -> Vec<Value> {
    let path = format!("{}/tests/cases/{file}.json", env!("CARGO_MANIFEST_DIR"));
    let file: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases = list(&file["cases"]).to_vec();
    assert!(!cases.is_empty());
    cases
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
