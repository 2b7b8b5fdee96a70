//! Every route, called by every kind of caller. A new route needs a row in `table`.

mod call;
mod routes;
mod row;
mod table;
mod world;

use std::collections::BTreeSet;

use self::{
    call::{Answer, call},
    row::{Caller, Outsider, Reach, Row, Verdict},
    world::{GROUP, OTHER, World},
};
use crate::support::TestApp;

#[tokio::test]
async fn every_route_has_a_row() {
    let served = routes::served(&TestApp::start().await).await;
    let listed: BTreeSet<_> = table::rows().iter().map(|row| row.route.to_owned()).collect();
    let (unlisted, gone) = (&served - &listed, &listed - &served);
    assert!(unlisted.is_empty(), "these routes need a row in table.rs: {unlisted:?}");
    assert!(gone.is_empty(), "these rows have no route: {gone:?}");
}

#[tokio::test]
async fn every_route_serves_those_that_the_manual_says_and_no_others() {
    let (mut world, mut wrong) = (World::start().await, Vec::new());
    for row in table::rows() {
        let (allowed, refused): (Vec<_>, Vec<_>) =
            Caller::all().into_iter().partition(|it| row.verdict(*it) == Verdict::Allowed);

        let before = world.state().await;
        for caller in refused {
            wrong.extend(fault(&row, caller, &call(&world, &row, caller).await));
        }
        if world.state().await != before {
            wrong.push(format!("{} was refused, and changed something", row.route));
            world.reset().await;
        }

        for caller in allowed {
            let before = if row.writes() { Some(world.state().await) } else { None };
            wrong.extend(fault(&row, caller, &call(&world, &row, caller).await));
            // This also shows that the state would have given a refused call away.
            if let Some(before) = before {
                if world.state().await == before {
                    wrong.push(format!("{} by {caller:?} changed nothing", row.route));
                }
                world.reset().await;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn fault(row: &Row, caller: Caller, answer: &Answer) -> Option<String> {
    let verdict = row.verdict(caller);
    let is_right = match verdict {
        Verdict::Allowed => answer.status == row.success && shows_its_share(row, caller, answer),
        Verdict::Refused(status) => answer.status == status,
        Verdict::SentToSignIn => answer.is_sent_to_sign_in,
        Verdict::Unrouted => answer.status == 200 && answer.text.contains("\"unrouted\""),
    };
    let (route, Answer { status, text, .. }) = (row.route, answer);
    (!is_right)
        .then(|| format!("{route} by {caller:?} should be {verdict:?}: {status} {text:.300}"))
}

/// No answer names a group that is beyond the caller's reach, and a list names the others.
fn shows_its_share(row: &Row, caller: Caller, answer: &Answer) -> bool {
    let Caller::Token(_, reach) = caller else { return true };
    let groups = [(GROUP, reach != Reach::Outside), (OTHER, reach != Reach::Inside)];
    groups.into_iter().all(|(group, is_reached)| {
        if answer.text.contains(group) {
            is_reached
        } else {
            !is_reached || row.outsider != Outsider::OwnItems
        }
    })
}
