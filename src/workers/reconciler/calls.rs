//! Single calls to the driver and the load balancers.

use futures_util::future::join_all;

use super::{backend::Backend, budget::Budget, lease::Tenure};
use crate::{
    app::{Claim, LogQuota},
    domain::{
        driver::{Launch, ObservedMember},
        name::Name,
        plan::{Action, Observation, Reload},
        seconds::Seconds,
    },
    drivers::{self, Call, Driver},
};

/// Makes the calls of one round.
pub struct Caller<'a> {
    pub backend: &'a Backend,
    pub claim: &'a Claim,
    pub tenure: &'a Tenure,
    pub launch: Launch,
    pub generation: i64,
}

impl Caller<'_> {
    pub async fn observe(&self) -> Result<Observation, String> {
        let (Backend { name, budget, driver, .. }, call) = (self.backend, self.call());
        let observed = async {
            self.wait_for_turn(budget).await?;
            Ok(match driver {
                Driver::Members(it) => {
                    Observation::Members(self.make(name, budget, "list", it.list(&call)).await?)
                }
                Driver::Count(it) => {
                    Observation::Count(self.make(name, budget, "get", it.get(&call)).await?)
                }
            })
        };
        let explain = |why: String| format!("driver {name} could not be asked what runs: {why}");
        observed.await.map_err(explain)
    }

    /// Gives `None`, and makes no call, if the group changed while it waited for its turn.
    pub async fn perform(&self, action: &Action) -> Option<Result<(), String>> {
        let (Backend { name, budget, driver, .. }, call) = (self.backend, self.call());
        let changes = self.tenure.changes();
        let turn = self.wait_for_turn(budget).await;
        if self.tenure.changes() != changes {
            return None;
        }
        let result = match (turn, driver, action) {
            (Err(why), ..) => Err(why),
            (_, Driver::Members(it), Action::Create { name: member, .. }) => {
                self.make(name, budget, "create", it.create(&call, member)).await
            }
            (_, Driver::Members(it), Action::Delete { name: member, .. }) => {
                self.make(name, budget, "delete", it.delete(&call, member)).await
            }
            (_, Driver::Count(it), Action::Set(count)) => {
                self.make(name, budget, "set", it.set(&call, *count)).await
            }
            _ => Err("it works in the other mode".to_owned()),
        };
        Some(result.map_err(|why| format!("driver {name} could not {}: {why}", describe(action))))
    }

    pub async fn reload(&self, reload: &Reload) -> Result<(), String> {
        let current = reload.current.iter().map(|name| self.tell(name, &reload.members));
        // One that has left the config as well as the group cannot be told, and need not be.
        let detached = reload.detached.iter().filter(|it| self.backend.balancers.contains_key(*it));
        let told = join_all(current.chain(detached.map(|name| self.tell(name, &[])))).await;
        told.into_iter().collect()
    }

    async fn tell(&self, name: &Name, members: &[ObservedMember]) -> Result<(), String> {
        let told = async {
            let it = self.backend.balancers.get(name).ok_or("it is not in the server's config")?;
            self.wait_for_turn(&it.budget).await?;
            self.make(name, &it.budget, "reload", it.target.reload(&self.call(), members)).await
        };
        told.await.map_err(|why| format!("load balancer {name} could not be reloaded: {why}"))
    }

    async fn wait_for_turn(&self, budget: &Budget) -> Result<(), String> {
        budget.wait_for_turn().await.map_err(|left| {
            let left = Seconds::new(u32::try_from(left.as_secs() + 1).unwrap_or(u32::MAX));
            format!("it has asked for a pause, which ends in {left}")
        })
    }

    /// Makes one call, if the lease still holds, and counts it.
    async fn make<T>(
        &self,
        name: &Name,
        budget: &Budget,
        action: &'static str,
        call: impl Future<Output = Result<T, drivers::Error>>,
    ) -> Result<T, String> {
        static FAILURES: LogQuota = LogQuota::new();
        if !self.tenure.holds() {
            return Err("this replica's lease on the group ran out".to_owned());
        }
        let result = call.await;
        if let Err(error) = &result {
            error.retry_after().into_iter().for_each(|length| budget.throttle(length));
            if FAILURES.admits() {
                tracing::warn!(group = %self.claim.name, %name, action, %error, "a call failed");
            }
        }
        let (name, outcome) = (name.to_string(), if result.is_ok() { "ok" } else { "error" });
        metrics::counter!("tidegate_driver_calls_total", "name" => name, "action" => action, "result" => outcome)
            .increment(1);
        result.map_err(|error| error.to_string())
    }

    fn call(&self) -> Call<'_> {
        Call {
            installation: &self.backend.installation,
            group_id: self.claim.lease.group.0,
            group: &self.claim.name,
            launch: &self.launch,
            generation: self.generation,
        }
    }
}

fn describe(action: &Action) -> String {
    match action {
        Action::Create { name, .. } => format!("create {name}"),
        Action::Delete { name, .. } => format!("delete {name}"),
        Action::Set(count) => format!("set the count to {count}"),
    }
}
