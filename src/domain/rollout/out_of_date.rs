//! What a plan says about members that do not run their group's launch.

use super::Rollout;
use crate::domain::{group::Group, reconcile::member::Member, value::name::Name};

const MOST_NAMED: usize = 100;

/// One group's members that are out of date, and what becomes of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutOfDate {
    pub group: Name,
    /// A rollout replaces them.
    pub are_replaced: bool,
    pub count: usize,
    /// The first of them.
    pub names: Vec<String>,
    pub message: String,
}

impl OutOfDate {
    /// Whether it is worth reading the group's members.
    pub fn may_concern(group: &Group) -> bool {
        !group.status.versions.earlier().is_empty() || group.status.versions.out_of_date() > 0
    }

    /// `None` if all of the group's `members` are up to date.
    pub fn among(group: &Group, members: &[Member]) -> Option<Self> {
        let versions = &group.status.versions;
        let is_out_of_date =
            |it: &&Member| it.is_staying() && it.version != Some(versions.written());
        let out_of_date: Vec<_> = members.iter().filter(is_out_of_date).collect();
        let rollout = versions.rollout.as_deref().filter(|it| it.is_under_way());
        let message = match (rollout, group.rollback_warning()) {
            (Some(rollout), _) => describe(rollout, group, &out_of_date),
            (None, Some(warning)) => warning.message,
            (None, None) => format!(
                "nothing replaces them: give the group a rollout, or run `tidegate rollout start {}`",
                group.name
            ),
        };
        let names = out_of_date.iter().take(MOST_NAMED).map(|it| group.member_name(it.number));
        (!out_of_date.is_empty()).then(|| Self {
            group: group.name.clone(),
            are_replaced: rollout.is_some(),
            count: out_of_date.len(),
            names: names.collect(),
            message,
        })
    }
}

fn describe(rollout: &Rollout, group: &Group, out_of_date: &[&Member]) -> String {
    let condition = if group.spec.provisioning.hands_off {
        ", once hands_off is false"
    } else if rollout.is_paused {
        ", once it is resumed"
    } else if group.holds_replacements() {
        ", once neither Launch nor Terminate is suspended"
    } else if out_of_date.iter().any(|member| member.protected) {
        ", and waits for those that are protected"
    } else {
        ""
    };
    format!("the rollout of version {} replaces them{condition}", group.status.versions.written())
}
