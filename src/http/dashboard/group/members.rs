//! A group's members.

use maud::{Markup, html};

use super::{PageContext, first};
use crate::{
    domain::{
        reconcile::member::{MemberState, MemberView},
        value::{keyword::Keyword, page::PageDraft},
    },
    http::dashboard::{
        failure::Result,
        widgets::{Tone, badge, sentence},
    },
};

const CURSOR: &str = "members_after";

pub async fn card(context: &PageContext<'_>) -> Result<Markup> {
    let page = PageDraft { after: context.params.optional(CURSOR)?.into(), ..first(25) };
    let members = context.app.members(context.caller, context.name(), page).await?;
    let (group, params) = (&context.view.group, context.params);
    Ok(html! {
        section.card #members data-live {
            h2 { "Members" }
            @if members.items.is_empty() {
                p.quiet {
                    @if group.capacity().is_some_and(|it| it.total.get() > 0) && params.text(CURSOR).is_none() {
                        "Its driver scales a service by count, and names no members."
                    } @else { "No members right now." }
                }
            } @else if group.has_driver() {
                ul.items.tight { @for member in &members.items { (item(member)) } }
            } @else {
                p.tags { @for member in &members.items { span.tag { (member.name) } } }
                p.small.quiet { "Without a driver these are only names, for whatever polls the group." }
            }
            nav.pages aria-label="Pages of members" {
                @if params.text(CURSOR).is_some() {
                    a href=(context.link(&params.without(CURSOR), "members")) { "First members" }
                }
                @if let Some(next) = members.next {
                    a href=(context.link(&params.with(CURSOR, &next), "members")) { "More members" }
                }
            }
        }
    })
}

fn item(member: &MemberView) -> Markup {
    let tone = match member.state {
        MemberState::Ready => Tone::Good,
        MemberState::Starting => Tone::Info,
        MemberState::Draining => Tone::Calm,
        MemberState::Failed => Tone::Bad,
    };
    html! {
        li.heading {
            span.tags {
                (member.name)
                @if let Some(address) = &member.address { code.quiet { (address) } }
                @if member.protected { span.tag { "protected" } }
            }
            (badge(tone, sentence(member.state.as_str())))
        }
    }
}
