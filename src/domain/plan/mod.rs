//! From what a driver sees to what it should do next.
//!
//! A round is: observe, [`plan`], store the [`Fleet`], act, [`conclude`]. What a plan chooses is
//! stored before it is acted on, and nothing is believed until it is observed, so a round can be
//! cut short at any point and the next one carries on.

mod members;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use sha2::{Digest as _, Sha256};

use super::{
    Time,
    driver::{ObservedCount, ObservedMember},
    group::Capacity,
    keyword::Keyword,
    ledger::Ledger,
    member::Member,
    name::Name,
    size::Size,
};

/// How soon to look again at a group that is on its way.
const WATCH: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Observation {
    Members(Vec<ObservedMember>),
    Count(ObservedCount),
}

/// Stands for an observation or a list of members, to tell cheaply whether it has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Digest(pub [u8; 32]);

/// What the reconciler remembers of a group between rounds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fleet {
    pub members: BTreeMap<u32, Member>,
    /// Rounds in a row in which a call failed.
    pub failures: u32,
    /// Recent rounds in which a member had to be replaced, and when the last was.
    pub strikes: u32,
    pub struck_at: Option<Time>,
    /// What every load balancer is known to hold.
    pub published: Option<Digest>,
    /// The load balancers that may hold members.
    pub attached: BTreeSet<Name>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub reload: Option<Reload>,
    pub steps: Vec<Step>,
    /// Why nothing can be done until an operator steps in.
    pub blocked: Option<String>,
    pub progress: Progress,
}

/// A call to the driver. The steps of a plan may be taken in any order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Create { number: u32, name: String },
    Delete { number: u32, name: String },
    Set(u32),
}

/// A call to each load balancer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reload {
    /// They get `members`.
    pub current: BTreeSet<Name>,
    /// They are no longer the group's, and get an empty list.
    pub detached: BTreeSet<Name>,
    pub members: Vec<ObservedMember>,
    digest: Digest,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    /// Something is starting, stopping or waiting for its time.
    #[default]
    UnderWay,
    /// While neither the group nor the observation changes, there is nothing to do.
    Settled,
    /// The group was being deleted, and nothing is left of it.
    Gone,
}

/// How the calls of a round went.
#[derive(Debug, Clone, Default)]
pub struct Done {
    pub steps: Vec<Step>,
    /// Set if every load balancer took it.
    pub reload: Option<Reload>,
    /// The first thing that went wrong.
    pub error: Option<String>,
}

pub fn plan(ledger: &mut Ledger, fleet: &mut Fleet, observation: &Observation) -> Plan {
    match observation {
        Observation::Members(observed) => members::plan(ledger, fleet, observed),
        Observation::Count(observed) => plan_count(ledger, *observed),
    }
}

fn plan_count(ledger: &mut Ledger, ObservedCount { count, ready }: ObservedCount) -> Plan {
    let capacity = Capacity { total: Size::saturating(count), ready: Size::saturating(ready) };
    let blocked = ledger.adopt(capacity.total).err();
    let desired = ledger.group().state.desired.get();
    ledger.observe(capacity, count <= desired && ready <= desired);
    let settled = count == desired && ready == desired;
    Plan {
        steps: (blocked.is_none() && count != desired)
            .then_some(Step::Set(desired))
            .into_iter()
            .collect(),
        progress: if settled { Progress::Settled } else { Progress::UnderWay },
        reload: None,
        blocked,
    }
}

/// Takes in how the calls went, and says how long to wait before the next round. `jitter` is
/// random from 0 to 1, so that groups which failed together do not retry together.
pub fn conclude(ledger: &mut Ledger, fleet: &mut Fleet, done: Done, jitter: f64) -> Duration {
    let now = ledger.now();
    let mut acted = done.reload.is_some();
    for step in &done.steps {
        if let Step::Create { number, .. } | Step::Delete { number, .. } = step
            && let Some(member) = fleet.members.get_mut(number)
        {
            member.acknowledged_at = Some(now);
            acted = true;
        }
    }
    if let Some(reload) = done.reload {
        members::publish(fleet, reload, now);
    }
    fleet.failures = if done.error.is_some() { fleet.failures.saturating_add(1) } else { 0 };
    ledger.report(done.error);
    match fleet.failures {
        0 if acted => Duration::ZERO,
        0 => WATCH,
        failures => {
            back_off(failures, Duration::from_mins(1)).mul_f64(0.5 + jitter.clamp(0.0, 1.0) / 2.0)
        }
    }
}

/// 1 s after the first attempt, and twice as long after each that follows.
fn back_off(attempts: u32, most: Duration) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(attempts.saturating_sub(1))).min(most)
}

impl Observation {
    pub fn digest(&self) -> Digest {
        match self {
            Self::Members(members) => digest(members, &BTreeSet::new()),
            Self::Count(ObservedCount { count, ready }) => {
                Digest(Sha256::digest(format!("{count} {ready}")).into())
            }
        }
    }
}

fn digest(members: &[ObservedMember], load_balancers: &BTreeSet<Name>) -> Digest {
    let members = members.iter().map(|it| (&it.name, it.state.as_str(), &it.address));
    let members: BTreeSet<_> = members.collect();
    Digest(Sha256::digest(format!("{members:?} {load_balancers:?}")).into())
}
