//! The rounds of one group under one lease: observe, plan, act, conclude.
//!
//! That is usually one round. While a slow call is in flight the lease is kept, and further rounds
//! serve the rest of the group.

use std::{sync::Arc, time::Duration};

use futures_util::future::join;
use tokio::time::sleep;

use super::{calls::DriverClient, context::DriverContext, lease::HeldLease, running::Running};
use crate::{
    app::{self, Claim, Next, Step},
    domain::reconcile::{
        driver::HeldLists,
        plan::{CallResults, Listing, Plan},
    },
};

/// How long to wait after a database error. Driver errors do not use this.
const RETRY: Duration = Duration::from_millis(500);

/// How often a step is tried, so that a busy database loses no listing and no call's result.
const MOST_ATTEMPTS: u32 = 5;

/// A round waits this long for its calls. Slower calls continue during the next round.
const PATIENCE: Duration = Duration::from_secs(1);

/// The least wait after a list is restored, in case something undoes that every time.
const AFTER_RESTORING: Duration = Duration::from_secs(1);

/// Gives the time until the group's next round.
pub async fn run(context: Arc<DriverContext>, claim: Claim, lease: Arc<HeldLease>) -> Duration {
    let (launch, generation) = (claim.launch.clone(), claim.lease.generation);
    let client =
        DriverClient { context: &context, claim: &claim, lease: &lease, launch, generation };
    let rounds = Rounds {
        client: Arc::new(client),
        running: Running::default(),
        withheld: false,
        members: 0,
        has_restored: false,
    };
    tokio::select! {
        // Check the lease first, so that after a freeze no call in flight goes any further.
        biased;
        () = lease.lost() => {
            tracing::warn!(group = %claim.name, "lost the lease on a group, and stopped work on it");
            Duration::ZERO
        }
        wait = rounds.run() => wait,
    }
}

struct Rounds<'a> {
    /// With the launch and the generation of the latest plan.
    client: Arc<DriverClient<'a>>,
    running: Running<'a>,
    /// The latest plan left out a call that is backing off.
    withheld: bool,
    /// How many members the latest listing had.
    members: usize,
    has_restored: bool,
}

impl Rounds<'_> {
    async fn run(mut self) -> Duration {
        let mut wait = self.round().await.unwrap_or(Some(RETRY));
        while let Some(length) = wait.filter(|_| !self.running.is_idle()) {
            self.wait_for_calls(length).await;
            self.running.drop_waiting();
            wait = self.conclude(None).await.unwrap_or(Some(RETRY));
            if wait.is_some() && !self.running.is_idle() && self.follow_reloads() {
                wait = self.round().await.unwrap_or(Some(RETRY));
            }
        }
        // Jitter keeps the groups of a throttled driver from all returning at once.
        let throttled = self.client.context.budget.throttled_for();
        let throttled = throttled.map(|left| left.mul_f64(rand::random_range(1.0..1.1)));
        wait.max(throttled).max(self.has_restored.then_some(AFTER_RESTORING)).unwrap_or_default()
    }

    /// Has further rounds use the config that is in force. False if the driver is not in it.
    fn follow_reloads(&mut self) -> bool {
        let Some(context) = self.client.context.latest() else { return false };
        let launch = self.client.launch.clone();
        self.client = Arc::new(DriverClient { context, launch, ..*self.client });
        true
    }

    /// Gives the time until the next round, or `None` if the lease or the group is gone.
    async fn round(&mut self) -> app::Result<Option<Duration>> {
        let client = self.client.clone();
        let DriverClient { context, claim, .. } = *client;
        client.lease.mark_planned();
        let settled_on = claim.settled_on.filter(|_| self.running.is_idle());
        let place = settled_on.map(|_| context.budget.routine_place());
        if matches!(place, Some(None)) {
            return Ok(Some(context.poll_interval.mul_f64(rand::random_range(0.1..1.0))));
        }
        let (observed, held) =
            self.running.poll_during(join(client.observe(), client.read_lists())).await;
        drop(place);
        let listing = match observed {
            Ok(listing) => listing,
            // A failed listing says nothing about the members, so nothing is planned from it.
            Err(error) => {
                self.restore_lists(held).await?;
                return self.store(Err(error)).await;
            }
        };
        if settled_on == Some(listing.digest().with(&held)) {
            return Ok(Some(context.poll_interval));
        }

        if let Listing::Members(members) = &listing {
            self.members = members.len();
        }
        let (launch, in_flight) = (client.launch.clone(), self.running.in_flight());
        let step = Step::Plan { launch, listing, held, in_flight };
        let (plan, generation) = match self.take(step).await? {
            Next::Act { plan, generation } => (plan, generation),
            Next::Wait(length) => return Ok(Some(length)),
            Next::Relist(launch) => {
                self.client = Arc::new(DriverClient { launch, ..*client });
                return Ok(Some(Duration::ZERO));
            }
            Next::Stop => return Ok(None),
        };
        let has_calls = plan.has_calls();
        let Plan { reload, actions, blocked, withheld, .. } = plan;
        self.client =
            Arc::new(DriverClient { launch: client.launch.clone(), generation, ..*client });
        self.withheld = withheld;
        self.has_restored |= reload.as_ref().is_some_and(|it| it.restores);
        self.running.start(self.client.clone(), reload, actions);
        if has_calls {
            self.wait_for_calls(PATIENCE).await;
        }
        self.conclude(blocked).await
    }

    /// Starts a reload, if a load balancer has lost its list while the driver cannot be asked.
    async fn restore_lists(&mut self, held: HeldLists) -> app::Result<()> {
        if held.is_empty() {
            return Ok(());
        }
        let step = Step::Restore { held, in_flight: self.running.in_flight() };
        if let Next::Act { plan, generation } = self.take(step).await? {
            let launch = self.client.launch.clone();
            self.client = Arc::new(DriverClient { launch, generation, ..*self.client });
            // The listing's error stays, however the reload goes.
            (self.withheld, self.has_restored) = (true, true);
            self.running.drop_waiting();
            self.running.start(self.client.clone(), plan.reload, Vec::new());
        }
        Ok(())
    }

    /// Waits until the calls have ended, or the group has changed, or `length` has passed.
    async fn wait_for_calls(&mut self, length: Duration) {
        tokio::select! {
            biased;
            () = self.client.lease.group_changed() => self.running.drop_waiting(),
            () = self.running.finish() => {}
            () = sleep(length.max(PATIENCE)) => {}
        }
    }

    async fn conclude(&mut self, blocked: Option<String>) -> app::Result<Option<Duration>> {
        let done = self.running.take_done();
        self.store(Ok(CallResults { blocked, withheld: self.withheld || done.withheld, ..done }))
            .await
    }

    async fn store(
        &mut self,
        outcome: Result<CallResults, String>,
    ) -> app::Result<Option<Duration>> {
        let throttled_for = self.client.context.budget.throttled_for();
        let next = self.take(Step::Conclude { outcome, throttled_for }).await?;
        Ok(if let Next::Wait(length) = next { Some(length) } else { None })
    }

    async fn take(&mut self, step: Step) -> app::Result<Next> {
        let DriverClient { context, claim, .. } = *self.client;
        let step = Arc::new(step);
        let attempt = || context.steps.take(claim.lease, step.clone(), self.members);
        let attempts = async {
            for _ in 1..MOST_ATTEMPTS {
                match attempt().await {
                    Err(app::Error::Busy(_) | app::Error::Unavailable) => sleep(RETRY).await,
                    next => return next,
                }
            }
            attempt().await
        };
        self.running.poll_during(attempts).await
    }
}
