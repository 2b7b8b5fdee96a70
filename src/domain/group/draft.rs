//! Checking a group as a user wrote it.

use super::{
    Group, GroupSpec, ProvisioningDraft,
    cooldown::{CooldownDraft, Cooldowns},
    limits::{Direction, Limits, OnLimit},
};
use crate::domain::{
    input::{fault::Faults, field::Field, warning::Warning},
    value::{labels::Labels, name::Name, size::Size},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct GroupDraft {
    pub name: Field<Name>,
    pub min_size: Field<Size>,
    pub max_size: Field<Size>,
    pub desired_capacity: Field<Size>,
    pub cooldown: Field<CooldownDraft>,
    pub scale_out_cooldown: Field<CooldownDraft>,
    pub scale_in_cooldown: Field<CooldownDraft>,
    pub on_limit: Field<OnLimit>,
    pub paused: Field<Vec<Direction>>,
    pub labels: Field<Labels>,
    pub provisioning: ProvisioningDraft,
    /// What is wrong with the draft as a whole, such as unknown fields.
    pub faults: Faults,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckedGroup {
    pub name: Name,
    pub spec: GroupSpec,
    /// The size asked for, which is within the limits in force.
    pub desired: Option<Size>,
    /// Warnings about the draft as written. Only the response to this write has them.
    pub warnings: Vec<Warning>,
}

impl GroupDraft {
    /// Checks a new group. `name` is the one in its address, if it has one yet.
    pub fn create(self, name: Option<&Name>) -> Result<CheckedGroup, Faults> {
        self.check(name, None)
    }

    /// Checks a whole new definition of a running group. Applying the same file again must
    /// neither shrink the group during a spike nor undo the on-call's pause or `hands_off`.
    pub fn replace(mut self, name: &Name, stored: &GroupSpec) -> Result<CheckedGroup, Faults> {
        if self.desired_capacity.given().is_some() {
            self.desired_capacity = Field::Absent;
        }
        if !self.paused.is_set() {
            self.paused = Field::Given(stored.paused.iter().copied().collect());
        }
        if !self.provisioning.hands_off.is_set() {
            self.provisioning.hands_off = Field::Given(stored.provisioning.hands_off);
        }
        self.check(Some(name), None)
    }

    /// Checks an edit of some fields.
    pub fn patch(self, stored: &Group) -> Result<CheckedGroup, Faults> {
        let resets_size = self.desired_capacity == Field::Null;
        let mut checked = self.check(Some(&stored.name), Some(stored))?;
        if resets_size {
            checked.desired = Some(stored.limits_with(checked.spec.limits).min());
        }
        Ok(checked)
    }

    fn check(self, name: Option<&Name>, edited: Option<&Group>) -> Result<CheckedGroup, Faults> {
        let base = edited.map(|group| &group.spec);
        let (mut faults, mut warnings) = (self.faults, Vec::new());
        let name = self.name.named(name, &mut faults);

        let min = self.min_size.over(base.map(|base| base.limits.min()));
        let min = min.required("min_size", "the fewest members, such as 1", &mut faults);
        let max = self.max_size.over(base.map(|base| base.limits.max()));
        let max = max.required("max_size", "the most members, such as 10", &mut faults);
        let own =
            min.zip(max).and_then(|(min, max)| faults.keep("min_size", Limits::new(min, max)));

        let desired = self.desired_capacity.optional("desired_capacity", &mut faults);
        let in_force = own.map(|own| edited.map_or(own, |group| group.limits_with(own)));
        if let Some((desired, limits)) = desired.zip(in_force)
            && !limits.contains(desired)
        {
            let whose = if Some(limits) == own { "" } else { " that its schedules set" };
            let message =
                format!("must be within the limits {limits}{whose}: change it, or widen them");
            faults.add("desired_capacity", message);
        }

        let stored = base.map(|base| base.cooldowns).unwrap_or_default();
        let mut cooldown = |field: Field<CooldownDraft>, name, stored| {
            field.cooldown(name, stored, &mut faults, &mut warnings)
        };
        let cooldowns = Cooldowns {
            shared: cooldown(self.cooldown, "cooldown", Some(stored.shared)).unwrap_or_default(),
            scale_out: cooldown(self.scale_out_cooldown, "scale_out_cooldown", stored.scale_out),
            scale_in: cooldown(self.scale_in_cooldown, "scale_in_cooldown", stored.scale_in),
        };

        let on_limit = self.on_limit.over(base.map(|base| base.on_limit));
        let on_limit = on_limit.optional("on_limit", &mut faults).unwrap_or_default();
        let paused = self.paused.over(base.map(|base| base.paused.iter().copied().collect()));
        let paused = paused.optional("paused", &mut faults).into_iter().flatten().collect();
        let labels = self.labels.over(base.map(|base| base.labels.clone()));
        let labels = labels.optional("labels", &mut faults).unwrap_or_default();
        let provisioning =
            self.provisioning.check(base.map(|base| &base.provisioning), &mut faults);

        faults.finish(name.zip(own).map(|(name, limits)| {
            let spec = GroupSpec { limits, on_limit, cooldowns, paused, labels, provisioning };
            CheckedGroup { name, spec, desired, warnings }
        }))
    }
}
