//! The table `receipts`.

use super::{PRUNE_CHUNK, Result, Session, columns::column};
use crate::domain::{
    Time,
    id::{GroupId, PolicyId},
    known_alarm::RETRY_HORIZON,
    ledger::{Receipt, ScopedKey},
    notification::DeliveryKey,
};

pub(super) async fn load(
    db: &mut Session,
    keys: &[(GroupId, DeliveryKey)],
) -> Result<Vec<(GroupId, ScopedKey, Receipt)>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let rows: Vec<(GroupId, Option<PolicyId>, DeliveryKey, Time, String)> = sqlx::query_as(
        "SELECT found.* FROM unnest($1, $2) AS wanted (group_id, key),
         LATERAL (SELECT group_id, nullif(policy_id, 0), key, at, summary FROM receipts
                  WHERE group_id = wanted.group_id AND key = wanted.key OFFSET 0) AS found",
    )
    .bind(column(keys, |(group, _)| *group))
    .bind(column(keys, |(_, key)| *key))
    .fetch_all(db.connection()?)
    .await?;
    let receipt =
        |(group, policy, key, at, summary)| (group, (policy, key), Receipt { at, summary });
    Ok(rows.into_iter().map(receipt).collect())
}

pub(super) async fn insert(
    db: &mut Session,
    rows: &[(GroupId, &ScopedKey, &Receipt)],
) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO receipts (group_id, policy_id, key, at, summary)
         SELECT group_id, coalesce(policy_id, 0), key, at, summary
         FROM unnest($1, $2, $3, $4, $5) AS new (group_id, policy_id, key, at, summary)",
    )
    .bind(column(rows, |(group, ..)| *group))
    .bind(column(rows, |(_, (policy, _), _)| *policy))
    .bind(column(rows, |(_, (_, key), _)| *key))
    .bind(column(rows, |(.., receipt)| receipt.at))
    .bind(column(rows, |(.., receipt)| receipt.summary.as_str()))
    .execute(db.connection()?)
    .await?;
    Ok(())
}

/// Deletes a chunk of the receipts that no sender can still retry, and says how many.
pub async fn prune(db: &mut Session) -> Result<u64> {
    let query = sqlx::query(
        "DELETE FROM receipts WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM receipts WHERE at < now() - make_interval(secs => $2)
             ORDER BY at LIMIT $1 FOR UPDATE SKIP LOCKED))",
    );
    let query = query.bind(i64::from(PRUNE_CHUNK)).bind(RETRY_HORIZON);
    Ok(query.execute(db.connection()?).await?.rows_affected())
}
