//! The command line.

pub mod client;
mod health;
pub mod manifest_file;
pub mod simulate;
pub mod yaml;

use std::{io::Write, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::{config::Settings, server};

/// An autoscaling control plane that always says why it acted or did not
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    connection: client::Connection,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    ///
    /// TIDEGATE_ADMIN_TOKEN sets an admin token; without it, one is made for a new database.
    /// TIDEGATE_LOG sets the log level.
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    Serve(Box<Settings>),
    /// Exit 0 if the server on this machine is ready, as a container's health check
    Health(health::Args),
    /// Show what a manifest would have done on a recorded metric, with no server
    Simulate(Box<simulate::Args>),
}

/// How a command ended. Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// Also for a wrong command line, since clap's own 2 would read as a plan with changes.
    Failed = 1,
    /// A plan has changes.
    Changes = 2,
    /// The server decided against a change.
    Refused = 3,
}

pub async fn main() -> ExitCode {
    // With nowhere left to write, the exit code still tells.
    let exit = match Cli::try_parse() {
        Ok(cli) => Box::pin(run(cli)).await.unwrap_or_else(|error| {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            Exit::Failed
        }),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::Failed } else { Exit::Done }
        }
    };
    ExitCode::from(exit as u8)
}

async fn run(cli: Cli) -> anyhow::Result<Exit> {
    match cli.command {
        Command::Serve(settings) => server::run(*settings).await.map(|()| Exit::Done),
        Command::Simulate(args) => simulate::run(&args).map(|()| Exit::Done),
        Command::Health(args) => health::run(&args).await.map(|()| Exit::Done),
    }
}
