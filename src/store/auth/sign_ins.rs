//! The table `sign_ins`.

use crate::{
    domain::{auth::secret::SecretHash, value::seconds::Seconds},
    store::{Result, Session},
};

/// Beyond this a token's oldest sign-in ends, so that a viewer cannot fill the disk.
const MOST_PER_TOKEN: i64 = 1000;

/// Adds nothing if the token has just been revoked. `None` means the environment's admin token.
pub async fn insert(
    db: &mut Session,
    hash: SecretHash,
    token: Option<SecretHash>,
    lifetime: Seconds,
) -> Result<()> {
    let query = sqlx::query(
        "WITH surplus AS (
             DELETE FROM sign_ins WHERE secret_hash IN (
                 SELECT secret_hash FROM sign_ins WHERE token_hash = $2
                 ORDER BY expires_at DESC OFFSET $4 - 1)
         )
         INSERT INTO sign_ins SELECT $1, $2, now() + make_interval(secs => $3)
         WHERE $2 IS NULL OR EXISTS (SELECT FROM tokens WHERE secret_hash = $2 FOR KEY SHARE)",
    );
    let query = query.bind(hash).bind(token).bind(lifetime).bind(MOST_PER_TOKEN);
    query.execute(db.connection()?).await?;
    Ok(())
}

/// The live sign-in with one of these digests, and its token.
pub async fn find(
    db: &mut Session,
    hashes: &[SecretHash],
) -> Result<Option<(SecretHash, Option<SecretHash>)>> {
    let query = sqlx::query_as(
        "SELECT secret_hash, token_hash FROM sign_ins
         WHERE secret_hash = ANY($1) AND expires_at > now()",
    );
    Ok(query.bind(hashes).fetch_optional(db.connection()?).await?)
}

pub async fn delete(db: &mut Session, hashes: &[SecretHash]) -> Result<()> {
    let query = sqlx::query("DELETE FROM sign_ins WHERE secret_hash = ANY($1)");
    query.bind(hashes).execute(db.connection()?).await?;
    Ok(())
}
