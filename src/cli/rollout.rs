//! `tidegate rollout`: following a rollout, and telling it what to do.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{
    Exit,
    client::{Client, Rejected},
    output::{self, Format},
};
use crate::{
    domain::{
        rollout::{RolloutCommand, RolloutState},
        value::{extensible::Extensible, keyword::Keyword, name::Name, seconds::Seconds},
    },
    wire,
};

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A rollout outlives a restart of the server, so waiting for one does too.
const LONGEST_OUTAGE: Duration = Duration::from_mins(2);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how far a group's rollout is
    Status(Args),
    /// Retry a launch that was rolled back, or replace the members with no change
    Start(Args),
    /// Replace no more members until the rollout is resumed
    Pause(Args),
    /// Go on with a rollout, in spite of any alarm that is not ok now
    Resume(Args),
    /// Go back to the launch from before the latest rollout
    #[command(alias = "rollback")]
    RollBack(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The group's name
    group: Name,
    /// Show progress until it ends. Exits 0 if it is done, 4 if rolled back, 5 if paused, and 6
    /// if the launch is not rolled out for another reason
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 30m, and exit 6. The rollout goes on
    #[arg(long, requires = "wait", value_name = "DURATION")]
    timeout: Option<Seconds>,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        let (command, args) = match self {
            Self::Status(args) => (None, args),
            Self::Start(args) => (Some(RolloutCommand::Start), args),
            Self::Pause(args) => (Some(RolloutCommand::Pause), args),
            Self::Resume(args) => (Some(RolloutCommand::Resume), args),
            Self::RollBack(args) => (Some(RolloutCommand::RollBack), args),
        };
        let name = args.group.as_str();
        let group: wire::Group = client
            .send(match command {
                Some(it) => client.request(Method::POST, &["groups", name, "rollout", it.as_str()]),
                None => client.request(Method::GET, &["groups", name]),
            })
            .await?;
        if group.rollout_status.is_none() {
            check_has_members(client, &group).await?;
        }
        if args.wait {
            return args.follow(client, group, command).await;
        }
        args.format.print(&status(&group), vec![describe(&group)]).map(|()| Exit::Done)
    }
}

impl Args {
    /// Prints a line for each change, or with `--json` only the last status.
    async fn follow(
        &self,
        client: &Client,
        mut group: wire::Group,
        command: Option<RolloutCommand>,
    ) -> anyhow::Result<Exit> {
        let deadline = self.timeout.map(|timeout| Instant::now() + Duration::from(timeout));
        let (version, mut shown, mut heard_at) =
            (group.launch_version, String::new(), Instant::now());
        let exit = loop {
            let line = describe(&group);
            if line != shown && !self.format.json {
                output::print([&line])?;
            }
            shown = line;
            if group.launch_version != version {
                output::remark(
                    "A newer launch has taken the place of the one that was waited for.",
                );
                break Exit::Unfinished;
            }
            if let Some(exit) = ending(&group, command) {
                break exit;
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                output::remark("The --timeout has passed. The rollout goes on.");
                break Exit::Unfinished;
            }
            sleep(POLL_INTERVAL).await;
            match client.get(&["groups", self.group.as_str()]).await {
                Ok(latest) => (group, heard_at) = (latest, Instant::now()),
                Err(error) => {
                    let is_final = error.downcast_ref().is_some_and(Rejected::is_final);
                    if is_final || heard_at.elapsed() > LONGEST_OUTAGE {
                        return Err(error);
                    }
                }
            }
        };
        self.format.print(&status(&group), Vec::new()).map(|()| exit)
    }
}

/// A pipeline must not take the platform's old replicas, being ready, for a finished rollout.
async fn check_has_members(client: &Client, group: &wire::Group) -> anyhow::Result<()> {
    let name = group.name.as_str();
    anyhow::ensure!(group.driver.is_some(), "{name} has no driver, so it has no rollouts");
    let request = client.request(Method::GET, &["groups", name, "members"]).query(&[("limit", 1)]);
    let members: wire::List<serde_json::Value> = client.send(request).await?;
    let is_by_count =
        members.items.is_empty() && group.ready_capacity.is_some_and(|it| it.get() > 0);
    anyhow::ensure!(
        !is_by_count,
        "{name} is scaled by count, so its platform does the rollouts; follow them there"
    );
    Ok(())
}

/// How waiting ends, if it does now. A pause or a rollback that was asked for is a success.
fn ending(group: &wire::Group, command: Option<RolloutCommand>) -> Option<Exit> {
    let Some(status) = &group.rollout_status else {
        // A new group has no rollout, and a pipeline still wants its members to be ready.
        let is_ready = group.ready_capacity.is_some_and(|ready| ready >= group.desired_capacity);
        let is_stuck = group.out_of_date_members > 0 || group.stalled_since.is_some();
        return if is_stuck { Some(Exit::Unfinished) } else { is_ready.then_some(Exit::Done) };
    };
    let Extensible::Known(state) = status.state else { return None };
    match (state, command) {
        (RolloutState::Running | RolloutState::Baking, _) => None,
        (RolloutState::Done, _) | (RolloutState::Paused, Some(RolloutCommand::Pause)) => {
            Some(Exit::Done)
        }
        (RolloutState::RolledBack, Some(RolloutCommand::RollBack)) => {
            status.ended_at.map(|_| Exit::Done)
        }
        (RolloutState::RolledBack, _) => Some(Exit::RolledBack),
        (RolloutState::Paused, _) => Some(Exit::Paused),
    }
}

fn status(group: &wire::Group) -> serde_json::Value {
    json!({
        "group": group.name,
        "launch_version": group.launch_version,
        "out_of_date_members": group.out_of_date_members,
        "rollout_status": group.rollout_status,
    })
}

/// A group's rollout on one line.
pub fn describe(group: &wire::Group) -> String {
    let wire::Group { name, desired_capacity, out_of_date_members, .. } = group;
    let Some(it) = &group.rollout_status else {
        let ready = group.ready_capacity.unwrap_or_default();
        let advice = match out_of_date_members {
            0 if group.rollout.is_some() => "; a change of its launch starts one".to_owned(),
            0 => String::new(),
            _ => format!("; `tidegate rollout start {name}` replaces those"),
        };
        return format!(
            "{name} has no rollout under way: {ready} of {desired_capacity} ready, \
             {out_of_date_members} out of date{advice}"
        );
    };
    let until =
        it.baking_until.map(|at| format!(" until {}", output::time(at))).unwrap_or_default();
    format!("{name}: {}{until}, {} of {} updated: {}", it.state, it.updated, it.total, it.message)
}
