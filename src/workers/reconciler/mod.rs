//! Makes real capacity match the desired one: observe, plan, act.
//!
//! This file hands out the work. Each due group is leased and gets a task of its own for one
//! `round`, so a slow or broken group delays no other. Leases are taken and given back many to a
//! statement, which is why a settled group costs little more than its driver's one call.

mod calls;
mod lease;
mod round;

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::{
    sync::{Notify, Semaphore},
    task::{Id, JoinError, JoinSet},
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

pub use self::lease::LENGTH as LEASE;
use crate::{
    app::{self, App, Lease},
    domain::name::Name,
    drivers::Drivers,
};

/// How often due groups are looked for. A change is heard of sooner.
const TICK: Duration = Duration::from_millis(200);
const MOST_ROUNDS: usize = 512;
/// Every round may have one call in flight. Further ones share this many places.
const SHARED_CALLS: usize = 64;
/// How long rounds may take to finish when the server stops.
const GRACE: Duration = Duration::from_secs(5);

/// What every round needs.
struct Shared {
    app: App,
    drivers: Drivers,
    installation: String,
    spare_calls: Semaphore,
}

pub struct Reconciler {
    shared: Arc<Shared>,
    /// The drivers that this replica can reach.
    reachable: Vec<Name>,
    /// Each gives the time until its group is next due.
    rounds: JoinSet<Duration>,
    held: HashMap<Id, Lease>,
    ended: Vec<(Lease, Duration)>,
}

impl Reconciler {
    pub fn new(app: App, drivers: Drivers, installation: String, replica: Option<&Name>) -> Self {
        let entries = drivers.catalogue().drivers.iter();
        let (ours, others): (Vec<_>, Vec<_>) = entries
            .partition(|(_, entry)| entry.replica.is_none() || entry.replica.as_ref() == replica);
        for (driver, _) in others {
            tracing::info!(%driver, "leaving this driver's groups to the replica that it names");
        }
        let reachable = ours.into_iter().map(|(name, _)| name.clone()).collect();
        let shared =
            Shared { app, drivers, installation, spare_calls: Semaphore::new(SHARED_CALLS) };
        Self {
            shared: Arc::new(shared),
            reachable,
            rounds: JoinSet::new(),
            held: HashMap::new(),
            ended: Vec::new(),
        }
    }

    /// Works until `stop`, and then gives its leases back so that another replica need not wait.
    pub async fn run(mut self, stop: CancellationToken) {
        if self.reachable.is_empty() {
            return;
        }
        let (nudged, app) = (Notify::new(), self.shared.app.clone());
        let working = Box::pin(async { tokio::join!(self.work(&nudged), listen(&app, &nudged)) });
        stop.run_until_cancelled(working).await;

        let _ = timeout(GRACE, async {
            while let Some(result) = self.rounds.join_next_with_id().await {
                self.end(result);
            }
        })
        .await;
        self.rounds.shutdown().await;
        self.ended.extend(self.held.drain().map(|(_, lease)| (lease, Duration::ZERO)));
        // If this fails they run out by themselves.
        let _ = timeout(
            lease::RENEW_EVERY,
            app.exchange_leases(&mut self.ended, &[], 0, lease::LENGTH),
        )
        .await;
    }

    async fn work(&mut self, nudged: &Notify) {
        let mut eager_until = Instant::now();
        loop {
            let exchanged = timeout(lease::LENGTH, self.run_once()).await;
            if exchanged.unwrap_or(Err(app::Error::Unavailable)).is_err() {
                metrics::counter!("tidegate_worker_errors_total", "worker" => "reconciler")
                    .increment(1);
                sleep(Duration::from_secs(1)).await;
            }
            let mut tick = std::pin::pin!(sleep(TICK));
            loop {
                tokio::select! {
                    () = &mut tick => break,
                    () = nudged.notified() => {
                        eager_until = Instant::now() + TICK;
                        break;
                    }
                    Some(result) = self.rounds.join_next_with_id() => {
                        // The group that was nudged may be this one, which could not be claimed then.
                        if self.end(result) || Instant::now() < eager_until {
                            break;
                        }
                    }
                }
            }
        }
    }

    /// Gives back the leases of rounds that have ended, and starts a round for each due group.
    pub async fn run_once(&mut self) -> app::Result<()> {
        while let Some(result) = self.rounds.try_join_next_with_id() {
            self.end(result);
        }
        // Read before asking, so that this replica's idea of the lease ends before the real one.
        let asked_at = Instant::now();
        let room = MOST_ROUNDS.saturating_sub(self.rounds.len());
        let exchange =
            self.shared.app.exchange_leases(&mut self.ended, &self.reachable, room, lease::LENGTH);
        for claim in exchange.await? {
            let lease = claim.lease;
            let task = self.rounds.spawn(round::run(self.shared.clone(), claim, asked_at));
            self.held.insert(task.id(), lease);
        }
        Ok(())
    }

    /// Notes that a round has ended, and says whether its group is due again at once.
    fn end(&mut self, result: Result<(Id, Duration), JoinError>) -> bool {
        let (id, wait) = result.unwrap_or_else(|panicked| (panicked.id(), lease::LENGTH));
        self.ended.extend(self.held.remove(&id).map(|lease| (lease, wait)));
        wait.is_zero()
    }
}

async fn listen(app: &App, nudged: &Notify) {
    loop {
        if let Ok(mut nudges) = app.nudges().await {
            while nudges.next().await.is_ok() {
                nudged.notify_one();
            }
        }
        // Polling covers for the time between.
        sleep(Duration::from_secs(1)).await;
    }
}
