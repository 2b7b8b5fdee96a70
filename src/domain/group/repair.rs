//! When, and how fast, failed members are replaced.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::domain::{
    input::{fault::Faults, field::Field},
    value::{portion::Portion, seconds::Seconds},
};

/// This is also its stored form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repair {
    pub enabled: bool,
    /// How long the driver's listings must agree before they are acted on.
    pub after: Seconds,
    /// How many failed members may be deleted before a new one has become ready.
    pub max_at_once: Portion,
}

impl Default for Repair {
    fn default() -> Self {
        const QUARTER: NonZeroU32 = NonZeroU32::new(25).unwrap();
        Self { enabled: true, after: Seconds::new(3), max_at_once: Portion::Percent(QUARTER) }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RepairDraft {
    pub enabled: Field<bool>,
    pub after: Field<Seconds>,
    pub max_at_once: Field<Portion>,
    pub faults: Faults,
}

impl RepairDraft {
    /// What is left out stays as it is in `base`.
    pub(super) fn check(self, base: Repair) -> Result<Repair, Faults> {
        let (mut faults, default) = (self.faults, Repair::default());
        let enabled = self.enabled.over(Some(base.enabled)).optional("enabled", &mut faults);
        let after = self.after.over(Some(base.after)).optional("after", &mut faults);
        let at_once = self.max_at_once.over(Some(base.max_at_once));
        let at_once = at_once.optional("max_at_once", &mut faults);
        faults.finish(Some(Repair {
            enabled: enabled.unwrap_or(default.enabled),
            after: after.unwrap_or(default.after),
            max_at_once: at_once.unwrap_or(default.max_at_once),
        }))
    }
}
