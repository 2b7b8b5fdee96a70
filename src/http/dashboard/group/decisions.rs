//! The newest changes and troubles, with the edits among them, and routine decisions in one line.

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
            activity::{ActivityCursor, NewActivity},
            decision::{Outcome, Reason},
        },
        value::{
            extensible::Extensible,
            keyword::Keyword,
            page::{PageDraft, Paged},
            words,
        },
        views::decisions::{Filter, Routine, Row},
    },
    http::dashboard::{
        failure::Result,
        widgets::{Tone, badge, sentence, tab, when},
    },
};

const PAGE_LENGTH: i64 = 10;

/// A page of the card.
#[derive(Default)]
pub struct History {
    pub decisions: Paged<Row, ActivityCursor>,
    /// The edits made in the period that the decisions span.
    edits: Edits,
    /// What the first page of notable decisions leaves out.
    routine: Option<Routine>,
}

pub async fn read(context: &PageContext<'_>) -> Result<History> {
    let PageContext { app, caller, view, params } = *context;
    let filter = match params.optional("outcome")? {
        Some(outcome) => Filter::Outcome(outcome),
        None if params.text("show") == Some("all") => Filter::All,
        None => Filter::Notable,
    };
    let page = PageDraft::<ActivityCursor> { after: params.field("after"), ..first(PAGE_LENGTH) };
    let until = page.after.given().map(|it| it.at);
    let mut history = History::default();
    if !shows_only_edits(context) {
        history.decisions = app.decisions(caller, &view.group, filter, page).await?;
        if filter == Filter::Notable && until.is_none() {
            history.routine = app.routine(caller, view).await?;
        }
    }
    if !matches!(filter, Filter::Outcome(_)) {
        history.edits = edits::read(context, history.decisions.next.map(|it| it.at), until).await?;
    }
    Ok(history)
}

fn shows_only_edits(context: &PageContext<'_>) -> bool {
    context.params.text("show") == Some("edits")
}

pub fn card(context: &PageContext<'_>, History { decisions, edits, routine }: &History) -> Markup {
    let link = |params| context.link(&params, "decisions");
    let (chosen, only_edits) = (context.params.text("outcome"), shows_only_edits(context));
    let newest = context.params.without("after").without("edits_after");
    let shows_all = context.params.text("show") == Some("all");
    let notable = newest.without("outcome").without("show");
    let is_older = ["after", "edits_after"].iter().any(|name| context.params.text(name).is_some());

    // An edit has the time of the decision that it causes, and stays below it.
    let now = context.view.now;
    let mut items: Vec<_> =
        decisions.items.iter().map(|it| (it.cursor().at, item(it, now))).collect();
    items.extend(edits.items.iter().map(|it| (it.at, edits::item(it, now))));
    items.sort_by_key(|(at, _)| Reverse(*at));
    html! {
        section.card #decisions data-live {
            div.heading {
                h2 { "Decisions" }
                nav.tabs aria-label="Outcome" {
                    (tab(&link(notable.clone()), chosen.is_none() && !only_edits && !shows_all, "Notable"))
                    (tab(&link(notable.with("show", "all")), chosen.is_none() && shows_all, "All"))
                    @for outcome in Outcome::ALL.iter().map(|outcome| outcome.as_str()) {
                        (tab(&link(notable.with("outcome", outcome)), chosen == Some(outcome), sentence(outcome)))
                    }
                    (tab(&link(notable.with("show", "edits")), only_edits, "Edits"))
                }
            }
            @if let Some(routine) = routine {
                (routine_line(routine, &link(notable.with("show", "all")), now))
            } @else if decisions.items.is_empty() && !only_edits {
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
                    a href=(link(notable.with("show", "edits").with("edits_after", &next))) { "Older edits" }
                }
            }
        }
    }
}

fn routine_line(Routine { count, since, latest }: &Routine, all: &str, now: Time) -> Markup {
    let decision = &latest.entry.decision;
    html! {
        p.notice.small.calm #routine {
            a href=(all) { (words::count(count, "routine evaluation")) }
            " changed nothing since " (since.format("%H:%M")) ". The last, " (when(decision.at, now)) ": "
            (decision.message)
        }
    }
}

fn item(Row { activity, is_routine }: &Row, now: Time) -> Markup {
    let NewActivity { decision, actor, count, min_value, max_value, .. } = &activity.entry;
    let outcome = activity.outcome;
    let (tone, word) = match &decision.reason {
        Extensible::Known(reason) if reason.is_report() => (Tone::Info, "report"),
        reason if *is_routine || *reason == Reason::NoChange => (Tone::Calm, outcome.as_str()),
        _ => (Tone::from(outcome), outcome.as_str()),
    };
    html! {
        li.decision {
            (badge(tone, sentence(word)))
            div {
                p { (decision.message) }
                p.small.quiet {
                    code { (decision.reason) } " · " (actor)
                    @if let Some((low, high)) = min_value.zip(*max_value) {
                        @let [low, high] = [low, high].map(|it| words::amount_beside(it, decision.threshold));
                        " · value " (low) @if low != high { " to " (high) }
                    }
                    @if *count > 1 { " · " strong { (count) " times" } }
                }
            }
            span.small.quiet { (when(decision.at, now)) }
        }
    }
}
