//! The command line.
//!
//! Most commands are clients of the REST API. `validate`, `import`, `simulate` and `tune` work
//! offline, on the same rules as the server.

mod audit;
mod check_config;
pub mod client;
mod control;
mod demo;
mod health;
mod history;
pub mod import;
pub mod manifest_file;
mod manifests;
mod output;
mod receivers;
mod resources;
mod rollout;
pub mod simulate;
mod tune;
mod why;
pub mod yaml;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    config::Settings,
    server::{self, backup},
};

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
    /// Watch tidegate scale a made-up shop on this machine; it leaves nothing behind
    ///
    /// In under a minute the load rises, a database fails, a release goes out and the load falls.
    /// It needs only Postgres's programs, and uses none of your own settings or data.
    Demo(demo::Args),
    /// Be a member of the demo's group
    #[command(hide = true)]
    DemoMember(demo::member::Args),
    /// Exit 0 if the server could start with a config file, or reload it
    ///
    /// It reads the secrets and certificates that the file names, and calls nothing.
    CheckConfig(check_config::Args),
    /// Exit 0 if the server on this machine is ready, as a container's health check
    Health(health::Args),
    /// Copy the private Postgres's data to a file, whether or not the server is running
    Backup(backup::Args),
    /// Fill a new data folder from a backup
    Restore(backup::Args),
    #[command(flatten)]
    Manifests(manifests::Command),
    #[command(flatten)]
    Resource(resources::Command),
    #[command(flatten)]
    Control(control::Command),
    /// Follow a group's rollout of a new launch, or steer it
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Show decisions, the newest last
    #[command(visible_alias = "activities")]
    History(history::Args),
    /// Show who changed which definition, the newest last
    Audit(audit::Args),
    /// List or test the receivers of notifications
    #[command(visible_aliases = ["receivers", "notifications"])]
    Receiver(receivers::Args),
    /// Say why a group has its size, and what is holding it
    ///
    /// It sums up the last hour's decisions, or those of --since and --until. With --until it
    /// tells of that time alone.
    Why(why::Args),
    /// Turn a CloudFormation or Heat template into a manifest
    Import(import::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Show what a manifest would have done on a recorded metric, with no server
    Simulate(Box<simulate::Args>),
    /// Find the cheapest settings that serve a recorded load, with no server
    Tune(Box<tune::Args>),
}

/// How a command ended. Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// Also for a wrong command line, since clap's own 2 would read as a plan with changes.
    Failed = 1,
    /// A plan has changes.
    Changes = 2,
    /// The server decided against a change, or no settings keep the promise.
    Refused = 3,
    /// The rollout that was waited for was rolled back.
    RolledBack = 4,
    /// It is paused.
    Paused = 5,
    /// It was not seen to finish, for another reason.
    Unfinished = 6,
}

/// The runtime starts here, because async code is compiled in the crate that runs it. In the
/// binary's crate, much of the library would be compiled a second time.
#[tokio::main]
pub async fn main() -> ExitCode {
    // Even if output cannot be written, the exit code reports the result.
    let exit = match Cli::try_parse() {
        Ok(cli) => Box::pin(run(cli)).await.unwrap_or_else(|error| {
            complain(&error);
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
        Command::Demo(args) => demo::run(&args).await.map(|()| Exit::Done),
        Command::DemoMember(args) => demo::member::run(args).await.map(|()| Exit::Done),
        Command::CheckConfig(args) => check_config::run(&args).map(|()| Exit::Done),
        Command::Backup(args) => backup::back_up(args).await.map(|()| Exit::Done),
        Command::Restore(args) => backup::restore(args).await.map(|()| Exit::Done),
        Command::Manifests(command) => manifests::run(command, &cli.connection).await,
        Command::Simulate(args) => simulate::run(&args).await.map(|()| Exit::Done),
        Command::Tune(args) => tune::run(&args).await,
        Command::Health(args) => health::run(&args).await.map(|()| Exit::Done),
        Command::Resource(it) => it.run(&cli.connection.connect()?).await.map(|()| Exit::Done),
        Command::Control(it) => it.run(&cli.connection.connect()?).await,
        Command::Rollout(it) => it.run(&cli.connection.connect()?).await,
        Command::History(args) => {
            history::run(args, &cli.connection.connect()?).await.map(|()| Exit::Done)
        }
        Command::Audit(args) => {
            audit::run(args, &cli.connection.connect()?).await.map(|()| Exit::Done)
        }
        Command::Receiver(args) => receivers::run(args, &cli.connection.connect()?).await,
        Command::Why(args) => why::run(args, &cli.connection.connect()?).await.map(|()| Exit::Done),
        Command::Import(args) => import::run(&args).map(|()| Exit::Done),
        Command::Completions { shell } => completions(shell).map(|()| Exit::Done),
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tidegate", &mut script);
    output::print(String::from_utf8_lossy(&script).lines().map(|it| it.replace('\t', " ")))
        .map(drop)
}

fn complain(error: &anyhow::Error) {
    let rejected = error.downcast_ref::<client::Rejected>();
    let text = format!("error: {error:#}");
    // Our own errors may run over several lines. The server's words get only one.
    if rejected.is_some() {
        output::remark(&text);
    } else {
        text.lines().for_each(output::remark);
    }
    if let Some(hint) = rejected.and_then(client::Rejected::hint) {
        output::remark(&format!("hint: {hint}"));
    }
}
