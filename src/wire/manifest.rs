//! Manifests.

use super::{
    Shape,
    shape::{Visitor, nested},
};
use crate::domain::{
    alarm::AlarmDraft,
    fault::Faults,
    manifest::{ManifestDraft, ManifestGroupDraft},
    policy::PolicyDraft,
};

nested!(AlarmDraft, ManifestDraft, ManifestGroupDraft, PolicyDraft);

impl Shape for ManifestDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        v.optional("owner", &mut self.owner, "Marks what it applies, so that it can be pruned.");
        v.required("groups", &mut self.groups, "Up to 500.");
        v.optional("alarms", &mut self.alarms, "Up to 2000, which act on the manifest's groups.");
    }

    fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }
}

impl Shape for ManifestGroupDraft {
    fn fields(&mut self, v: &mut impl Visitor) {
        self.group.fields(v);
        v.optional("policies", &mut self.policies, "The group's policies.");
        v.optional("schedules", &mut self.schedules, "The group's schedules.");
    }

    fn faults(&mut self) -> &mut Faults {
        self.group.faults()
    }
}
