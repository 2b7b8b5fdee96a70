//! Members.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Shape,
    shape::{Visitor, schemas},
};
use crate::domain::{
    input::fault::Faults,
    reconcile::member::{DisposalDraft, MemberDraft, MemberState, MemberView},
};

schemas!(MemberDraft: MemberPatch);

impl Shape for MemberDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional("protected", &mut self.protected, "Keeps a scale-in from taking it.");
        v.read_only(&["name", "state", "address"]);
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

impl Shape for DisposalDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional("members", &mut self.members, "What becomes of the group's real members.");
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub name: String,
    pub state: MemberState,
    pub address: Option<String>,
    pub protected: bool,
}

impl From<MemberView> for Member {
    fn from(MemberView { name, state, address, protected }: MemberView) -> Self {
        Self { name, state, address, protected }
    }
}
