//! Checking a manifest as a user wrote it.

use std::collections::BTreeMap;

use super::{Manifest, ManifestGroup};
use crate::domain::{
    alerting::alarm::{ActionDraft, AlarmDraft, CheckedAlarm},
    group::GroupDraft,
    input::{fault::Faults, field::Field},
    policy::{Policy, PolicyDraft},
    schedule::{Schedule, ScheduleDraft},
    value::name::Name,
};

pub const MOST_GROUPS: usize = 5000;
pub const MOST_ALARMS: usize = 20_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ManifestDraft {
    pub owner: Field<Name>,
    pub groups: Field<Vec<ManifestGroupDraft>>,
    pub alarms: Field<Vec<AlarmDraft>>,
    pub faults: Faults,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ManifestGroupDraft {
    pub group: GroupDraft,
    pub policies: Field<Vec<PolicyDraft>>,
    pub schedules: Field<Vec<ScheduleDraft>>,
}

/// The names of each group's policies, valid or not, so that one fault does not cause others.
type PolicyNames = Names<Names<()>>;

#[derive(Default)]
struct Names<T> {
    read: BTreeMap<Name, T>,
    /// A name could not be read, and may be the one that an action means.
    has_unread: bool,
}

impl ManifestDraft {
    /// Checks all that can be known without a server.
    pub fn check(self) -> Result<Manifest, Faults> {
        let mut faults = self.faults;
        let owner = self.owner.optional("owner", &mut faults);
        // A file that was cut short must not read as one that prunes everything.
        if !self.groups.is_set() {
            faults.add("groups", "is required: a list of groups, or [] for none");
        }
        let known = self.groups.given().map(|groups| policy_names(groups));
        let groups = List { field: "groups", most: MOST_GROUPS, drafts: self.groups };
        let groups = groups.check(|it| &it.group.name, ManifestGroupDraft::check, &mut faults);
        let alarms = List { field: "alarms", most: MOST_ALARMS, drafts: self.alarms };
        let alarms = alarms.check(|it| &it.name, |it| check_alarm(it, known.as_ref()), &mut faults);
        faults.finish(Some(Manifest { owner, groups, alarms }))
    }
}

impl ManifestGroupDraft {
    fn check(self) -> Result<ManifestGroup, Faults> {
        let mut faults = Faults::default();
        let group = faults.keep("", self.group.create(None));
        let policies =
            List { field: "policies", most: Policy::MOST_PER_GROUP, drafts: self.policies };
        let policies = policies.check(|it| &it.name, |it| it.check(None, None), &mut faults);
        let schedules =
            List { field: "schedules", most: Schedule::MOST_PER_GROUP, drafts: self.schedules };
        let schedules = schedules.check(|it| &it.name, |it| it.check(None, None), &mut faults);
        faults.finish(group.map(|group| ManifestGroup { group, policies, schedules }))
    }
}

/// Drafts that must have distinct names.
struct List<D> {
    field: &'static str,
    most: usize,
    drafts: Field<Vec<D>>,
}

impl<D> List<D> {
    fn check<T>(
        self,
        name: impl Fn(&D) -> &Field<Name>,
        check: impl Fn(D) -> Result<T, Faults>,
        faults: &mut Faults,
    ) -> Vec<T> {
        let Self { field, most, drafts } = self;
        let drafts = drafts.optional(field, faults).unwrap_or_default();
        if drafts.len() > most {
            faults.add(field, format!("must have at most {most}, and has {}", drafts.len()));
            return Vec::new();
        }
        let (mut checked, mut seen) = (Vec::new(), BTreeMap::new());
        for (index, draft) in drafts.into_iter().enumerate() {
            let path = format!("{field}[{index}]");
            let first = name(&draft).given().map(|it| *seen.entry(it.clone()).or_insert(index));
            if let Some(first) = first.filter(|first| *first != index) {
                let message = format!("is also the name of {field}[{first}]: rename or remove one");
                faults.add(format!("{path}.name"), message);
            }
            checked.extend(faults.keep(&path, check(draft)));
        }
        checked
    }
}

fn policy_names(groups: &[ManifestGroupDraft]) -> PolicyNames {
    let mut names = PolicyNames::default();
    for ManifestGroupDraft { group, policies, .. } in groups {
        let Some(own) = names.add(&group.name) else { continue };
        own.has_unread |= matches!(policies, Field::Invalid(_));
        for policy in policies.items() {
            own.add(&policy.name);
        }
    }
    names
}

impl<T: Default> Names<T> {
    fn add(&mut self, name: &Field<Name>) -> Option<&mut T> {
        self.has_unread |= name.given().is_none();
        Some(self.read.entry(name.given()?.clone()).or_default())
    }

    /// A hint for a name that is certainly missing.
    fn hint(&self, name: &Name) -> Option<String> {
        if self.has_unread || self.read.contains_key(name) {
            return None;
        }
        let distance = |known: &&Name| strsim::levenshtein(name.as_str(), known.as_str());
        Some(match self.read.keys().min_by_key(distance) {
            Some(nearest) => format!("add {name}, or name another, such as {nearest}"),
            None => format!("add {name}"),
        })
    }
}

fn check_alarm(draft: AlarmDraft, known: Option<&PolicyNames>) -> Result<CheckedAlarm, Faults> {
    let mut faults = Faults::default();
    for (index, action) in draft.actions.items().iter().enumerate() {
        if let Some(fault) = known.and_then(|known| dangling(action, known)) {
            faults.nest(&format!("actions[{index}]"), fault);
        }
    }
    let alarm = faults.keep("", draft.check(None, None));
    faults.finish(alarm)
}

fn dangling(action: &ActionDraft, known: &PolicyNames) -> Option<Faults> {
    let (group, policy) = (action.group.given()?, action.policy.given()?);
    if let Some(hint) = known.hint(group) {
        return Some(Faults::one("group", format!("is not a group in this manifest: {hint}")));
    }
    let hint = known.read.get(group)?.hint(policy)?;
    Some(Faults::one("policy", format!("is not a policy of {group} in this manifest: {hint}")))
}
