//! How long a change holds back the next one.
//!
//! What is stored is when the last change was made, never when its cooldown ends. So editing a
//! cooldown takes effect at once, and there is no "busy" flag for a crash to leave set.

use super::limits::Direction;
use crate::domain::{
    Time,
    input::{
        fault::Faults,
        field::Field,
        warning::{Warning, WarningCode},
    },
    value::seconds::Seconds,
};

/// When a change was made, and which way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub at: Time,
    pub direction: Direction,
    /// When it settled. Without a driver that is at once.
    pub settled_at: Option<Time>,
}

/// The last change that a group underwent or a policy made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LastChange {
    pub stamp: Stamp,
    pub cause: String,
}

/// A cooldown that has not passed yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ActiveCooldown {
    pub since: Stamp,
    pub length: Seconds,
    /// The earliest that it can end.
    pub until: Time,
    /// It has not started to count, because the change has not settled yet.
    pub pending: bool,
}

/// A group's cooldowns. One for a direction replaces the shared one there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cooldowns {
    pub shared: Seconds,
    pub scale_out: Option<Seconds>,
    pub scale_in: Option<Seconds>,
}

impl Cooldowns {
    pub fn toward(self, direction: Direction) -> Seconds {
        let own = match direction {
            Direction::Out => self.scale_out,
            Direction::In => self.scale_in,
        };
        own.unwrap_or(self.shared)
    }
}

/// A cooldown as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CooldownDraft {
    Length(Seconds),
    /// Heat templates use these to mean "none".
    Negative,
}

impl Field<CooldownDraft> {
    pub fn cooldown(
        self,
        name: &str,
        stored: Option<Seconds>,
        faults: &mut Faults,
        warnings: &mut Vec<Warning>,
    ) -> Option<Seconds> {
        match self.over(stored.map(CooldownDraft::Length)).optional(name, faults)? {
            CooldownDraft::Length(length) => Some(length),
            CooldownDraft::Negative => {
                let message = format!("{name} was negative, so it is stored as 0: no cooldown");
                warnings.push(Warning { code: WarningCode::NegativeCooldown, message });
                Some(Seconds::ZERO)
            }
        }
    }
}
