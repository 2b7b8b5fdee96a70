//! Which owner's manifest applied each resource.

use std::collections::BTreeMap;

use sqlx::{Row, postgres::PgRow};

use crate::{
    domain::{
        manifest::{Address, Kind},
        value::{keyword::Keyword, name::Name},
    },
    store::{
        Result, Session,
        db::columns::{column, corrupt_row},
    },
};

/// Waits for any other manifest to commit. Owners change only under this lock, and without it two
/// manifests that each lock only what they change could both take effect in part.
pub async fn lock(db: &mut Session) -> Result<()> {
    let query = sqlx::query("SELECT pg_advisory_xact_lock(hashtext('tidegate manifests'))");
    query.execute(db.connection()?).await?;
    Ok(())
}

/// The owners of all that `owner` has applied, and of everything at or under the names `roots`.
pub async fn find(
    db: &mut Session,
    owner: Option<&Name>,
    roots: &[&Name],
) -> Result<BTreeMap<Address, Name>> {
    let query = sqlx::query(
        "SELECT * FROM owned WHERE owner = $1 UNION SELECT * FROM owned WHERE root = ANY($2)",
    );
    let query = query.bind(owner).bind(roots).try_map(|row: PgRow| {
        let kind = Kind::parse(row.try_get("kind")?).map_err(corrupt_row)?;
        Ok((Address::new(kind, row.try_get("root")?, row.try_get("name")?), row.try_get("owner")?))
    });
    Ok(query.fetch_all(db.connection()?).await?.into_iter().collect())
}

pub async fn set(db: &mut Session, owner: &Name, addresses: &[Address]) -> Result<()> {
    if addresses.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "WITH new (kind, root, name) AS (SELECT * FROM unnest($2::text[], $3::text[], $4::text[])),
              of_groups AS (UPDATE groups SET owner = $1 FROM new
                            WHERE kind = 'group' AND groups.name = root),
              of_policies AS (UPDATE policies AS p SET owner = $1 FROM new, groups AS g
                              WHERE kind = 'policy' AND g.name = root
                                AND p.group_id = g.id AND p.name = new.name),
              of_schedules AS (UPDATE schedules AS s SET owner = $1 FROM new, groups AS g
                               WHERE kind = 'schedule' AND g.name = root
                                 AND s.group_id = g.id AND s.name = new.name)
         UPDATE alarms SET owner = $1 FROM new WHERE kind = 'alarm' AND alarms.name = root",
    )
    .bind(owner)
    .bind(column(addresses, |address| address.kind().as_str()))
    .bind(column(addresses, Address::root))
    .bind(column(addresses, Address::name))
    .execute(db.connection()?)
    .await?;
    Ok(())
}
