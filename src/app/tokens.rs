//! Making, checking and revoking API tokens.

use super::{App, Error, Result};
use crate::{
    domain::{
        access::{Grant, Permission},
        id::TokenId,
        page::{PageDraft, Paged},
        secret::Secret,
        token::{Token, TokenDraft},
    },
    store::{Session, Transaction, installation, tokens},
};

/// A database's first token. It counts only once it is confirmed, so that it cannot be lost
/// between the database and wherever it is kept.
#[derive(Debug)]
pub struct FirstToken {
    pub secret: Secret,
    db: Session,
}

impl FirstToken {
    pub async fn confirm(self) -> Result<Secret> {
        self.db.finish().await?;
        Ok(self.secret)
    }
}

impl App {
    pub async fn authenticate(&self, secret: &Secret) -> Result<Grant> {
        // Digests are compared, so the time taken says nothing about the secret.
        let hash = secret.hash();
        if self.0.admin == Some(hash) {
            return Ok(Grant::first_admin());
        }
        self.0.grants.find(hash).await?.ok_or(Error::Unauthenticated)
    }

    /// Makes an admin token, unless this database has ever had one made this way.
    pub async fn first_token(&self) -> Result<Option<FirstToken>> {
        let mut db = self.store().begin(Transaction::Edit).await?;
        if !installation::claim_first_token(&mut db).await? {
            return Ok(None);
        }
        let secret = Secret::from_random(Token::SECRET_PREFIX, rand::random());
        tokens::insert(&mut db, secret.hash(), &Grant::first_admin(), None).await?;
        Ok(Some(FirstToken { secret, db }))
    }

    pub async fn create_token(&self, caller: &Grant, draft: TokenDraft) -> Result<(Token, Secret)> {
        let mut db = self.administer(caller).await?;
        let (grant, expires_at) = draft.check(installation::now(&mut db).await?)?;
        let secret = Secret::from_random(Token::SECRET_PREFIX, rand::random());
        Ok((tokens::insert(&mut db, secret.hash(), &grant, expires_at).await?, secret))
    }

    pub async fn tokens(
        &self,
        caller: &Grant,
        page: PageDraft<TokenId>,
    ) -> Result<Paged<Token, TokenId>> {
        let mut db = self.administer(caller).await?;
        let page = page.check()?;
        Ok(page.cut(tokens::list(&mut db, &page).await?, |token| token.id))
    }

    pub async fn token(&self, caller: &Grant, id: TokenId) -> Result<Token> {
        tokens::find(&mut self.administer(caller).await?, id).await?.ok_or_else(|| no_token(id))
    }

    pub async fn delete_token(&self, caller: &Grant, id: TokenId) -> Result<()> {
        let deleted = tokens::delete(&mut self.administer(caller).await?, id).await?;
        deleted.then_some(()).ok_or_else(|| no_token(id))
    }

    async fn administer(&self, caller: &Grant) -> Result<Session> {
        caller.may_everywhere(Permission::Administer)?;
        Ok(self.store().session().await?)
    }
}

fn no_token(id: TokenId) -> Error {
    Error::NotFound(format!("there is no token {id}"))
}
