//! The calls of a round, to the driver and the load balancers.

use std::time::Duration;

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};

use super::{Shared, lease::Tenure};
use crate::{
    app::Claim,
    domain::{
        driver::{DriverEntry, ObservedMember},
        name::Name,
        plan::{Action, Done, Observation, Plan, Reload},
    },
    drivers::{self, Call, Driver},
};

/// How many calls one group has in flight.
const MOST_IN_FLIGHT: usize = 16;

pub struct Calls<'a> {
    shared: &'a Shared,
    tenure: &'a Tenure,
    name: &'a Name,
    driver: &'a Driver,
    entry: &'a DriverEntry,
    call: Call<'a>,
}

impl<'a> Calls<'a> {
    pub fn new(shared: &'a Shared, claim: &'a Claim, tenure: &'a Tenure) -> Option<Self> {
        let call = Call {
            installation: &shared.installation,
            group_id: claim.lease.group.0,
            group: &claim.name,
            launch: &claim.launch,
            generation: claim.lease.generation,
        };
        let driver = shared.drivers.driver(&claim.driver)?;
        let entry = shared.drivers.catalogue().drivers.get(&claim.driver)?;
        Some(Self { shared, tenure, name: &claim.driver, driver, entry, call })
    }

    pub fn poll_interval(&self) -> Duration {
        self.entry.poll_interval.into()
    }

    pub async fn observe(&self) -> Result<Observation, String> {
        let observed = match self.driver {
            Driver::Members(driver) => self
                .make(self.name, "list", driver.list(&self.call))
                .await
                .map(Observation::Members),
            Driver::Count(driver) => {
                self.make(self.name, "get", driver.get(&self.call)).await.map(Observation::Count)
            }
        };
        observed
            .map_err(|error| format!("driver {} could not be asked what runs: {error}", self.name))
    }

    /// The two halves do not wait for each other, so a broken load balancer holds up no scale-out.
    /// A member is deleted only in a round after the one that took it out of the load balancers.
    pub async fn carry_out(&self, plan: Plan) -> Done {
        let reload = async {
            let reload = plan.reload?;
            let result = self.reload(&reload).await;
            Some((reload, result))
        };
        let (reload, actions) = tokio::join!(reload, self.take(plan.actions));
        Done { actions, reload, blocked: plan.blocked, withheld: plan.withheld }
    }

    async fn reload(&self, reload: &Reload) -> Result<(), String> {
        let current = reload.current.iter().map(|name| self.tell(name, &reload.members));
        // One that has left the config as well as the group cannot be told, and need not be.
        let detached =
            reload.detached.iter().filter(|name| self.shared.drivers.load_balancer(name).is_some());
        let told = join_all(current.chain(detached.map(|name| self.tell(name, &[])))).await;
        told.into_iter().collect()
    }

    async fn tell(&self, name: &Name, members: &[ObservedMember]) -> Result<(), String> {
        let told = match self.shared.drivers.load_balancer(name) {
            Some(balancer) => self.make(name, "reload", balancer.reload(&self.call, members)).await,
            None => Err("it is not in the server's config".to_owned()),
        };
        told.map_err(|error| format!("load balancer {name} could not be reloaded: {error}"))
    }

    /// After the first few it starts no more once the group has changed, or once so many have
    /// failed that the backend is probably down.
    async fn take(&self, actions: Vec<Action>) -> Vec<(Action, Result<(), String>)> {
        let (mut actions, mut in_flight) = (actions.into_iter(), FuturesUnordered::new());
        let (mut taken, mut failures) = (Vec::new(), 0);
        loop {
            while in_flight.len() < MOST_IN_FLIGHT
                && failures < MOST_IN_FLIGHT
                && (taken.is_empty() || !self.tenure.is_outdated())
            {
                let spare = if in_flight.is_empty() {
                    Ok(None)
                } else {
                    self.shared.spare_calls.try_acquire().map(Some)
                };
                let Some((spare, action)) =
                    spare.ok().and_then(|spare| Some((spare, actions.next()?)))
                else {
                    break;
                };
                in_flight.push(async move { (self.perform(&action).await, action, spare) });
            }
            let Some((result, action, _)) = in_flight.next().await else { return taken };
            failures += usize::from(result.is_err());
            taken.push((action, result));
        }
    }

    async fn perform(&self, action: &Action) -> Result<(), String> {
        let (driver, call) = (self.name, &self.call);
        let (what, result) = match (self.driver, action) {
            (Driver::Members(it), Action::Create { name, .. }) => {
                (format!("create {name}"), self.make(driver, "create", it.create(call, name)).await)
            }
            (Driver::Members(it), Action::Delete { name, .. }) => {
                (format!("delete {name}"), self.make(driver, "delete", it.delete(call, name)).await)
            }
            (Driver::Count(it), Action::Set(count)) => (
                format!("set the count to {count}"),
                self.make(driver, "set", it.set(call, *count)).await,
            ),
            _ => ("do that".to_owned(), Err("it works in the other mode".to_owned())),
        };
        result.map_err(|error| format!("driver {driver} could not {what}: {error}"))
    }

    /// Makes one call, if the lease still holds, and counts it.
    async fn make<T>(
        &self,
        name: &Name,
        action: &'static str,
        call: impl Future<Output = Result<T, drivers::Error>>,
    ) -> Result<T, String> {
        if !self.tenure.holds() {
            return Err("this replica's lease on the group ran out".to_owned());
        }
        let result = call.await;
        if let Err(error) = &result {
            tracing::warn!(group = %self.call.group, %name, action, %error, "a call failed");
        }
        let (name, outcome) = (name.to_string(), if result.is_ok() { "ok" } else { "error" });
        metrics::counter!("tidegate_driver_calls_total", "name" => name, "action" => action, "result" => outcome)
            .increment(1);
        result.map_err(|error| error.to_string())
    }
}
