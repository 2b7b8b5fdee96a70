//! Signing a browser in to the dashboard.
//!
//! The browser gets its own secret, which is not a token and so works nowhere else. The secret
//! refers to a token, which is looked up again on every request.

use crate::{
    app::{App, Error, Result},
    domain::{
        auth::{
            access::{Permission, Principal, Via},
            secret::{Secret, SecretHash},
        },
        value::seconds::Seconds,
    },
    store::auth::sign_ins,
};

pub(in crate::app) const LIFETIME: Seconds = Seconds::new(12 * 60 * 60);

impl App {
    pub async fn sign_in(&self, token: &Secret) -> Result<Secret> {
        self.authenticate(token).await?.may(Permission::Read)?;
        let secret = Secret::from_random("tgs", rand::random());
        let (hash, token) = match self.as_admin(&secret) {
            Some(hash) if self.0.admin == Some(token.hash()) => (hash, None),
            _ => (secret.hash(), Some(token.hash())),
        };
        let mut db = self.store().session().await?;
        sign_ins::insert(&mut db, hash, token, LIFETIME).await?;
        db.finish().await?;
        Ok(secret)
    }

    /// The token with which a browser signed in, if the sign-in and the token are both still valid.
    pub async fn signed_in(&self, secret: &Secret) -> Result<Principal> {
        let mut db = self.store().session().await?;
        let found = sign_ins::find(&mut db, &self.digests(secret)).await?;
        db.finish().await?;
        let found = match found {
            Some((_, Some(token))) => {
                self.0.tokens.find(token).await?.map(|it| it.principal(Via::Dashboard))
            }
            Some((hash, None)) => (Some(hash) == self.as_admin(secret))
                .then(|| Principal::environment_admin(Via::Dashboard)),
            None => None,
        };
        found.ok_or(Error::Unauthenticated)
    }

    pub async fn sign_out(&self, secret: &Secret) -> Result<()> {
        let mut db = self.store().session().await?;
        sign_ins::delete(&mut db, &self.digests(secret)).await?;
        Ok(db.finish().await?)
    }

    /// The digest of a sign-in by the admin token from the environment. That token is mixed in,
    /// so changing it ends its sign-ins, and the database holds nothing to guess it from.
    fn as_admin(&self, secret: &Secret) -> Option<SecretHash> {
        let admin = hex::encode(self.0.admin?.0);
        Some(Secret::new(format!("{admin}:{}", secret.expose())).hash())
    }

    fn digests(&self, secret: &Secret) -> Vec<SecretHash> {
        self.as_admin(secret).into_iter().chain([secret.hash()]).collect()
    }
}
