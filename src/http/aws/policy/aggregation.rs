//! `MetricAggregationType`, which AWS sets on a policy and tidegate on the alarms that fire it.
//!
//! The policy's notes say what it wants, and whichever of the two is written later brings the
//! alarm's `action_value` into line.

use std::collections::BTreeSet;

use super::Stored;
use crate::{
    app::{Changeset, Write},
    domain::{
        alarm::{Action, ActionValue, AlarmDraft},
        field::Field,
        id::Precondition,
        name::Name,
    },
    http::aws::{
        Error, Params, Result,
        params::{Read, spell},
    },
};

const NAME: &str = "MetricAggregationType";
const TYPES: [(&str, ActionValue); 3] = [
    ("Average", ActionValue::Average),
    ("Minimum", ActionValue::Minimum),
    ("Maximum", ActionValue::Maximum),
];

pub(super) fn read(params: &mut Params) -> Read<ActionValue> {
    Ok(params.choice(NAME, &TYPES)?.unwrap_or(ActionValue::Average))
}

/// What is in force. Over a single period all choices come to the same.
pub(super) fn describe(Stored { dossier, policy, notes }: &Stored<'_>) -> Option<&'static str> {
    let firing =
        dossier.alarms.iter().filter(|it| it.fires(&dossier.ledger.group().name, &policy.name));
    let mut used =
        firing.filter(|it| it.spec.evaluation_periods > 1).map(|it| it.spec.action_value);
    spell(&used.find(|used| Some(*used) != notes.aggregation).or(notes.aggregation)?, &TYPES)
}

/// The `action_value` for an alarm with these actions, if they or `also` ask for one.
pub async fn choose(
    changeset: &mut Changeset<'_>,
    alarm: &Name,
    periods: i64,
    actions: &[Action],
    also: Option<ActionValue>,
) -> Result<Option<ActionValue>> {
    let mut asked = BTreeSet::from_iter(also);
    for Action { group, policy } in actions {
        let Some(dossier) = changeset.dossier(group).await? else { continue };
        let stored = Stored::all(&dossier).find(|stored| stored.policy.name == *policy);
        asked.extend(stored.and_then(|stored| stored.notes.aggregation));
    }
    if asked.len() > 1 && periods > 1 {
        let message = format!(
            "must be the same for all the policies that the alarm {alarm} fires: make them agree, \
             or give each an alarm of its own"
        );
        return Err(Error::invalid(NAME, message));
    }
    Ok(asked.pop_first())
}

/// Updates the alarms that fire a policy. It comes first, since their locks precede the group's.
pub async fn follow(
    changeset: &mut Changeset<'_>,
    group: &Name,
    policy: &Name,
    wanted: Option<ActionValue>,
) -> Result<()> {
    let (Some(_), Some(dossier)) = (wanted, changeset.dossier(group).await?) else { return Ok(()) };
    for alarm in dossier.alarms.iter().filter(|alarm| alarm.fires(group, policy)) {
        let mut others = alarm.spec.actions.clone();
        others.retain(|action| (&action.group, &action.policy) != (group, policy));
        let periods = alarm.spec.evaluation_periods.into();
        let choice = choose(changeset, &alarm.name, periods, &others, wanted).await?;
        let draft = AlarmDraft { action_value: Field::from(choice), ..AlarmDraft::default() };
        changeset.write_alarm(&Write::Patch(alarm.name.clone(), Precondition::None), draft).await?;
    }
    Ok(())
}
