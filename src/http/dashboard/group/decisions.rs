//! The newest decisions, with their reasons.

use maud::{Markup, html};

use super::{Scene, first};
use crate::{
    domain::{
        Time,
        activity::{Activity, ActivityCursor, ActivityQueryDraft, Entry},
        decision::Outcome,
        keyword::Keyword,
        page::{PageDraft, Paged},
    },
    http::dashboard::{
        failure::Result,
        widgets::{badge, sentence, tab, when},
    },
};

type History = Paged<Activity, ActivityCursor>;

pub async fn read(scene: &Scene<'_>) -> Result<History> {
    let query = ActivityQueryDraft {
        outcome: scene.params.field("outcome"),
        page: PageDraft { after: scene.params.field("after"), ..first(20) },
        ..ActivityQueryDraft::default()
    };
    Ok(scene.app.activities(scene.caller, Some(scene.name()), query).await?)
}

pub fn card(scene: &Scene<'_>, history: &History) -> Markup {
    let link = |params| scene.link(&params, "decisions");
    let (chosen, newest) = (scene.params.text("outcome"), scene.params.without("after"));
    html! {
        section.card #decisions data-live {
            div.heading {
                h2 { "Decisions" }
                nav.tabs aria-label="Outcome" {
                    (tab(&link(newest.without("outcome")), chosen.is_none(), "All"))
                    @for outcome in Outcome::ALL.iter().map(|outcome| outcome.as_str()) {
                        (tab(&link(newest.with("outcome", outcome)), chosen == Some(outcome), sentence(outcome)))
                    }
                }
            }
            @if history.items.is_empty() {
                p.quiet {
                    "No decision to show. Old ones are pruned, and a request that was rejected makes none: "
                    code { "tidegate why " (scene.name()) } " tells what its webhooks rejected."
                }
            } @else {
                ol.items { @for activity in &history.items { (item(activity, scene.view.now)) } }
            }
            nav.pages aria-label="Pages of decisions" {
                @if scene.params.text("after").is_some() { a href=(link(newest.clone())) { "Newest" } }
                @if let Some(next) = history.next { a href=(link(newest.with("after", &next))) { "Older" } }
            }
        }
    }
}

fn item(&Activity { outcome, ref entry, .. }: &Activity, now: Time) -> Markup {
    let Entry { decision, actor, count, min_value, max_value, .. } = entry;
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
