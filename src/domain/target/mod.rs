//! Target tracking: the size at which a metric would sit at its target.

mod draft;
mod reserve;
mod tracking;

use serde::{Deserialize, Serialize};

pub use self::{
    draft::TargetDraft,
    reserve::{Floor, Reserve},
    tracking::{Heard, Members, Tracking, Wish},
};
use super::{
    Time,
    metric::{Metric, Statistic, Window},
    number::Number,
    seconds::Seconds,
    size::Size,
};

/// How many periods back a datapoint that came late is still used. A longer gap is a silence.
const LOOKBACK: u32 = 3;

/// Absorbs the error of binary floats, so that 3 x 0.1 / 0.1 is not rounded up to 4.
const SLACK: f64 = 1e-12;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetRule {
    /// Above zero.
    pub target_value: Number,
    /// The value is an average over the members, rather than a total.
    pub per_member: bool,
    pub tolerance: Number,
    pub scale_in_after: Seconds,
    pub disable_scale_in: bool,
    /// Without one, only webhooks, alarms and operators bring it values.
    pub metric: Option<Metric>,
    pub statistic: Statistic,
    pub period: Seconds,
}

impl TargetRule {
    /// The size that `value` calls for, if `ready` members gave it and `desired` are asked for.
    pub fn wanted(&self, value: Number, ready: Size, desired: Size) -> Size {
        let members = if self.per_member { f64::from(ready.get()) } else { 1.0 };
        let needed = members * value.get() / self.target_value.get();
        // At size 0 the band is empty, so the first item in a queue wakes the group.
        let size = f64::from(desired.get());
        if (needed - size).abs() <= size * (self.tolerance.get() + SLACK) {
            return desired;
        }
        let whole = (needed * (1.0 - SLACK)).ceil().clamp(0.0, Size::MAX.get().into());
        Number::new(whole).and_then(Number::as_integer).map_or(desired, Size::saturating)
    }

    /// What an evaluation at `now` looks at.
    pub fn window(&self, now: Time) -> Window {
        Window::ending(now, self.period, self.period, LOOKBACK)
    }

    /// How long a value speaks for the policy when others ask whether they may scale in.
    fn memory(&self) -> Seconds {
        self.scale_in_after.max(self.lookback())
    }

    fn lookback(&self) -> Seconds {
        Seconds::new(self.period.get().saturating_mul(LOOKBACK))
    }
}
