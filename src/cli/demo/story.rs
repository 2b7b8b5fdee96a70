//! What happens to the shop.
//!
//! The story changes only the load, the database and the manifest. tidegate does the rest, and the
//! story reports each result after it has seen it.

use std::time::Duration;

use anyhow::ensure;
use reqwest::Method;
use serde_json::json;

use super::{
    load::{CHECKOUT_EVERY, Tally},
    narrator::{Narrator, print},
    platform::Platform,
};
use crate::{
    cli::{client::Client, manifest_file},
    domain::{group::TroubleCode, rollout::RolloutState},
    wire::{Applied, Group},
};

/// A rate of requests a second, and the size that the policy in `shop.yaml` gives it.
#[derive(Clone, Copy)]
struct Level {
    rate: u32,
    size: u32,
}

const QUIET: Level = Level { rate: 15, size: 2 };
const BUSY: Level = Level { rate: 48, size: 5 };

/// The rates after the story, each for `WAVE_STEP` seconds.
const WAVE: [u32; 12] = [15, 18, 23, 28, 33, 37, 38, 37, 33, 28, 23, 18];
const WAVE_STEP: u32 = 10;

/// Time to read a result, and to see it on the dashboard.
const BREATH: Duration = Duration::from_secs(2);

pub struct Story<'a> {
    pub narrator: Narrator<'a>,
    pub client: &'a Client,
    pub platform: &'a Platform,
}

impl Story<'_> {
    pub async fn tell(&mut self) -> anyhow::Result<()> {
        self.open().await?;
        self.rush().await?;
        self.outage().await?;
        self.release().await?;
        self.lull().await
    }

    /// Moves the load gently up and down, until it is dropped.
    pub async fn wave(&mut self) -> anyhow::Result<()> {
        for rate in WAVE.into_iter().cycle() {
            self.platform.load.set_rate(rate);
            for _ in 0..WAVE_STEP {
                self.narrator.pause(Duration::from_secs(1)).await?;
            }
        }
        Ok(())
    }

    async fn open(&mut self) -> anyhow::Result<()> {
        print("\n1. A shop opens")?;
        self.apply("v1").await?;
        self.narrator.say("Applied a manifest: one member for every 10 requests a second.")?;
        let size = self.settle("the first members are ready", |_| true).await?;
        self.platform.load.set_rate(QUIET.rate);
        self.narrator.say(&format!(
            "{size} members are ready, as local processes. They get {} requests a second.",
            QUIET.rate
        ))?;
        // Time to open the dashboard and sign in.
        self.narrator.pause(2 * BREATH).await
    }

    async fn rush(&mut self) -> anyhow::Result<()> {
        self.chapter("2. The load rises").await?;
        self.platform.load.set_rate(BUSY.rate);
        self.narrator.say(&format!("Now {} requests come each second.", BUSY.rate))?;
        let has_grown = |group: &Group| group.desired_capacity.get() >= BUSY.size;
        let size = self.settle("the group has scaled out", has_grown).await?;
        self.narrator.say(&format!("{size} members are ready, and share the load."))
    }

    async fn outage(&mut self) -> anyhow::Result<()> {
        self.chapter("3. The shop's database fails").await?;
        let Platform { processes, load, .. } = self.platform;
        let before = processes.ids().await;
        load.take_tally();
        self.platform.set_database_up(false);
        self.narrator.say(&format!(
            "The database is down. Every health check needs it, and so does 1 request in \
             {CHECKOUT_EVERY}."
        ))?;
        let is_noticed = |group: &Group| {
            group.trouble.as_ref().is_some_and(|it| it.code == TroubleCode::MassFailure)
        };
        self.narrator.wait_until("tidegate reports a mass failure", is_noticed).await?;
        self.narrator.pause(2 * BREATH).await?;

        self.platform.set_database_up(true);
        let tally = load.take_tally();
        self.narrator.say(&format!(
            "The database is back. Meanwhile the members still answered {} of {} requests.",
            tally.total() - tally.failed,
            tally.total(),
        ))?;
        self.settle("the members have recovered", |_| true).await?;
        let lost = before.difference(&processes.ids().await).count();
        ensure!(lost == 0, "{lost} of the {} members did not outlast the outage", before.len());
        self.narrator.say(&format!(
            "The same {} processes are ready again. None was replaced.",
            before.len()
        ))
    }

    async fn release(&mut self) -> anyhow::Result<()> {
        self.chapter("4. A release goes out").await?;
        self.platform.load.take_tally();
        self.apply("v2").await?;
        self.narrator.say("Applied the manifest again, with release v2 in place of v1.")?;
        let is_done = |group: &Group| {
            group.rollout_status.as_ref().is_some_and(|it| it.state == RolloutState::Done)
        };
        let size = self.settle("the rollout is done", is_done).await?;
        let updated = self.platform.processes.count_of("v2").await;
        ensure!(updated >= size as usize, "the rollout is done, but {updated} of {size} run v2");
        let Tally { answered, failed } = self.platform.load.take_tally();
        let by = |release: &str| answered.get(release).copied().unwrap_or(0);
        self.narrator.say(&format!(
            "All {size} members run v2. Meanwhile v1 answered {} requests, v2 answered {}, and \
             {failed} failed.",
            by("v1"),
            by("v2"),
        ))
    }

    async fn lull(&mut self) -> anyhow::Result<()> {
        self.chapter("5. The load falls").await?;
        self.platform.load.set_rate(QUIET.rate);
        self.narrator.say(&format!("Now {} requests come each second.", QUIET.rate))?;
        let has_shrunk = |group: &Group| group.desired_capacity.get() <= QUIET.size;
        let size = self.settle("the group has scaled in", has_shrunk).await?;
        self.narrator.say(&format!("{size} members are left. The others were drained and stopped."))
    }

    async fn chapter(&mut self, title: &str) -> anyhow::Result<()> {
        self.narrator.pause(BREATH).await?;
        print(&format!("\n{title}"))
    }

    /// Does what `tidegate apply` does.
    async fn apply(&self, release: &str) -> anyhow::Result<()> {
        let text = include_str!("shop.yaml").replace("@RELEASE@", release);
        let body = json!({"manifest": manifest_file::parse(&text)?.json});
        let request = self.client.request(Method::POST, &["apply"]).json(&body);
        self.client.send::<Applied>(request).await.map(drop)
    }

    /// Waits until something has happened, and the group has just the members that it wants, all
    /// ready and getting requests. Gives their number.
    async fn settle(
        &mut self,
        expected: &str,
        has_happened: impl Fn(&Group) -> bool,
    ) -> anyhow::Result<u32> {
        let load = &self.platform.load;
        let is_settled = |group: &Group| {
            let size = group.desired_capacity;
            has_happened(group)
                && group.trouble.is_none()
                && [group.observed_capacity, group.ready_capacity] == [Some(size); 2]
                && load.members() == size.get() as usize
        };
        Ok(self.narrator.wait_until(expected, is_settled).await?.desired_capacity.get())
    }
}
