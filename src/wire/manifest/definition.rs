//! Resources as a manifest writes them.

use std::sync::LazyLock;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

use crate::{
    domain::{
        alerting::alarm::AlarmDraft, group::GroupDraft, manifest::Kind, policy::PolicyDraft,
        schedule::ScheduleDraft,
    },
    wire::{read, shape::field_names},
};

/// The fields that define a resource, in their usual order.
#[derive(Debug, Clone)]
pub struct Definition {
    kind: Kind,
    pub(in crate::wire) fields: Vec<(&'static str, Value)>,
    lists: Vec<(&'static str, Vec<Definition>)>,
}

impl Definition {
    /// Takes it from the resource as the API gives it.
    pub fn of(kind: Kind, answer: &Value) -> Self {
        static NAMES: LazyLock<[Vec<&str>; 4]> = LazyLock::new(|| {
            [
                field_names::<GroupDraft>(),
                field_names::<PolicyDraft>(),
                field_names::<ScheduleDraft>(),
                field_names::<AlarmDraft>(),
            ]
        });
        let [group, policy, schedule, alarm] = &*NAMES;
        let names = match kind {
            Kind::Group => group,
            Kind::Policy => policy,
            Kind::Schedule => schedule,
            Kind::Alarm => alarm,
        };
        let field = |name: &&'static str| (*name, answer.get(name).cloned().unwrap_or_default());
        let whole = Self { kind, fields: names.iter().map(field).collect(), lists: vec![] };
        // In an answer it is the running size.
        if kind == Kind::Group { whole.without("desired_capacity") } else { whole }
    }

    pub fn without(mut self, field: &str) -> Self {
        self.fields.retain(|(name, _)| *name != field);
        self
    }

    /// Adds a list of parts, unless it is empty.
    pub fn with(mut self, list: &'static str, parts: Vec<Self>) -> Self {
        self.lists.extend((!parts.is_empty()).then_some((list, parts)));
        self
    }

    /// Leaves out the fields that have their default values, which the domain supplies.
    pub fn brief(self) -> Self {
        match self.kind {
            Kind::Group => self.trim(|it| read::<GroupDraft>(it).ok()?.create(None).ok()),
            Kind::Policy => self.trim(|it| read::<PolicyDraft>(it).ok()?.check(None, None).ok()),
            Kind::Schedule => {
                self.trim(|it| read::<ScheduleDraft>(it).ok()?.check(None, None).ok())
            }
            Kind::Alarm => self.trim(|it| read::<AlarmDraft>(it).ok()?.check(None, None).ok()),
        }
    }

    fn trim<T: PartialEq>(mut self, meaning: impl Fn(&Value) -> Option<T>) -> Self {
        self.fields.retain(|(_, value)| !value.is_null());
        let mut kept: Value = self.fields.iter().cloned().collect();
        let Some(meant) = meaning(&kept) else { return self };
        self.fields.retain(|(name, _)| {
            let taken = kept.as_object_mut().and_then(|kept| kept.remove_entry(*name));
            let is_needed = meaning(&kept).as_ref() != Some(&meant);
            if let Some(kept) = kept.as_object_mut().filter(|_| is_needed) {
                kept.extend(taken);
            }
            is_needed
        });
        self
    }
}

impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.fields.len() + self.lists.len()))?;
        self.fields.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        self.lists.iter().try_for_each(|(name, parts)| map.serialize_entry(name, parts))?;
        map.end()
    }
}
