//! What the two scaling services' policies share.

pub mod aggregation;
pub mod step;
pub mod target;

use super::{
    Call, Doc, Result,
    doc::structure,
    names::AwsName,
    notes::{AlarmNotes, PolicyNotes, shown},
    params::spell,
};
use crate::{
    app::{Dossier, GroupChangeset, Write},
    domain::{
        annex::Anchor,
        cooldown::CooldownDraft,
        field::Field,
        id::Precondition,
        policy::{Policy, PolicyDraft},
        seconds::Seconds,
    },
    wire::aws::POLICY_TYPES,
};

/// A policy on its way in.
#[derive(Default)]
pub struct Wanted {
    pub draft: PolicyDraft,
    pub notes: PolicyNotes,
}

impl Wanted {
    /// Paces it by a cooldown of its own, in place of the group's.
    pub fn pace(&mut self, written: Option<Seconds>, default: Seconds) {
        self.draft.cooldown = Field::Given(CooldownDraft::Length(written.unwrap_or(default)));
        self.draft.honor_group_cooldown = Field::Given(false);
        self.notes.default_cooldown = written.is_none().then_some(default);
    }

    /// Commits it, and gives the answer to `PutScalingPolicy`.
    pub(super) async fn put(
        mut self,
        call: &Call<'_>,
        mut open: GroupChangeset<'_>,
        name: AwsName,
    ) -> Result<Doc> {
        let arn = call.policy_arn(&open.ledger().group().name, &name.native);
        self.notes.name = Some(name.text);
        let id =
            open.write_policy(&Write::Put(name.native, Precondition::None), self.draft).await?;
        open.attach(Anchor::Policy(id), &self.notes).await?;
        open.commit().await?;
        Ok(structure! { "PolicyARN": arn, "Alarms": Doc::List(Vec::new()) })
    }
}

/// A policy on its way out.
pub struct Stored<'a> {
    pub dossier: &'a Dossier,
    pub policy: &'a Policy,
    pub notes: PolicyNotes,
}

impl<'a> Stored<'a> {
    pub fn all(dossier: &'a Dossier) -> impl Iterator<Item = Self> {
        dossier.ledger.policies().map(move |policy| Self {
            dossier,
            policy,
            notes: dossier.annexes.read(Anchor::Policy(policy.id)),
        })
    }

    pub fn name(&self) -> &str {
        shown(self.notes.name.as_ref(), &self.policy.name)
    }

    pub fn kind(&self) -> &'static str {
        spell(&self.policy.spec.rule.kind(), &POLICY_TYPES).unwrap_or_default()
    }

    /// Its cooldown, unless that is still the one that it got for naming none.
    pub fn cooldown(&self) -> Option<Seconds> {
        Some(self.policy.spec.cooldown).filter(|it| Some(*it) != self.notes.default_cooldown)
    }

    pub(super) fn describe(&self, call: &Call<'_>) -> Doc {
        let (group, name) = (&self.dossier.ledger.group().name, &self.policy.name);
        let alarms =
            self.dossier.alarms.iter().filter(|alarm| alarm.fires(group, name)).map(|alarm| {
                let notes: AlarmNotes = self.dossier.annexes.read(Anchor::Alarm(alarm.id));
                structure! {
                    "AlarmName": shown(notes.name.as_ref(), &alarm.name),
                    "AlarmARN": call.alarm_arn(&alarm.name),
                }
            });
        structure! {
            "PolicyName": self.name(),
            "PolicyARN": call.policy_arn(group, name),
            "PolicyType": self.kind(),
            "Alarms": alarms.collect::<Doc>(),
        }
    }
}
