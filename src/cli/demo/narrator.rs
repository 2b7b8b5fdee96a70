//! Printing the story, with what tidegate writes in its history meanwhile.

use std::time::Duration;

use anyhow::ensure;
use reqwest::Method;
use tokio::time::{Instant, sleep};

use super::GROUP;
use crate::{
    cli::{
        client::Client,
        output::{self, Reader},
    },
    domain::scaling::decision::{Outcome, Reason},
    wire::{Activity, Group, List},
};

/// Each step takes a few seconds. This is long, so that a busy machine is not taken for a fault.
const PATIENCE: Duration = Duration::from_mins(1);
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The output is a pipe that has been closed. That ends the demo, and is no failure.
#[derive(Debug, thiserror::Error)]
#[error("nobody reads the output")]
pub struct NobodyReads;

pub fn print(text: &str) -> anyhow::Result<()> {
    ensure!(output::print(text.split('\n'))? == Reader::Listening, NobodyReads);
    Ok(())
}

pub struct Narrator<'a> {
    client: &'a Client,
    began: Instant,
    /// The id of the newest row of the history that has been read.
    read_to: i64,
}

impl<'a> Narrator<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self { client, began: Instant::now(), read_to: 0 }
    }

    pub fn say(&self, sentence: &str) -> anyhow::Result<()> {
        print(&format!("{:>4}s  {sentence}", self.began.elapsed().as_secs()))
    }

    /// Relays the history until the group is as `expected` says, and gives the group.
    pub async fn wait_until(
        &mut self,
        expected: &str,
        has_happened: impl Fn(&Group) -> bool,
    ) -> anyhow::Result<Group> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            // The history is read second, so that it has the cause of what the group shows.
            let group: Group = self.client.get(&["groups", GROUP]).await?;
            self.relay().await?;
            if has_happened(&group) {
                return Ok(group);
            }
            ensure!(
                Instant::now() < deadline,
                "the demo waited {}s until {expected}, and that did not happen; {} of {} members \
                 are ready",
                PATIENCE.as_secs(),
                group.ready_capacity.unwrap_or_default(),
                group.desired_capacity,
            );
            sleep(LOOK_EVERY).await;
        }
    }

    /// Lets time pass, and then relays what happened in it.
    pub async fn pause(&mut self, length: Duration) -> anyhow::Result<()> {
        sleep(length).await;
        self.relay().await
    }

    async fn relay(&mut self) -> anyhow::Result<()> {
        let request = self.client.request(Method::GET, &["activities"]).query(&[("limit", "50")]);
        let mut rows = self.client.send::<List<Activity>>(request).await?.items;
        rows.retain(|row| row.id > self.read_to);
        rows.sort_by_key(|row| row.id);
        for row in rows {
            self.read_to = row.id;
            if is_worth_telling(&row) {
                self.say(&format!("| {}", row.decision.message))?;
            }
        }
        Ok(())
    }
}

/// The policy is evaluated every second, and in an outage each member has rows of its own.
fn is_worth_telling(Activity { decision, .. }: &Activity) -> bool {
    let of_one_member = [Reason::MemberFailed, Reason::MemberRecovered];
    decision.outcome != Outcome::Refused && !of_one_member.iter().any(|it| decision.reason == *it)
}
