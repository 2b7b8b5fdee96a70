//! The command line.

mod health;

use std::{io::Write, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::{config::Settings, server};

/// An autoscaling control plane that always says why it acted or did not
#[derive(Parser)]
#[command(version)]
struct Cli {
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
}

pub async fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(settings) => server::run(*settings).await,
        Command::Health(args) => health::run(&args).await,
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // With nowhere left to write, the exit code still tells.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
