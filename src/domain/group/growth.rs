//! Following a scale-out until its members are ready.

use crate::domain::{Time, value::size::Size};

/// A scale-out whose members are not all ready yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Growth {
    pub since: Time,
    pub from: Size,
    pub to: Size,
    /// How many of the older members are not ready. The scale-out does not wait for those: from
    /// 10 with 9 ready, a scale-out to 15 is done when 14 are.
    pub unready: Size,
}

impl Growth {
    /// `ready` is unknown until the driver has first answered.
    pub fn new(from: Size, to: Size, ready: Option<Size>, now: Time) -> Self {
        let unready = ready.map_or(Size::ZERO, |ready| shortfall(from, ready));
        Self { since: now, from, to, unready }
    }

    /// Allows for older members that have failed since the scale-out began. If most have, it allows
    /// for none: their recovery must not be mistaken for new members.
    pub fn with_ready(self, ready: Size) -> Self {
        let lost = Some(shortfall(self.from, ready)).filter(|lost| *lost < ready);
        Self { unready: self.unready.max(lost.unwrap_or_default()), ..self }
    }

    /// Whether `ready` members are all that can be expected at `size`.
    pub fn has_reached(self, size: Size, ready: Size) -> bool {
        shortfall(size, ready) <= self.unready
    }
}

fn shortfall(size: Size, ready: Size) -> Size {
    Size::saturating(size.get().saturating_sub(ready.get()))
}
