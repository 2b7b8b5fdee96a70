//! The members of a group whose driver makes them one by one.

use super::driver::ObservedState;
use crate::domain::{
    Time,
    group::Group,
    input::{fault::Faults, field::Field},
    value::keyword::keywords,
};

keywords! {
    /// Why a member is leaving. This is stored, so it survives a crash.
    pub enum Leaving {
        Surplus = "surplus",
        /// It has failed or finished.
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

keywords! {
    /// What a listing says is wrong with a member.
    pub enum Symptom {
        /// It is listed as failed, or has not been ready for `settle_timeout`.
        Failed = "failed",
        Finished = "finished",
        /// It was listed before, and is not now.
        Missing = "missing",
        /// It is listed, and we did not ask for it.
        Unexpected = "unexpected",
    }
}

/// A symptom that every listing has shown since some time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Suspicion {
    pub symptom: Symptom,
    pub since: Time,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are facts that combine freely")]
pub struct Member {
    pub number: u32,
    pub created_at: Time,
    /// As the driver last listed it. `None` until it has.
    pub state: Option<ObservedState>,
    pub address: Option<String>,
    pub protected: bool,
    /// When it last became ready. `None` if it never has been.
    pub ready_since: Option<Time>,
    pub unready_since: Option<Time>,
    pub suspicion: Option<Suspicion>,
    /// Its current failure is already in the history.
    pub failure_recorded: bool,
    /// It was started in a mass failure, to see whether a new member works.
    pub is_trial: bool,
    /// When the driver last agreed to create it or, once it is leaving, to delete it.
    pub acknowledged_at: Option<Time>,
    /// How many times in a row that call has failed.
    pub failures: u32,
    /// A load balancer may be sending it traffic.
    pub published: bool,
    /// When every load balancer had stopped doing so.
    pub unpublished_at: Option<Time>,
    pub leaving: Option<Leaving>,
    /// A delete may have reached the driver, so the member can no longer be kept.
    pub stopping: bool,
}

impl Member {
    pub fn new(number: u32, now: Time) -> Self {
        Self {
            number,
            created_at: now,
            state: None,
            address: None,
            protected: false,
            ready_since: None,
            unready_since: Some(now),
            suspicion: None,
            failure_recorded: false,
            is_trial: false,
            acknowledged_at: None,
            failures: 0,
            published: false,
            unpublished_at: None,
            leaving: None,
            stopping: false,
        }
    }

    pub fn symptom(&self) -> Option<Symptom> {
        self.suspicion.map(|suspicion| suspicion.symptom)
    }

    pub fn is_unexpected(&self) -> bool {
        self.symptom() == Some(Symptom::Unexpected)
    }

    /// Whether we asked for it, and it is not leaving.
    pub fn is_staying(&self) -> bool {
        self.leaving.is_none() && !self.is_unexpected()
    }

    pub fn is_ready(&self) -> bool {
        self.state == Some(ObservedState::Ready) && self.suspicion.is_none()
    }

    /// Whether it should get traffic.
    pub fn serves(&self) -> bool {
        self.is_staying() && self.is_ready()
    }

    /// Whether it has been ready and is not now. A trial is not expected to work, so is never down.
    pub fn is_down(&self) -> bool {
        self.is_staying() && self.ready_since.is_some() && !self.is_ready() && !self.is_trial
    }

    /// Marks it as leaving.
    pub fn retire(&mut self, why: Leaving) {
        (self.leaving, self.acknowledged_at, self.failures) = (Some(why), None, 0);
    }

    pub fn view(&self, group: &Group) -> MemberView {
        let state = match (self.leaving, self.symptom()) {
            (Some(Leaving::Surplus), _) | (_, Some(Symptom::Finished)) => MemberState::Draining,
            (Some(Leaving::Broken), _) | (_, Some(Symptom::Failed | Symptom::Missing)) => {
                MemberState::Failed
            }
            (None, None) if self.is_ready() => MemberState::Ready,
            (None, _) => MemberState::Starting,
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
    /// A member of a group without a driver. It is only a name: nothing runs.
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
