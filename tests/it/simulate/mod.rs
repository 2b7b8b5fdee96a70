//! `tidegate simulate` and `tune`. Only `server` needs a server.

mod benchmark;
mod cloudwatch;
mod decisions;
mod origins;
mod properties;
mod reports;
mod scores;
mod server;
mod traces;
mod tune;

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{metrics::with, support::Launch};

/// Monday, 4 January 2027, 09:00 UTC.
const START: i64 = 1_799_053_200;

/// A folder with `web.json` and `trace.csv`, in which the real binary runs.
struct Desk(TempDir);

impl Desk {
    fn new(manifest: &Value, trace: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("web.json", &manifest.to_string());
        desk.write("trace.csv", trace);
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Launch::default().command();
        command.current_dir(&self.0).args([name, "-f", "web.json"]);
        command
    }

    fn run(&self, flags: &[&str]) -> Output {
        self.command("simulate").args(["--trace", "trace.csv"]).args(flags).output().unwrap()
    }

    fn report(&self, flags: &[&str]) -> Value {
        let output = self.run(&[flags, &["--json"]].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// What it says on standard error, having exited with `code`.
    fn complaint(&self, flags: &[&str], code: i32) -> String {
        let output = self.run(flags);
        assert_eq!(output.status.code(), Some(code));
        String::from_utf8(output.stderr).unwrap()
    }
}

/// One sample a minute from [`START`].
fn minutes(values: &[f64]) -> String {
    let rows = (0..).zip(values).map(|(minute, value)| format!("{},{value}", START + 60 * minute));
    rows.collect::<Vec<_>>().join("\n")
}

/// A manifest of the group `web`, which has 2 members and may have 1 to 10.
fn web(fields: &Value) -> Value {
    let group = json!({"name": "web", "min_size": 1, "max_size": 10, "desired_capacity": 2});
    json!({"groups": [with(group, fields)]})
}

/// Adds 1 from 70, and 3 from 90.
fn up() -> Value {
    json!({
        "name": "up", "adjustment_type": "ChangeInCapacity", "comparison": ">=", "threshold": 70,
        "bounds": "relative",
        "steps": [
            {"lower_bound": 0, "upper_bound": 20, "scaling_adjustment": 1},
            {"lower_bound": 20, "scaling_adjustment": 3},
        ],
    })
}

/// Removes 1 below 30.
fn down() -> Value {
    json!({
        "name": "down", "adjustment_type": "ChangeInCapacity", "comparison": "<", "threshold": 30,
        "bounds": "absolute", "steps": [{"upper_bound": 30, "scaling_adjustment": -1}],
    })
}

/// Fires `up` at 70 or more of a metric.
fn alarm(metric: &str, more: &Value) -> Value {
    let alarm = json!({
        "name": metric, "metric": {"name": metric}, "comparison": ">=", "threshold": 70,
        "actions": [{"group": "web", "policy": "up"}],
    });
    with(alarm, more)
}

/// Each decision as `09:01:00 adjusted 3`, with the size that it left.
fn story(report: &Value) -> Vec<String> {
    let tell = |it: &Value| {
        let (at, reason) = (it["at"].as_str().unwrap(), it["reason"].as_str().unwrap());
        format!("{} {reason} {}", &at[11..19], it["to"])
    };
    report["decisions"].as_array().unwrap().iter().map(tell).collect()
}
