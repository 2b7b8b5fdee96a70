//! One round for one group: observe, plan, act, conclude.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{Shared, calls::Calls, lease::Tenure};
use crate::{
    app::{self, Claim},
    domain::plan::Progress,
};

/// How long to wait after the database, and not the driver, was the trouble.
const RETRY: Duration = Duration::from_millis(500);

/// Gives the time until the group's next round.
pub async fn run(shared: Arc<Shared>, claim: Claim, asked_at: Instant) -> Duration {
    let tenure = Tenure::new(asked_at);
    tokio::select! {
        // The lease first, so that after a freeze no call in flight goes any further.
        biased;
        () = tenure.keep(&shared.app, claim.lease) => {
            tracing::warn!(group = %claim.name, "lost the lease on a group, and stopped work on it");
            Duration::ZERO
        }
        wait = steps(&shared, &claim, &tenure) => wait.map_or(RETRY, Option::unwrap_or_default),
    }
}

async fn steps(shared: &Shared, claim: &Claim, tenure: &Tenure) -> app::Result<Option<Duration>> {
    let (app, lease) = (&shared.app, claim.lease);
    let calls = Calls::new(shared, claim, tenure).ok_or(app::Error::Internal)?;
    // A failed observation says nothing about the members, so nothing is planned from it.
    let observation = match calls.observe().await {
        Ok(observation) => observation,
        Err(error) => return app.conclude_round(lease, Err(error), calls.poll_interval()).await,
    };
    if claim.settled_on == Some(observation.digest()) {
        return Ok(Some(calls.poll_interval()));
    }
    let Some(plan) = app.plan_round(claim, &observation).await? else { return Ok(None) };
    if plan.progress == Progress::Settled {
        // Groups that were made together drift apart, and do not all poll in the same instant.
        return Ok(Some(calls.poll_interval().mul_f64(rand::random_range(0.5..1.0))));
    }
    app.conclude_round(lease, Ok(calls.carry_out(plan).await), calls.poll_interval()).await
}
