//! The ways to ask something of one group.

use super::{
    activity::Actor,
    adjustment::{Adjustment, AdjustmentType, Method},
};
use crate::domain::{
    alerting::notification::{Alert, DeliveryKey, Reading},
    input::{fault::Faults, field::Field},
    value::{id::PolicyId, name::Name, number::Number, size::Size},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub kind: RequestKind,
    pub actor: Actor,
    /// A request that shares one of these with an earlier one is a repeat of it.
    pub keys: Vec<DeliveryKey>,
    /// Answer, but change and record nothing.
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RequestKind {
    /// An operator changes the size.
    Adjust { adjustment: Adjustment, honor_cooldown: bool },
    /// An operator fires a policy once.
    Execute { policy: Name, reading: Reading, honor_cooldown: bool },
    /// A webhook brings alerts for its policy.
    Notify { policy: PolicyId, alerts: Vec<Alert> },
    /// A batch brings alerts whose labels name the group, and perhaps its policies.
    Route { alerts: Vec<Alert> },
    /// A timer fires: a schedule is due, or held alarms are to be decided again.
    Wake,
}

impl Request {
    pub fn new(kind: RequestKind, actor: Actor) -> Self {
        Self { kind, actor, keys: Vec::new(), dry_run: false }
    }

    /// A timer's request. The history names whatever was due as the actor, and not the timer.
    pub fn wake() -> Self {
        Self::new(RequestKind::Wake, Actor("timer".into()))
    }

    pub fn is_from_operator(&self) -> bool {
        matches!(self.kind, RequestKind::Adjust { .. } | RequestKind::Execute { .. })
    }

    pub fn alerts(&self) -> &[Alert] {
        match &self.kind {
            RequestKind::Notify { alerts, .. } | RequestKind::Route { alerts } => alerts,
            RequestKind::Adjust { .. } | RequestKind::Execute { .. } | RequestKind::Wake => &[],
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AdjustDraft {
    pub adjustment_type: Field<AdjustmentType>,
    pub scaling_adjustment: Field<i64>,
    pub min_adjustment_magnitude: Field<Size>,
    pub honor_cooldown: Field<bool>,
    pub dry_run: Field<bool>,
    pub faults: Faults,
}

impl AdjustDraft {
    pub fn check(self, actor: Actor) -> Result<Request, Faults> {
        let mut faults = self.faults;
        let method =
            Method::check(self.adjustment_type, self.min_adjustment_magnitude, &mut faults);
        let adjustment = Adjustment::check(method, self.scaling_adjustment, &mut faults);
        let honor_cooldown = self.honor_cooldown.optional("honor_cooldown", &mut faults);
        let dry_run = self.dry_run.optional("dry_run", &mut faults).unwrap_or(false);
        faults.finish(adjustment.map(|adjustment| {
            let kind =
                RequestKind::Adjust { adjustment, honor_cooldown: honor_cooldown.unwrap_or(true) };
            Request { dry_run, ..Request::new(kind, actor) }
        }))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExecuteDraft {
    /// Holds `None` for a value that is not finite, which is no value rather than a fault.
    pub value: Field<Option<Number>>,
    pub threshold: Field<Number>,
    pub honor_cooldown: Field<bool>,
    pub dry_run: Field<bool>,
    pub faults: Faults,
}

impl ExecuteDraft {
    pub fn check(self, policy: Name, actor: Actor) -> Result<Request, Faults> {
        let mut faults = self.faults;
        let reading = Reading {
            value: self.value.optional("value", &mut faults).flatten(),
            threshold: self.threshold.optional("threshold", &mut faults),
            ..Reading::default()
        };
        let dry_run = self.dry_run.optional("dry_run", &mut faults).unwrap_or(false);
        let honor_cooldown =
            self.honor_cooldown.optional("honor_cooldown", &mut faults).unwrap_or(true);
        let request = Request::new(RequestKind::Execute { policy, reading, honor_cooldown }, actor);
        faults.finish(Some(Request { dry_run, ..request }))
    }
}
