//! The made-up load: real requests at a set rate, spread over the members that tidegate has put in
//! the load balancer. The rate that was reached is pushed to tidegate as the group's metric.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::{GROUP, local_client};
use crate::cli::{client::Client, output};

/// One request in so many is a checkout, which needs the database.
pub const CHECKOUT_EVERY: usize = 5;

/// With the rate, this bounds how many requests are in flight.
const TIMEOUT: Duration = Duration::from_secs(10);
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Load {
    http: reqwest::Client,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Requests a second.
    rate: u32,
    addresses: Vec<String>,
    sent: usize,
    tally: Tally,
}

/// How requests have ended.
#[derive(Default)]
pub struct Tally {
    /// By the release that answered.
    pub answered: BTreeMap<String, u32>,
    pub failed: u32,
}

impl Tally {
    pub fn total(&self) -> u32 {
        self.answered.values().sum::<u32>() + self.failed
    }
}

impl Load {
    pub fn new() -> reqwest::Result<Self> {
        Ok(Self { http: local_client(TIMEOUT)?, state: Arc::default() })
    }

    /// It takes effect within a second.
    pub fn set_rate(&self, per_second: u32) {
        self.state().rate = per_second;
    }

    pub fn send_to(&self, addresses: Vec<String>) {
        self.state().addresses = addresses;
    }

    /// How many members get requests.
    pub fn members(&self) -> usize {
        self.state().addresses.len()
    }

    /// The requests that have ended since the last call.
    pub fn take_tally(&self) -> Tally {
        mem::take(&mut self.state().tally)
    }

    /// Runs until it is dropped.
    pub async fn run(&self, client: &Client) -> Infallible {
        let mut reached = self.send_for_a_second().await;
        loop {
            (reached, ()) = tokio::join!(self.send_for_a_second(), push(client, reached));
        }
    }

    /// Gives the rate that it reached, which is lower than the one set if the machine is busy.
    async fn send_for_a_second(&self) -> f64 {
        let (start, rate) = (Instant::now(), self.state().rate);
        for nth in 0..rate {
            sleep_until(start + SECOND * nth / rate).await;
            tokio::spawn(self.clone().request());
        }
        sleep_until(start + SECOND).await;
        (f64::from(rate) / start.elapsed().as_secs_f64()).round()
    }

    /// It is never tried again, so every request that is lost counts.
    async fn request(self) {
        let answer = async {
            let response = self.http.get(self.next_url()?).send().await.ok()?;
            response.error_for_status().ok()?.text().await.ok()
        };
        match answer.await {
            Some(release) => *self.state().tally.answered.entry(release).or_default() += 1,
            None => self.state().tally.failed += 1,
        }
    }

    fn next_url(&self) -> Option<String> {
        let mut state = self.state();
        state.sent += 1;
        let address = state.addresses.get(state.sent.checked_rem(state.addresses.len())?)?;
        let path = if state.sent.is_multiple_of(CHECKOUT_EVERY) { "checkout" } else { "" };
        Some(format!("http://{address}/{path}"))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A failure is only reported, since the next second brings a new value.
async fn push(client: &Client, rate: f64) {
    let item = json!({"metric": "requests_per_second", "labels": {"group": GROUP}, "value": rate});
    let request = client.request(Method::POST, &["datapoints"]).json(&json!({"items": [item]}));
    if let Err(error) = client.send::<Value>(request).await {
        output::remark(&format!("warning: cannot push the metric: {error:#}"));
    }
}
