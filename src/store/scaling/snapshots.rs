//! Groups with their policies, read in one statement and without a lock.

use sqlx::{FromRow, Row, postgres::PgRow};

use super::{groups::GroupRow, policies};
pub use crate::store::db::writes::GroupVersion;
use crate::{
    domain::{scaling::loaded_group::StoredGroup, value::id::GroupId},
    store::{Result, Session},
};

/// What is decided on a snapshot is saved only if the group still has this `version`.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub stored: StoredGroup,
    pub version: GroupVersion,
}

/// The select list for a snapshot of the row `groups`.
macro_rules! columns {
    () => {
        concat!(
            "groups.*, groups.xmin::text::bigint AS row_version, clock_timestamp() AS now, ",
            $crate::store::scaling::policies::of_group!()
        )
    };
}
pub(super) use columns;

/// Those of the groups that exist.
pub async fn read(db: &mut Session, ids: &[GroupId]) -> Result<Vec<Snapshot>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as(concat!("SELECT ", columns!(), " FROM groups WHERE id = ANY($1)"));
    Ok(query.bind(ids).fetch_all(db.connection()?).await?)
}

impl FromRow<'_, PgRow> for Snapshot {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let GroupRow { group, now } = GroupRow::from_row(row)?;
        let version =
            GroupVersion { group: group.id, row: row.try_get("row_version")?, read_at: now };
        Ok(Self { stored: policies::stored_group(group, row.try_get("policies")?, now), version })
    }
}
