//! The members of a group whose driver makes them one by one.

use super::{
    Time, driver::ObservedState, fault::Faults, field::Field, group::Group, keyword::keywords,
};

keywords! {
    /// Why a member is on its way out. The choice is stored, so it survives a crash.
    pub enum Leaving {
        Surplus = "surplus",
        Broken = "broken",
    }
}

keywords! {
    /// A member's state as operators see it.
    pub enum MemberState {
        Starting = "starting",
        Ready = "ready",
        Failed = "failed",
        Draining = "draining",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub number: u32,
    pub created_at: Time,
    /// `None` until the driver has listed it.
    pub state: Option<ObservedState>,
    pub address: Option<String>,
    pub protected: bool,
    pub unready_since: Option<Time>,
    /// When the driver last agreed to create it or, once it is leaving, to delete it.
    pub acknowledged_at: Option<Time>,
    /// How many times in a row that call has failed.
    pub failures: u32,
    /// A load balancer may be sending it traffic.
    pub published: bool,
    /// When every load balancer had stopped doing so.
    pub unpublished_at: Option<Time>,
    pub leaving: Option<Leaving>,
}

impl Member {
    pub fn new(number: u32, now: Time) -> Self {
        Self {
            number,
            created_at: now,
            state: None,
            address: None,
            protected: false,
            unready_since: Some(now),
            acknowledged_at: None,
            failures: 0,
            published: false,
            unpublished_at: None,
            leaving: None,
        }
    }

    /// Whether it should get traffic.
    pub fn serves(&self) -> bool {
        self.leaving.is_none() && self.state == Some(ObservedState::Ready)
    }

    pub fn view(&self, group: &Group) -> MemberView {
        let state = match (self.leaving, self.state) {
            (Some(Leaving::Surplus), _) => MemberState::Draining,
            (Some(Leaving::Broken), _) | (_, Some(ObservedState::Failed)) => MemberState::Failed,
            (None, Some(ObservedState::Ready)) => MemberState::Ready,
            (None, Some(ObservedState::Starting) | None) => MemberState::Starting,
        };
        let (address, protected) = (self.address.clone(), self.protected);
        MemberView { name: group.member_name(self.number), state, address, protected }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MemberView {
    pub name: String,
    pub state: MemberState,
    pub address: Option<String>,
    pub protected: bool,
}

impl MemberView {
    /// A member of a group without a driver: a name with nothing behind it.
    pub fn nominal(group: &Group, number: u32) -> Self {
        let name = group.member_name(number);
        Self { name, state: MemberState::Ready, address: None, protected: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct MemberDraft {
    pub protected: Field<bool>,
    pub faults: Faults,
}

impl MemberDraft {
    /// Gives whether the member is protected afterwards.
    pub fn check(self, stored: &Member) -> Result<bool, Faults> {
        let mut faults = self.faults;
        let protected =
            self.protected.over(Some(stored.protected)).optional("protected", &mut faults);
        faults.finish(Some(protected.unwrap_or(false)))
    }
}

keywords! {
    /// What becomes of a group's members when it is deleted.
    pub enum Disposal {
        Delete = "delete",
        Keep = "keep",
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct DisposalDraft {
    pub members: Field<Disposal>,
    pub faults: Faults,
}

impl DisposalDraft {
    pub fn check(self) -> Result<Option<Disposal>, Faults> {
        let mut faults = self.faults;
        let disposal = self.members.optional("members", &mut faults);
        faults.finish(Some(disposal))
    }
}
