//! The rounds of one group under one lease: observe, plan, act, conclude.
//!
//! That is usually one round. While a slow call is in flight the lease is kept, and further rounds
//! serve the rest of the group.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{backend::Backend, calls::Caller, lease::HeldLease, running::Running};
use crate::{
    app::{self, Claim, Planned},
    domain::reconcile::plan::{Done, Plan, Progress},
};

/// How long to wait after a database error. Driver errors do not use this.
const RETRY: Duration = Duration::from_millis(500);

/// A round waits this long for its calls. Slower calls continue during the next round.
const PATIENCE: Duration = Duration::from_secs(1);

/// Gives the time until the group's next round.
pub async fn run(backend: Arc<Backend>, claim: Claim, asked_at: Instant) -> Duration {
    let lease = HeldLease::new(asked_at);
    let (launch, generation) = (claim.launch.clone(), claim.lease.generation);
    let caller = Caller { backend: &backend, claim: &claim, lease: &lease, launch, generation };
    let rounds = Rounds { caller: Arc::new(caller), running: Running::default(), withheld: false };
    tokio::select! {
        // Check the lease first, so that after a freeze no call in flight goes any further.
        biased;
        () = lease.keep(&backend.app, claim.lease) => {
            tracing::warn!(group = %claim.name, "lost the lease on a group, and stopped work on it");
            Duration::ZERO
        }
        wait = rounds.run() => wait,
    }
}

struct Rounds<'a> {
    /// With the launch and the generation of the latest plan.
    caller: Arc<Caller<'a>>,
    running: Running<'a>,
    /// The latest plan left out a call that is backing off.
    withheld: bool,
}

impl Rounds<'_> {
    async fn run(mut self) -> Duration {
        let mut wait = self.round().await.unwrap_or(Some(RETRY));
        while let Some(length) = wait.filter(|_| !self.running.is_idle()) {
            self.wait_for_calls(length).await;
            self.running.drop_waiting();
            wait = self.conclude(None).await.unwrap_or(Some(RETRY));
            if wait.is_some() && !self.running.is_idle() {
                wait = self.round().await.unwrap_or(Some(RETRY));
            }
        }
        // Jitter keeps the groups of a throttled driver from all returning at once.
        let throttled = self.caller.backend.budget.throttled_for();
        let throttled = throttled.map(|left| left.mul_f64(rand::random_range(1.0..1.1)));
        wait.max(throttled).unwrap_or_default()
    }

    /// Gives the time until the next round, or `None` if the lease or the group is gone.
    async fn round(&mut self) -> app::Result<Option<Duration>> {
        let caller = self.caller.clone();
        let Caller { backend, claim, .. } = *caller;
        caller.lease.catch_up();
        let settled_on = claim.settled_on.filter(|_| self.running.is_idle());
        let place = settled_on.map(|_| backend.budget.routine_place());
        if matches!(place, Some(None)) {
            return Ok(Some(backend.poll_interval.mul_f64(rand::random_range(0.1..1.0))));
        }
        let observed = self.running.beside(caller.observe()).await;
        drop(place);
        let observation = match observed {
            Ok(observation) => observation,
            // A failed listing says nothing about the members, so nothing is planned from it.
            Err(error) => return self.store(Err(error)).await,
        };
        if settled_on == Some(observation.digest()) {
            return Ok(Some(backend.poll_interval));
        }

        let in_flight = self.running.in_flight();
        let planning =
            backend.app.plan_round(claim.lease, &caller.launch, &observation, &in_flight);
        let (plan, generation) = match self.running.beside(planning).await? {
            Planned::Plan { plan, generation } => (plan, generation),
            Planned::Outdated(launch) => {
                self.caller = Arc::new(Caller { launch, ..*caller });
                return Ok(Some(Duration::ZERO));
            }
            Planned::Over => return Ok(None),
        };
        let Plan { reload, actions, blocked, withheld, progress } = plan;
        if progress == Progress::Settled {
            // Jitter keeps groups that were created together from all polling at once.
            return Ok(Some(backend.poll_interval.mul_f64(rand::random_range(0.5..1.0))));
        }

        self.caller = Arc::new(Caller { launch: caller.launch.clone(), generation, ..*caller });
        self.withheld = withheld;
        let has_calls = reload.is_some() || !actions.is_empty();
        self.running.start(self.caller.clone(), reload, actions);
        if has_calls {
            self.wait_for_calls(PATIENCE).await;
        }
        self.conclude(blocked).await
    }

    /// Waits until the calls have ended, or the group has changed, or `length` has passed.
    async fn wait_for_calls(&mut self, length: Duration) {
        tokio::select! {
            biased;
            () = self.caller.lease.outdated() => self.running.drop_waiting(),
            () = self.running.finish() => {}
            () = sleep(length.max(PATIENCE)) => {}
        }
    }

    async fn conclude(&mut self, blocked: Option<String>) -> app::Result<Option<Duration>> {
        let done = self.running.take_done();
        self.store(Ok(Done { blocked, withheld: self.withheld || done.withheld, ..done })).await
    }

    async fn store(&mut self, outcome: Result<Done, String>) -> app::Result<Option<Duration>> {
        let Caller { backend, claim, .. } = *self.caller;
        let (poll, throttled_for) = (backend.poll_interval, backend.budget.throttled_for());
        self.running
            .beside(backend.app.conclude_round(claim.lease, outcome, poll, throttled_for))
            .await
    }
}
