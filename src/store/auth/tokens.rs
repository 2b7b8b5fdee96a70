//! The table `tokens`.

use serde_json::{Value, json};
use sqlx::{FromRow, Row, postgres::PgRow};

use crate::{
    domain::{
        auth::{access::Grant, secret::SecretHash, token::Token},
        value::{id::TokenId, name::Name, page::Page},
    },
    store::{Result, Session, db::rows},
};

/// The tokens that have not expired. Notes their use, to the minute.
pub async fn by_secret(
    db: &mut Session,
    hashes: &[SecretHash],
) -> Result<Vec<(SecretHash, Token)>> {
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
    let query = query
        .bind(hashes)
        .try_map(|row: PgRow| Ok((row.try_get("secret_hash")?, Token::from_row(&row)?)));
    Ok(query.fetch_all(db.connection()?).await?)
}

pub async fn insert(db: &mut Session, token: &Token, secret: &SecretHash) -> Result<()> {
    rows::insert(db, "tokens", vec![row(token, secret)]).await
}

pub(in crate::store) fn row(token: &Token, secret: &SecretHash) -> Value {
    json!({
        "id": token.id,
        "secret_hash": rows::bytes(&secret.0),
        "name": token.grant.name,
        "role": token.grant.role,
        "groups": token.grant.groups,
        "created_at": token.created_at,
        "expires_at": token.expires_at,
    })
}

pub(in crate::store) async fn lock(db: &mut Session, ids: &[TokenId]) -> Result<Vec<Token>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as("SELECT * FROM tokens WHERE id = ANY($1) ORDER BY id FOR UPDATE");
    Ok(query.bind(ids).fetch_all(db.connection()?).await?)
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
