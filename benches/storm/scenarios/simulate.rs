//! The simulator on a month of samples.

use std::{fs, io::Write, path::Path, time::Instant};

use anyhow::{Result, ensure};
use chrono::{DateTime, TimeDelta};
use tempfile::TempDir;
use tokio::process::Command;

use crate::harness::{Bench, Goal, Row};

const SAMPLES: i32 = 30 * 24 * 360;

const EVALUATED: &str = r#"
groups:
  - name: web
    min_size: 2
    max_size: 40
    cooldown: 2m
    policies:
      - { name: up, adjustment_type: ChangeInCapacity, scaling_adjustment: 2 }
      - { name: down, adjustment_type: ChangeInCapacity, scaling_adjustment: -1 }
      - { name: track, target_value: 55, metric: { name: cpu } }
    schedules:
      - { name: office, cron: "0 8 * * MON-FRI", duration: 10h, min_size: 6 }
alarms:
  - { name: high, metric: { name: cpu }, evaluation_periods: 3, comparison: ">=", threshold: 70,
      actions: [{ group: web, policy: up }] }
  - { name: low, metric: { name: cpu }, evaluation_periods: 5, comparison: "<", threshold: 30,
      actions: [{ group: web, policy: down }] }
"#;

/// One of the two fires at any value.
const EVERY_SAMPLE: &str = r#"
groups:
  - name: web
    min_size: 2
    max_size: 40
    cooldown: 5m
    policies:
      - { name: up, adjustment_type: ChangeInCapacity, comparison: ">=", threshold: 55,
          bounds: relative, steps: [{ lower_bound: 0, scaling_adjustment: 1 }] }
      - { name: down, adjustment_type: ChangeInCapacity, comparison: "<", threshold: 55,
          bounds: relative, steps: [{ upper_bound: 0, scaling_adjustment: -1 }] }
"#;

pub async fn run(bench: &mut Bench) -> Result<()> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("month.csv"), month()?)?;
    for (what, manifest) in [
        ("Simulating a month of 10 s samples", EVALUATED),
        ("Simulating a month, with a decision on every sample", EVERY_SAMPLE),
    ] {
        fs::write(folder.path().join("web.yaml"), manifest)?;
        let mut millis = [0.0; 5];
        for run in &mut millis {
            *run = time(folder.path()).await?;
        }
        millis.sort_by(f64::total_cmp);
        bench.report.add(Row::amount(what, millis[2], " ms").goal(Goal::at_most(1000.0, 500.0)));
    }
    Ok(())
}

/// A daily wave with a faster ripple, as Grafana would save it.
fn month() -> Result<Vec<u8>> {
    let mut csv = b"Time,cpu\n".to_vec();
    for index in 0..SAMPLES {
        let at = DateTime::UNIX_EPOCH + TimeDelta::days(20_822) + TimeDelta::seconds(10) * index;
        let day = f64::from(index) / 8640.0 * std::f64::consts::TAU;
        let value = 55.0 - 35.0 * day.cos() + 12.0 * (day * 37.0).sin();
        writeln!(csv, "{},{value:.2}", at.format("%Y-%m-%d %H:%M:%S"))?;
    }
    Ok(csv)
}

async fn time(folder: &Path) -> Result<f64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tidegate"));
    command.current_dir(folder).args(["simulate", "-f", "web.yaml", "--trace", "month.csv"]);
    let started = Instant::now();
    let output = command.args(["--recorded-size", "10", "--start-up", "90s"]).output().await?;
    let elapsed = started.elapsed();
    let report = String::from_utf8_lossy(&output.stdout);
    let whole = report.starts_with(&format!("{SAMPLES} samples")) && report.contains("scaled out");
    ensure!(
        output.status.success() && whole,
        "{report}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(elapsed.as_secs_f64() * 1e3)
}
