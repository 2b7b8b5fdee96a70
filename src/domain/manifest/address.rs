//! Naming any one thing that a manifest can define.

use std::fmt;

use crate::domain::value::{keyword::keywords, name::Name};

keywords! {
    pub enum Kind {
        Group = "group",
        Policy = "policy",
        Schedule = "schedule",
        Alarm = "alarm",
    }
}

/// Addresses sort as a manifest reads: each group with its parts, and then the alarms.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Group(Name, Part),
    Alarm(Name),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Itself,
    Policy(Name),
    Schedule(Name),
}

impl Address {
    pub fn new(kind: Kind, root: Name, name: Name) -> Self {
        match kind {
            Kind::Group => Self::Group(root, Part::Itself),
            Kind::Policy => Self::Group(root, Part::Policy(name)),
            Kind::Schedule => Self::Group(root, Part::Schedule(name)),
            Kind::Alarm => Self::Alarm(root),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Group(_, Part::Itself) => Kind::Group,
            Self::Group(_, Part::Policy(_)) => Kind::Policy,
            Self::Group(_, Part::Schedule(_)) => Kind::Schedule,
            Self::Alarm(_) => Kind::Alarm,
        }
    }

    /// The name of the group or the alarm.
    pub fn root(&self) -> &Name {
        let (Self::Group(root, _) | Self::Alarm(root)) = self;
        root
    }

    pub fn name(&self) -> &Name {
        match self {
            Self::Group(_, Part::Policy(name) | Part::Schedule(name)) => name,
            Self::Group(_, Part::Itself) | Self::Alarm(_) => self.root(),
        }
    }

    /// The group that it is, or is part of.
    pub fn group(&self) -> Option<&Name> {
        matches!(self, Self::Group(..)).then(|| self.root())
    }
}

/// Prints as `group web` or `policy web/up`.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            kind @ (Kind::Group | Kind::Alarm) => write!(f, "{kind} {}", self.root()),
            kind => write!(f, "{kind} {}/{}", self.root(), self.name()),
        }
    }
}
