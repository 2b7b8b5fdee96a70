//! Edits, which are listed among the decisions.

use maud::{Markup, html};

use super::{PageContext, first};
use crate::{
    domain::{
        Time,
        edit::audit::{self, AuditEntry, AuditQueryDraft, AuditRow},
        value::{
            id::AuditId,
            page::{PageDraft, Paged},
        },
    },
    http::dashboard::{
        failure::Result,
        widgets::{Tone, badge, sentence, when},
    },
};

pub type Edits = Paged<AuditRow, AuditId>;

/// A page of the group's edits in a period.
pub async fn read(
    context: &PageContext<'_>,
    since: Option<Time>,
    until: Option<Time>,
) -> Result<Edits> {
    let query = AuditQueryDraft {
        group: Some(context.name().clone()).into(),
        since: since.into(),
        until: until.into(),
        page: PageDraft { after: context.params.field("edits_after"), ..first(20) },
        ..AuditQueryDraft::default()
    };
    Ok(context.app.audit(context.caller, query).await?)
}

pub fn item(AuditRow { at, actor, via, entry, .. }: &AuditRow, now: Time) -> Markup {
    let AuditEntry { action, kind, name, changes, .. } = entry;
    let changes = changes.iter().map(|it| (it.field.as_str(), &it.from, &it.to));
    html! {
        li.edit {
            (badge(Tone::Info, "Edit"))
            div {
                p { (sentence(&audit::sentence(*action, kind, name, changes))) }
                p.small.quiet { (actor) " · via " (via) }
            }
            span.small.quiet { (when(*at, now)) }
        }
    }
}
