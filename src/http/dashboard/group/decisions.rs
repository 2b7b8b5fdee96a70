//! The newest decisions, with their reasons, and the edits among them.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::{
    PageContext,
    edits::{self, Edits},
    first,
};
use crate::{
    domain::{
        Time,
        scaling::{
            activity::{Activity, ActivityCursor, ActivityQueryDraft, NewActivity},
            decision::Outcome,
        },
        value::{
            keyword::Keyword,
            page::{PageDraft, Paged},
        },
    },
    http::dashboard::{
        failure::Result,
        widgets::{badge, sentence, tab, when},
    },
};

/// A page of the card.
pub struct History {
    pub decisions: Paged<Activity, ActivityCursor>,
    /// The edits made in the period that the decisions span.
    edits: Edits,
}

pub async fn read(context: &PageContext<'_>) -> Result<History> {
    let query = ActivityQueryDraft {
        outcome: context.params.field("outcome"),
        page: PageDraft { after: context.params.field("after"), ..first(20) },
        ..ActivityQueryDraft::default()
    };
    let mut history = History { decisions: Paged::default(), edits: Paged::default() };
    let (until, is_filtered) = (query.page.after.given().map(|it| it.at), query.outcome.is_set());
    if !shows_only_edits(context) {
        history.decisions =
            context.app.activities(context.caller, Some(context.name()), query).await?;
    }
    if !is_filtered {
        history.edits = edits::read(context, history.decisions.next.map(|it| it.at), until).await?;
    }
    Ok(history)
}

fn shows_only_edits(context: &PageContext<'_>) -> bool {
    context.params.text("show") == Some("edits")
}

pub fn card(context: &PageContext<'_>, History { decisions, edits }: &History) -> Markup {
    let link = |params| context.link(&params, "decisions");
    let (chosen, only_edits) = (context.params.text("outcome"), shows_only_edits(context));
    let newest = context.params.without("after").without("edits_after");
    let all = newest.without("outcome").without("show");
    let is_older = ["after", "edits_after"].iter().any(|name| context.params.text(name).is_some());

    // An edit has the time of the decision that it causes, and stays below it.
    let now = context.view.now;
    let mut items: Vec<_> =
        decisions.items.iter().map(|it| (it.entry.first_at, item(it, now))).collect();
    items.extend(edits.items.iter().map(|it| (it.at, edits::item(it, now))));
    items.sort_by_key(|(at, _)| Reverse(*at));
    html! {
        section.card #decisions data-live {
            div.heading {
                h2 { "Decisions" }
                nav.tabs aria-label="Outcome" {
                    (tab(&link(all.clone()), chosen.is_none() && !only_edits, "All"))
                    @for outcome in Outcome::ALL.iter().map(|outcome| outcome.as_str()) {
                        (tab(&link(all.with("outcome", outcome)), chosen == Some(outcome), sentence(outcome)))
                    }
                    (tab(&link(all.with("show", "edits")), only_edits, "Edits"))
                }
            }
            @if decisions.items.is_empty() && !only_edits {
                p.quiet {
                    "No decision to show. Old ones are pruned, and a request that was rejected makes none: "
                    code { "tidegate why " (context.name()) } " tells what its webhooks rejected."
                }
            } @else if items.is_empty() {
                p.quiet { "No edit to show." }
            }
            @if !items.is_empty() { ol.items { @for (_, item) in &items { (item) } } }
            nav.pages aria-label="Pages of decisions" {
                @if is_older { a href=(link(newest.clone())) { "Newest" } }
                @if let Some(next) = decisions.next { a href=(link(newest.with("after", &next))) { "Older" } }
                @if let Some(next) = edits.next {
                    a href=(link(all.with("show", "edits").with("edits_after", &next))) { "Older edits" }
                }
            }
        }
    }
}

fn item(&Activity { outcome, ref entry, .. }: &Activity, now: Time) -> Markup {
    let NewActivity { decision, actor, count, min_value, max_value, .. } = entry;
    html! {
        li.decision {
            (badge(outcome.into(), sentence(outcome.as_str())))
            div {
                p { (decision.message) }
                p.small.quiet {
                    code { (decision.reason) } " · " (actor)
                    @if let Some((low, high)) = min_value.zip(*max_value) {
                        " · value " (low) @if low != high { " to " (high) }
                    }
                    @if *count > 1 { " · " strong { (count) " times" } }
                }
            }
            span.small.quiet { (when(decision.at, now)) }
        }
    }
}
