//! The column `fleets.service`, which keeps two groups from scaling one service.

use sqlx::{Row, postgres::PgRow, types::Json};

use crate::{
    domain::{
        reconcile::driver::Launch,
        value::{id::GroupId, name::Name},
    },
    store::{Result, Session},
};

/// A group, and the identity under which its service was last noted.
pub struct ServiceIdentity {
    pub id: GroupId,
    pub group: Name,
    pub driver: Name,
    pub launch: Launch,
    pub identity: Option<String>,
}

pub async fn of_drivers(db: &mut Session, drivers: &[&Name]) -> Result<Vec<ServiceIdentity>> {
    let query = sqlx::query(
        "SELECT id, name, fleets.driver, launch, service FROM fleets JOIN groups ON id = group_id
         WHERE fleets.driver = ANY($1) ORDER BY id",
    );
    let query = query.bind(drivers).try_map(|row: PgRow| {
        Ok(ServiceIdentity {
            id: row.try_get("id")?,
            group: row.try_get("name")?,
            driver: row.try_get("driver")?,
            launch: row.try_get::<Json<_>, _>("launch")?.0,
            identity: row.try_get("service")?,
        })
    });
    Ok(query.fetch_all(db.connection()?).await?)
}

/// Frees an identity, unless the group has been given another since it was read.
pub async fn free(db: &mut Session, noted: &ServiceIdentity) -> Result<()> {
    let query =
        sqlx::query("UPDATE fleets SET service = NULL WHERE group_id = $1 AND service = $2");
    query.bind(noted.id).bind(&noted.identity).execute(db.connection()?).await?;
    Ok(())
}

/// Notes an identity for a group that has none. Gives the other group that has it, if one does.
pub async fn take(
    db: &mut Session,
    noted: &ServiceIdentity,
    identity: &str,
) -> Result<Option<Name>> {
    let query = sqlx::query_scalar(
        "WITH rival AS (
             SELECT name FROM fleets JOIN groups ON id = group_id WHERE service = $2 AND id <> $1
         ), taken AS (
             UPDATE fleets SET service = $2
             WHERE group_id = $1 AND driver = $3 AND service IS NULL
               AND NOT EXISTS (SELECT FROM rival)
         )
         SELECT name FROM rival",
    );
    let query = query.bind(noted.id).bind(identity).bind(&noted.driver);
    Ok(query.fetch_optional(db.connection()?).await?)
}
