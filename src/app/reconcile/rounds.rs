//! The reconciler's transactions. Each one that writes checks the lease under the group's lock, so
//! a replica that was frozen and has lost its lease changes nothing.

use std::time::Duration;

pub use crate::store::reconcile::leases::{Claim, Lease, Nudges};
use crate::{
    app::{App, Result, common::group_transaction::GroupTransaction},
    domain::{
        reconcile::{
            driver::Launch,
            plan::{self, CallResults, InFlight, Listing, Pace, Plan, Progress, ReconcileState},
        },
        value::name::Name,
    },
    store::{
        Transaction,
        reconcile::{
            leases,
            states::{self, Step},
        },
        scaling::groups::{self, IfLocked},
    },
};

/// New leases on the groups of one driver.
pub struct Claims {
    pub groups: Vec<Claim>,
    /// How much longer the driver must not be called, if it has asked any replica to wait.
    pub throttled_for: Option<Duration>,
}

/// What came of planning a round.
pub enum Planned {
    /// The plan's choices are stored, and its calls are to carry this generation.
    Plan { plan: Plan, generation: i64 },
    /// The group's launch has changed since the listing was made. This is the new one.
    Outdated(Launch),
    /// The lease is lost, or the group is gone.
    Over,
}

/// A group and its reconcile state, under the group's lock.
struct Locked {
    group: GroupTransaction,
    before: ReconcileState,
    state: ReconcileState,
}

impl App {
    pub async fn nudges(&self) -> Result<Nudges> {
        Ok(Nudges::listen(&self.0.background).await?)
    }

    /// Ends the leases in `ended`, and then takes up to `most` new ones. Those that could not be
    /// ended yet stay in the list.
    pub async fn exchange_leases(
        &self,
        ended: &mut Vec<(Lease, Duration)>,
        driver: &Name,
        most: usize,
        length: Duration,
    ) -> Result<Claims> {
        let mut db = self.0.background.session().await?;
        if !ended.is_empty() {
            let locked = leases::release(&mut db, ended).await?;
            ended.retain(|(lease, _)| locked.contains(&lease.group));
        }
        let groups = leases::claim(&mut db, driver, most, length).await?;
        let throttled_for =
            if groups.is_empty() { None } else { leases::throttled_for(&mut db, driver).await? };
        db.finish().await?;
        Ok(Claims { groups, throttled_for })
    }

    /// Says whether the group has changed since it was last planned. `None` if the lease is lost.
    pub async fn renew_lease(&self, lease: Lease, length: Duration) -> Result<Option<bool>> {
        let mut db = self.0.background.begin(Transaction::Decide).await?;
        let nudged = leases::renew(&mut db, lease, length).await?;
        db.finish().await?;
        Ok(nudged)
    }

    /// Plans from a listing that was made with `launch`, and stores the plan's choices.
    pub async fn plan_round(
        &self,
        lease: Lease,
        launch: &Launch,
        listing: &Listing,
        in_flight: &InFlight,
    ) -> Result<Planned> {
        let Some(mut it) = self.lock_leased(lease).await? else { return Ok(Planned::Over) };
        let present = &it.group.loaded.group().spec.provisioning.launch;
        if present != launch {
            return Ok(Planned::Outdated(present.clone()));
        }
        let plan = plan::plan(&mut it.group.loaded, &mut it.state, listing, in_flight);
        if plan.progress == Progress::Gone {
            groups::delete(&mut it.group.db, lease.group).await?;
            it.group.db.finish().await?;
            return Ok(Planned::Over);
        }
        let settled_on = (plan.progress == Progress::Settled).then(|| listing.digest());
        Ok(Planned::Plan { plan, generation: it.commit(Step::Plan(settled_on)).await? })
    }

    /// Stores how the calls went, or why the listing failed, and says when the next round is due.
    /// `None` if the lease is lost.
    ///
    /// With `throttled_for`, no replica calls the group's driver for that long.
    pub async fn conclude_round(
        &self,
        lease: Lease,
        outcome: Result<CallResults, String>,
        poll_interval: Duration,
        throttled_for: Option<Duration>,
    ) -> Result<Option<Duration>> {
        let Some(mut it) = self.lock_leased(lease).await? else { return Ok(None) };
        let pace = Pace { poll_interval, jitter: rand::random() };
        let wait = match outcome {
            Ok(done) => plan::conclude(&mut it.group.loaded, &mut it.state, done, pace),
            Err(error) => plan::fail(&mut it.group.loaded, &mut it.state, error, pace),
        };
        if let Some(length) = throttled_for {
            leases::throttle(&mut it.group.db, lease.group, length).await?;
        }
        it.commit(Step::Conclusion).await?;
        Ok(Some(wait))
    }

    async fn lock_leased(&self, lease: Lease) -> Result<Option<Locked>> {
        let mut db = self.0.background.begin(Transaction::Decide).await?;
        let Some(found) = groups::lock(&mut db, &[lease.group], IfLocked::Wait).await?.pop() else {
            return Ok(None);
        };
        let Some(state) = states::lock(&mut db, lease).await? else { return Ok(None) };
        Ok(Some(Locked {
            group: GroupTransaction::new(db, found).await?,
            before: state.clone(),
            state,
        }))
    }
}

impl Locked {
    /// Gives the generation for the next calls.
    async fn commit(self, step: Step) -> Result<i64> {
        let Self { mut group, before, state } = self;
        let id = group.loaded.group().id;
        let generation = states::save(&mut group.db, id, &before, &state, step).await?;
        group.commit().await?;
        Ok(generation)
    }
}
