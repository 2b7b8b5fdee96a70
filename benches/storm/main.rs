//! The release binary under an alarm storm, next to what Postgres alone can do.
//!
//! `docs/performance.md` has the method. To add a scenario, see `scenarios`.

mod harness;
mod scenarios;

use std::{path::PathBuf, time::Duration};

use clap::{Parser, builder::PossibleValuesParser};

use self::harness::Bench;

/// Measures tidegate, and prints a Markdown table
#[derive(Parser)]
struct Args {
    /// What to run [default: everything]
    #[arg(value_parser = PossibleValuesParser::new(scenarios::ALL.iter().map(|(name, _)| name)))]
    scenarios: Vec<String>,

    /// How long each measurement lasts
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=15))]
    seconds: u64,

    /// Keep Postgres's data here, so that the next run need not seed the large tables again
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,

    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

// One thread, since the load shares its cores with the server and Postgres.
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let mut bench = Bench::start(Duration::from_secs(args.seconds), args.keep.as_deref()).await?;
    let mut result = Ok(());
    for (name, run) in scenarios::ALL {
        if result.is_ok() && (args.scenarios.is_empty() || args.scenarios.contains(&(*name).into()))
        {
            eprintln!("running {name}");
            result = run(&mut bench).await;
        }
    }
    println!("{}", bench.report);
    bench.stop().await;
    result
}
