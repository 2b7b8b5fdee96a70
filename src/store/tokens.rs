//! The table `tokens`.

use sqlx::{FromRow, Row, postgres::PgRow};

use super::{Result, Session};
use crate::domain::{
    Time, access::Grant, id::TokenId, name::Name, page::Page, secret::SecretHash, token::Token,
};

/// The grants of the tokens that have not expired. Notes their use, to the minute.
pub async fn by_secret(
    db: &mut Session,
    hashes: &[SecretHash],
) -> Result<Vec<(SecretHash, Grant)>> {
    let query = sqlx::query(
        "WITH live AS (
             SELECT * FROM tokens
             WHERE secret_hash = ANY($1) AND coalesce(expires_at > now(), true)
         ), touched AS (
             UPDATE tokens SET last_used_at = now() WHERE id IN (
                 SELECT id FROM tokens
                 WHERE id IN (SELECT id FROM live)
                   AND coalesce(last_used_at < now() - interval '1 minute', true)
                 FOR NO KEY UPDATE SKIP LOCKED)
         )
         SELECT * FROM live",
    );
    let query =
        query.bind(hashes).try_map(|row: PgRow| Ok((row.try_get("secret_hash")?, grant(&row)?)));
    Ok(query.fetch_all(db.connection()?).await?)
}

pub async fn insert(
    db: &mut Session,
    hash: SecretHash,
    grant: &Grant,
    expires_at: Option<Time>,
) -> Result<Token> {
    let query = sqlx::query_as(
        "INSERT INTO tokens (secret_hash, name, role, groups, expires_at)
         VALUES ($1, $2, $3, $4, $5) RETURNING *",
    );
    let groups = grant.groups.as_ref().map(Vec::from_iter);
    let query = query.bind(hash).bind(&grant.name).bind(grant.role).bind(groups).bind(expires_at);
    Ok(query.fetch_one(db.connection()?).await?)
}

pub async fn list(db: &mut Session, page: &Page<TokenId>) -> Result<Vec<Token>> {
    let query =
        sqlx::query_as("SELECT * FROM tokens WHERE id > coalesce($1, 0) ORDER BY id LIMIT $2");
    Ok(query.bind(page.after).bind(page.fetch()).fetch_all(db.connection()?).await?)
}

pub async fn find(db: &mut Session, id: TokenId) -> Result<Option<Token>> {
    let query = sqlx::query_as("SELECT * FROM tokens WHERE id = $1");
    Ok(query.bind(id).fetch_optional(db.connection()?).await?)
}

/// Says whether there was one.
pub async fn delete(db: &mut Session, id: TokenId) -> Result<bool> {
    let query = sqlx::query("DELETE FROM tokens WHERE id = $1");
    Ok(query.bind(id).execute(db.connection()?).await?.rows_affected() > 0)
}

fn grant(row: &PgRow) -> sqlx::Result<Grant> {
    let groups: Option<Vec<Name>> = row.try_get("groups")?;
    Ok(Grant {
        name: row.try_get("name")?,
        role: row.try_get("role")?,
        groups: groups.map(|groups| groups.into_iter().collect()),
    })
}

impl FromRow<'_, PgRow> for Token {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            grant: grant(row)?,
            created_at: row.try_get("created_at")?,
            expires_at: row.try_get("expires_at")?,
            last_used_at: row.try_get("last_used_at")?,
        })
    }
}
