//! What a person on call needs first: the notable decisions, and the limits.

use serde_json::json;

use super::{
    sized,
    tab::{Page, Tab},
};
use crate::{api::add, support::TestApp};

fn reasons(page: &Page) -> Vec<String> {
    page.between(r#"<p class="small quiet"><code>"#, "<")
}

#[tokio::test]
async fn routine_evaluations_are_one_line_and_hide_nothing_else() {
    let app = TestApp::start().await;
    app.group("web", sized(1)).await;
    let track = app.policy("web", "track", json!({"target_value": 50})).await;
    let down = app.policy("web", "down", add(-1)).await;
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "at_limit");
    for _ in 0..3 {
        assert_eq!(app.alarm(&track, json!({"value": 50})).await["reason"], "no_change");
    }
    let mut tab = Tab::signed_in(&app).await;
    let page = tab.get("/groups/web").await;
    page.shows("4 routine evaluations changed nothing").shows("ago : web stays at 1");
    page.lacks("badge warn");
    assert_eq!(reasons(&page), ["adjusted"], "only its creation is listed");
    let page = tab.get("/groups/web?show=all").await;
    assert_eq!(reasons(page.lacks("badge warn")), ["no_change", "at_limit", "adjusted"]);

    let up = app.policy("web", "up", add(20)).await;
    app.alarm(&up, json!({})).await;
    assert_eq!(app.alarm(&up, json!({})).await["reason"], "at_limit");
    app.alarm(&track, json!({})).await;
    assert_eq!(
        reasons(&tab.get("/groups/web").await),
        ["no_value", "at_limit", "clamped", "adjusted"]
    );
}

#[tokio::test]
async fn a_row_that_only_reports_is_not_shown_as_ignored() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    let rows = "
        INSERT INTO activities (at, last_at, count, group_id, changes, from_size, to_size,
                                group_name, outcome, reason, message, actor, story)
        SELECT hour - n * interval '1 minute', hour - n * interval '1 minute',
               1, id, 0, 2, 2, name, 'ignored', word, 'row ' || n || '.', 'reconciler', ''
        FROM groups, date_trunc('hour', now() - interval '1 hour', 'UTC') AS hour,
             (VALUES (1, 'rollout_done'), (2, 'mass_failure_ended'), (3, 'unreadable'),
                     (4, 'of_a_later_release')) AS given (n, word)";
    app.db.execute(rows).await;

    let page = Tab::signed_in(&app).await.get("/groups/web?outcome=ignored").await;
    assert_eq!(
        page.between(r#"<li class="decision"><span class="badge "#, "<"),
        [r#"info">Report"#, r#"info">Report"#, r#"calm">Ignored"#, r#"calm">Ignored"#]
    );
}

#[tokio::test]
async fn rows_are_in_the_order_of_the_times_that_they_show_across_pages() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    // Row n began n minutes into an hour. The even ones were repeated until late in it.
    let rows = "
        INSERT INTO activities (at, last_at, count, group_id, changes, from_size, to_size,
                                group_name, outcome, reason, message, actor, story)
        SELECT hour + n * interval '1 minute',
               hour + CASE WHEN n % 2 = 0 THEN 59 - n ELSE n END * interval '1 minute',
               2, id, 0, 2, 2, name, 'failed', 'driver_error', 'row ' || n || '.', 'reconciler', n
        FROM groups, generate_series(1, 25) AS n,
             date_trunc('hour', now() - interval '2 hours', 'UTC') AS hour";
    app.db.execute(rows).await;

    let mut tab = Tab::signed_in(&app).await;
    let (mut seen, mut next) = (Vec::new(), "/groups/web?outcome=failed".to_owned());
    for _ in 0..3 {
        let page = tab.get(&next).await;
        seen.extend(page.between("<p>row ", ".").iter().map(|n| n.parse::<u32>().unwrap()));
        let pager = page.between("Pages of decisions", "</nav>").remove(0);
        pager.rsplit("href=\"").next().unwrap().split('#').next().unwrap().clone_into(&mut next);
    }
    let expected = (2..=24).step_by(2).chain((1..=25).rev().step_by(2));
    assert_eq!(seen, expected.collect::<Vec<_>>());
}

#[tokio::test]
async fn an_operator_edits_limits_and_a_stale_page_undoes_nothing() {
    let app = TestApp::start().await;
    app.group("web", sized(8)).await;
    let operator = app.as_token(json!({"name": "ana", "role": "operator"})).await;
    let mut tab = Tab::signed_in(&operator).await;
    let form = |min, max| {
        [("shown_min_size", "1"), ("min_size", min), ("shown_max_size", "10"), ("max_size", max)]
    };
    tab.get("/groups/web").await;

    for (min, max, why) in [("11", "10", "is above max_size"), ("1", "lots", "max_size: must be")] {
        let page = tab.post("/groups/web/limits", &form(min, max)).await;
        assert_eq!(page.shows("Limits not changed").shows(why).status, 422);
        assert!(page.html.contains(&format!(r#"required value="{max}" aria-label="Maximum"#)));
    }

    app.patch("/v1/groups/web", json!({"min_size": 3})).await.ok();
    let refused = tab.post("/groups/web/limits", &form("1", "2")).await;
    assert_eq!(refused.between(r#"name="shown_min_size" value=""#, "\""), ["1"]);
    assert_eq!(tab.post("/groups/web/limits", &form("1", "6")).await.location(), "/groups/web");
    let page = tab.get("/groups/web").await;
    page.shows("Limits in force 3 to 6").shows("from 8 to 6").shows("token:ana · via dashboard");
}
