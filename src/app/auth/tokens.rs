//! Making, checking and revoking API tokens.

use crate::{
    app::{App, Error, Result},
    domain::{
        auth::{
            access::{Grant, Permission, Principal, Via},
            secret::Secret,
            token::{Token, TokenDraft},
        },
        edit::{EditError, LockKey, Scope, audit::ResourceKind},
        value::{
            id::TokenId,
            page::{PageDraft, Paged},
        },
    },
    store::{Session, Transaction, auth::tokens, edits, upkeep::installation},
};

/// A database's first token. It is committed only when the caller confirms that it has saved the
/// secret, so the secret cannot be lost in between.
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
    pub async fn authenticate(&self, secret: &Secret) -> Result<Principal> {
        // Digests are compared, so the time taken says nothing about the secret.
        let hash = secret.hash();
        if self.0.admin == Some(hash) {
            return Ok(Principal::environment_admin(Via::Api));
        }
        let token = self.0.tokens.find(hash).await?.ok_or(Error::Unauthenticated)?;
        Ok(token.principal(Via::Api))
    }

    /// Makes an admin token, unless this database has ever had one made this way. No caller asks
    /// for it, so it does not go through `edit`.
    pub async fn first_token(&self) -> Result<Option<FirstToken>> {
        let mut db = self.store().begin(Transaction::Edit).await?;
        if !installation::claim_first_token(&mut db).await? {
            return Ok(None);
        }
        let secret = Secret::from_random(Token::SECRET_PREFIX, rand::random());
        let ids = edits::reserve_ids(&mut db, &[(ResourceKind::Token, 1)].into()).await?;
        let token = Token {
            id: TokenId(ids.into_values().flatten().next().ok_or(Error::Internal)?),
            grant: Grant::first_admin(),
            created_at: installation::now(&mut db).await?,
            expires_at: None,
            last_used_at: None,
        };
        tokens::insert(&mut db, &token, &secret.hash()).await?;
        Ok(Some(FirstToken { secret, db }))
    }

    pub async fn create_token(
        &self,
        caller: &Principal,
        draft: TokenDraft,
    ) -> Result<(Token, Secret)> {
        caller.may_everywhere(Permission::Administer)?;
        let secret = Secret::from_random(Token::SECRET_PREFIX, rand::random());
        let scope = Scope::default().creating(ResourceKind::Token);
        let (token, _) =
            self.edit(caller, scope, |it| it.create_token(draft.clone(), secret.hash())).await?;
        Ok((token, secret))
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
        let found = tokens::find(&mut self.administer(caller).await?, id).await?;
        found.ok_or_else(|| EditError::no_token(id).into())
    }

    pub async fn delete_token(&self, caller: &Principal, id: TokenId) -> Result<()> {
        caller.may_everywhere(Permission::Administer)?;
        self.edit(caller, Scope::locking([LockKey::Token(id)]), |it| it.delete_token(id))
            .await
            .map(drop)
    }

    async fn administer(&self, caller: &Grant) -> Result<Session> {
        caller.may_everywhere(Permission::Administer)?;
        Ok(self.store().session().await?)
    }
}
