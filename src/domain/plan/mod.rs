//! From what a driver sees to what it should do next.
//!
//! A round is: observe, [`plan`], store the [`Fleet`], act, [`conclude`]. What a plan chooses is
//! stored before it is acted on, and nothing is believed until it is observed, so a round can be
//! cut short at any point and the next one carries on.

mod members;
mod pace;

use std::collections::{BTreeMap, BTreeSet};

pub use self::pace::{Done, Pace, conclude, fail};
use super::{
    Time, digest,
    driver::{ObservedCount, ObservedMember},
    group::Capacity,
    keyword::Keyword,
    ledger::Ledger,
    member::Member,
    name::Name,
    size::Size,
};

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
    /// Attempts in a row in which a call failed, and when the next is due.
    pub failures: u32,
    pub retry_at: Option<Time>,
    /// Rounds in a row that only waited.
    pub idle_rounds: u32,
    /// How many times in a row replacements have had to be replaced, and when that last was.
    pub strikes: u32,
    pub struck_at: Option<Time>,
    /// What every load balancer is known to hold.
    pub published: Option<Digest>,
    /// What one of them has failed to take since.
    pub failed_reload: Option<Digest>,
    /// The load balancers that may hold members.
    pub attached: BTreeSet<Name>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub reload: Option<Reload>,
    pub actions: Vec<Action>,
    /// Why nothing can be done until an operator steps in.
    pub blocked: Option<String>,
    /// A call that failed is left out, because it is backing off.
    pub withheld: bool,
    pub progress: Progress,
}

/// A call to the driver. The actions of a plan may be taken in any order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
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

pub fn plan(ledger: &mut Ledger, fleet: &mut Fleet, observation: &Observation) -> Plan {
    let plan = match observation {
        Observation::Members(observed) => members::plan(ledger, fleet, observed),
        Observation::Count(observed) => plan_count(ledger, fleet, *observed),
    };
    if plan.progress == Progress::Settled {
        fleet.idle_rounds = 0;
        pace::recover(ledger, fleet);
    }
    plan
}

fn plan_count(ledger: &mut Ledger, fleet: &Fleet, observed: ObservedCount) -> Plan {
    let ObservedCount { count, ready } = observed;
    let capacity = Capacity { total: Size::saturating(count), ready: Size::saturating(ready) };
    let blocked = ledger.adopt(capacity.total).err();
    let desired = ledger.group().state.desired.get();
    ledger.observe(capacity, count <= desired && ready <= desired);
    if count == desired {
        let progress = if ready == desired { Progress::Settled } else { Progress::UnderWay };
        Plan { progress, ..Plan::default() }
    } else if fleet.retry_in(ledger.now()).is_some() {
        Plan { withheld: true, ..Plan::default() }
    } else if blocked.is_some() {
        Plan { blocked, ..Plan::default() }
    } else {
        Plan { actions: vec![Action::Set(desired)], ..Plan::default() }
    }
}

impl Observation {
    pub fn digest(&self) -> Digest {
        match self {
            Self::Members(members) => Digest::of(members, &BTreeSet::new()),
            Self::Count(ObservedCount { count, ready }) => {
                Digest(digest::of([count.to_be_bytes(), ready.to_be_bytes()]))
            }
        }
    }
}

impl Digest {
    fn of(members: &[ObservedMember], load_balancers: &BTreeSet<Name>) -> Self {
        let members = members.iter().map(|ObservedMember { name, state, address, .. }| {
            [name.as_str(), state.as_str(), address.as_deref().unwrap_or_default()]
        });
        let members: BTreeSet<_> = members.collect();
        let load_balancers = load_balancers.iter().map(Name::as_str);
        Self(digest::of([digest::of(members.iter().flatten()), digest::of(load_balancers)]))
    }
}
