//! The table `policies`. Every writer holds the group's lock.

use serde_json::{Value, json};
use sqlx::{
    Decode, Postgres, Type,
    error::BoxDynError,
    postgres::{PgHasArrayType, PgTypeInfo, PgValueRef, types::PgRecordDecoder},
    types::Json,
};

use crate::{
    domain::{
        Time,
        group::{
            Group,
            cooldown::{LastChange, Stamp},
        },
        policy::{Policy, PolicySpec, PolicyState, Sustain},
        scaling::loaded_group::StoredGroup,
        value::{id::GroupId, size::Size},
    },
    store::{
        Result, Session,
        db::{columns::last_change_columns, writes::Writes},
    },
};

/// The policies of the row `groups`, as one column, so that a group and its policies take one
/// statement. The fields are in the order in which `decode` reads them.
macro_rules! of_group {
    () => {
        "ARRAY(SELECT (p.id, p.name, p.revision, p.rule, p.cooldown::integer, p.enabled,
                       p.honor_group_cooldown, p.share_cooldown, p.duplicate_window::integer,
                       p.sustain::integer, p.sustain_max_changes, p.changed_at, p.change_direction,
                       p.change_cause, p.change_settled_at, p.memory,
                       CASE WHEN p.due_at IS NOT NULL
                            THEN (SELECT state FROM policy_states WHERE policy_id = p.id) END)
               FROM policies AS p WHERE p.group_id = groups.id) AS policies"
    };
}
pub(super) use of_group;

/// An element of [`of_group`].
pub(super) struct PolicyRow {
    policy: Policy,
    /// It reads a metric, but `policy_states` has lost its state, so it has this table's older one.
    has_lost_state: bool,
}

/// A group with its policies, as read at `now`.
pub(super) fn stored_group(group: Group, rows: Vec<PolicyRow>, now: Time) -> StoredGroup {
    let desired = group.state.desired;
    let policies = rows.into_iter().map(|PolicyRow { mut policy, has_lost_state }| {
        if has_lost_state {
            policy.state.tracking.resume(desired, now);
        }
        policy
    });
    StoredGroup::new(group, policies, now)
}

pub(super) async fn of_groups(
    db: &mut Session,
    groups: &[GroupId],
) -> Result<Vec<(GroupId, Vec<PolicyRow>)>> {
    let sql = concat!("SELECT id, ", of_group!(), " FROM unnest($1) AS groups (id)");
    Ok(sqlx::query_as(sql).bind(groups).fetch_all(db.connection()?).await?)
}

/// The columns that an edit writes.
pub(in crate::store) fn row(
    group: GroupId,
    Policy { id, name, revision, spec, .. }: &Policy,
) -> Value {
    json!({
        "id": id,
        "group_id": group,
        "name": name,
        "revision": revision,
        "rule": spec.rule,
        "cooldown": spec.cooldown,
        "enabled": spec.enabled,
        "honor_group_cooldown": spec.honor_group_cooldown,
        "share_cooldown": spec.share_cooldown,
        "sustain": spec.sustain.map(|sustain| sustain.length),
        "sustain_max_changes": spec.sustain.and_then(|sustain| sustain.max_changes),
        "duplicate_window": spec.duplicate_window,
    })
}

/// Writes what decisions change.
pub(in crate::store) fn update(writes: &mut Writes, policies: &[(GroupId, &Policy)]) {
    last_change_columns(writes.rows(policies), |it| it.last_change.as_ref())
        .column("id", |it| it.id)
        .column("memory", |it| {
            Some(&it.state).filter(|it| **it != PolicyState::default()).map(Json)
        })
        .column("due_at", |it| it.due_at())
        .update("policies", &["id"]);
}

impl Decode<'_, Postgres> for PolicyRow {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        let mut fields = PgRecordDecoder::new(value)?;
        let mut policy = Policy {
            id: fields.try_decode()?,
            name: fields.try_decode()?,
            revision: fields.try_decode()?,
            spec: PolicySpec {
                rule: fields.try_decode::<Json<_>>()?.0,
                cooldown: fields.try_decode()?,
                enabled: fields.try_decode()?,
                honor_group_cooldown: fields.try_decode()?,
                share_cooldown: fields.try_decode()?,
                duplicate_window: fields.try_decode()?,
                sustain: sustain(&mut fields)?,
            },
            last_change: last_change(&mut fields)?,
            state: fields.try_decode::<Option<Json<_>>>()?.unwrap_or_default().0,
        };
        let has_lost_state = match fields.try_decode::<Option<Json<_>>>()? {
            Some(Json(state)) => {
                policy.state = state;
                false
            }
            None => policy.due_at().is_some(),
        };
        Ok(Self { policy, has_lost_state })
    }
}

fn sustain(fields: &mut PgRecordDecoder<'_>) -> Result<Option<Sustain>, BoxDynError> {
    let length: Option<_> = fields.try_decode()?;
    let max_changes = fields.try_decode::<Option<Size>>()?.map(Size::get);
    Ok(length.map(|length| Sustain { length, max_changes }))
}

fn last_change(fields: &mut PgRecordDecoder<'_>) -> Result<Option<LastChange>, BoxDynError> {
    let stamp = Option::<Time>::zip(fields.try_decode()?, fields.try_decode()?);
    let (cause, settled_at) = (fields.try_decode()?, fields.try_decode()?);
    Ok(stamp.zip(cause).map(|((at, direction), cause)| LastChange {
        stamp: Stamp { at, direction, settled_at },
        cause,
    }))
}

impl Type<Postgres> for PolicyRow {
    fn type_info() -> PgTypeInfo {
        <(i64,)>::type_info()
    }
}

impl PgHasArrayType for PolicyRow {
    fn array_type_info() -> PgTypeInfo {
        <(i64,)>::array_type_info()
    }
}
