//! The reconciler's transactions. Each that writes checks the lease under the group's lock, so a
//! replica that thaws after losing it changes nothing.

use std::time::Duration;

use super::{App, Result, edit::OpenGroup};
pub use crate::store::fleets::{Claim, Lease, Nudges};
use crate::{
    domain::{
        name::Name,
        plan::{self, Digest, Done, Fleet, Observation, Pace, Plan, Progress},
    },
    store::{
        Transaction, fleets,
        groups::{self, IfLocked},
    },
};

struct OpenFleet {
    open: OpenGroup,
    before: Fleet,
    fleet: Fleet,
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
        drivers: &[Name],
        most: usize,
        length: Duration,
    ) -> Result<Vec<Claim>> {
        let mut db = self.0.background.session().await?;
        if !ended.is_empty() {
            let locked = fleets::release(&mut db, ended).await?;
            ended.retain(|(lease, _)| locked.contains(&lease.group));
        }
        let claims = fleets::claim(&mut db, drivers, most, length).await?;
        db.finish().await?;
        Ok(claims)
    }

    /// Says whether the group has changed meanwhile. `None` if the lease is lost.
    pub async fn renew_lease(&self, lease: Lease, length: Duration) -> Result<Option<bool>> {
        let mut db = self.0.background.begin(Transaction::Decide).await?;
        let nudged = fleets::renew(&mut db, lease, length).await?;
        db.finish().await?;
        Ok(nudged)
    }

    /// Plans from an observation, and stores the plan's choices. `None` if the lease is lost, or
    /// the group is gone, or its launch is no longer the one that was observed.
    pub async fn plan_round(
        &self,
        claim: &Claim,
        observation: &Observation,
    ) -> Result<Option<Plan>> {
        let Some(mut it) = self.open_fleet(claim.lease).await? else { return Ok(None) };
        if it.open.ledger.group().spec.provisioning.launch != claim.launch {
            return Ok(None);
        }
        let plan = plan::plan(&mut it.open.ledger, &mut it.fleet, observation);
        match plan.progress {
            Progress::Gone => {
                groups::delete(&mut it.open.db, claim.lease.group).await?;
                it.open.db.finish().await?;
                return Ok(None);
            }
            Progress::Settled => it.commit(Some(observation.digest())).await?,
            Progress::UnderWay => it.commit(None).await?,
        }
        Ok(Some(plan))
    }

    /// Stores how the calls went, or why the group could not be observed, and says when the next
    /// round is due. `None` if the lease is lost.
    pub async fn conclude_round(
        &self,
        lease: Lease,
        outcome: Result<Done, String>,
        poll_interval: Duration,
    ) -> Result<Option<Duration>> {
        let Some(mut it) = self.open_fleet(lease).await? else { return Ok(None) };
        let pace = Pace { poll_interval, jitter: rand::random() };
        let wait = match outcome {
            Ok(done) => plan::conclude(&mut it.open.ledger, &mut it.fleet, done, pace),
            Err(error) => plan::fail(&mut it.open.ledger, &mut it.fleet, error, pace),
        };
        it.commit(None).await?;
        Ok(Some(wait))
    }

    async fn open_fleet(&self, lease: Lease) -> Result<Option<OpenFleet>> {
        let mut db = self.0.background.begin(Transaction::Decide).await?;
        let Some(found) = groups::lock(&mut db, &[lease.group], IfLocked::Wait).await?.pop() else {
            return Ok(None);
        };
        let Some(fleet) = fleets::lock(&mut db, lease).await? else { return Ok(None) };
        Ok(Some(OpenFleet { open: OpenGroup::new(db, found).await?, before: fleet.clone(), fleet }))
    }
}

impl OpenFleet {
    async fn commit(mut self, settled_on: Option<Digest>) -> Result<()> {
        let group = self.open.ledger.group().id;
        fleets::save(&mut self.open.db, group, &self.before, &self.fleet, settled_on).await?;
        self.open.commit().await.map(drop)
    }
}
