//! Making and revoking tokens and webhooks. Only a digest of a secret ever comes here.

use super::{EditError, LockKey, Workspace, audit::ResourceKind, error::Result};
use crate::domain::{
    alerting::webhook::{Webhook, WebhookDraft},
    auth::{
        access::Permission,
        secret::SecretHash,
        token::{Token, TokenDraft},
    },
    value::{
        id::{TokenId, WebhookId},
        name::Name,
    },
};

impl Workspace<'_> {
    pub fn create_token(&mut self, draft: TokenDraft, secret: SecretHash) -> Result<Token> {
        self.caller.may_everywhere(Permission::Administer)?;
        let created_at = self.resources.now;
        let (grant, expires_at) = draft.check(created_at)?;
        let id = TokenId(self.new_id(ResourceKind::Token));
        let token = Token { id, grant, created_at, expires_at, last_used_at: None };
        self.touch(LockKey::Token(id));
        self.resources.tokens.insert(id, token.clone());
        self.effects.secrets.insert((ResourceKind::Token, id.0), secret);
        Ok(token)
    }

    pub fn delete_token(&mut self, id: TokenId) -> Result<()> {
        self.caller.may_everywhere(Permission::Administer)?;
        self.touch(LockKey::Token(id));
        self.resources.tokens.remove(&id).map(drop).ok_or_else(|| EditError::no_token(id))
    }

    pub fn create_webhook(
        &mut self,
        group: &Name,
        policy: &Name,
        draft: WebhookDraft,
        secret: SecretHash,
    ) -> Result<Webhook> {
        let webhook = Webhook {
            group: self.group(group)?.group().id,
            policy: self.resources.policy(group, policy)?.id,
            spec: draft.check()?,
            id: WebhookId(self.new_id(ResourceKind::Webhook)),
            created_at: self.resources.now,
            last_received_at: None,
            last_error: None,
        };
        self.touch(LockKey::Group(group.clone()));
        self.resources.webhooks.entry(webhook.group).or_default().push(webhook.clone());
        self.effects.secrets.insert((ResourceKind::Webhook, webhook.id.0), secret);
        Ok(webhook)
    }

    pub fn delete_webhook(&mut self, group: &Name, policy: &Name, id: WebhookId) -> Result<()> {
        let group_id = self.group(group)?.group().id;
        let wanted = (self.resources.policy(group, policy)?.id, id);
        self.touch(LockKey::Group(group.clone()));
        let webhooks = self.resources.webhooks.entry(group_id).or_default();
        let deleted = webhooks.extract_if(.., |it| (it.policy, it.id) == wanted).next();
        deleted.map(drop).ok_or_else(|| EditError::no_webhook(policy, id))
    }
}
