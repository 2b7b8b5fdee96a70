//! The history: what it keeps, how it folds, and how it is read and pruned.

use chrono::{Timelike, Utc};
use serde_json::{Value, json};

use super::{ADJUST, UP, WEB, add, column, empty_group, web, with};
use crate::support::{TestApp, assert_has, eventually, eventually_eq};

/// Rows fold within a clock hour, so a test of folding does not start just before one ends.
async fn clear_of_the_hour() {
    eventually(async || {
        let now = Utc::now();
        if now.minute() == 59 && now.second() >= 20 { Err(now) } else { Ok(()) }
    })
    .await;
}

#[tokio::test]
async fn an_activity_is_the_decision_with_who_asked() {
    let (app, hook) = web(json!({"max_size": 2})).await;
    let ci = app.as_token(json!({"name": "ci", "role": "operator"})).await;
    let decisions = [
        (app.alarm(&hook, json!({"value": 91.5})).await, format!("webhook:{}", hook.id)),
        (ci.post(ADJUST, add(1)).await.ok(), "token:ci".to_owned()),
        (ci.post(ADJUST, add(1)).await.ok(), "token:ci".to_owned()),
    ];
    let expected = decisions.map(|(it, actor)| {
        let more =
            json!({"id": it["activity_id"], "count": 1, "last_at": it["at"], "actor": actor});
        with(it, more)
    });
    assert_has(&app.history("web").await.into(), json!(expected));
}

#[tokio::test]
async fn refusals_fold_by_policy_and_reason_until_a_change() {
    let (app, up) = web(json!({"paused": ["scale_out"]})).await;
    let other = app.policy("web", "other", add(1)).await;
    clear_of_the_hour().await;
    let first = app.alarm(&up, json!({"value": 80})).await;
    app.alarm(&other, json!({})).await;
    app.alarm(&up, json!({"state": "ok"})).await;
    for value in [json!(95), json!(null), json!(71)] {
        app.alarm(&up, json!({"value": value})).await;
    }
    let last = app.alarm(&up, json!({"value": 75})).await;
    app.post(ADJUST, add(1)).await.ok();
    app.alarm(&up, json!({})).await;

    assert_eq!(first["activity_id"], last["activity_id"]);
    assert_has(
        &app.history("web").await.into(),
        json!([
            {"policy": "up", "reason": "paused", "count": 5, "min_value": 71, "max_value": 95,
                "value": 75, "message": last["message"], "at": first["at"], "last_at": last["at"]},
            {"policy": "other", "reason": "paused", "count": 1},
            {"policy": "up", "reason": "resolved", "count": 1},
            {"outcome": "applied"},
            {"policy": "up", "reason": "paused", "count": 1},
        ]),
    );
}

#[tokio::test]
async fn a_new_hour_starts_a_new_row() {
    let (app, hook) = web(json!({"max_size": 0})).await;
    app.alarm(&hook, json!({})).await;
    let hour = "interval '1 hour'";
    app.db.execute(format!("UPDATE activities SET at = at - {hour}, last_at = at - {hour}")).await;
    app.alarm(&hook, json!({})).await;
    assert_eq!(column(&app.history("web").await, "count"), json!([1, 1]));
}

#[tokio::test]
async fn pages_run_newest_first_and_new_rows_do_not_shift_them() {
    let (app, hook) = web(json!({})).await;
    for _ in 0..5 {
        app.alarm(&hook, json!({})).await;
    }
    for path in ["/v1/activities", "/v1/groups/web/activities"] {
        let size = app.size("web").await;
        let (mut sizes, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = app.get(&format!("{path}?limit=2&after={cursor}")).await.ok();
            sizes.extend(page["items"].as_array().unwrap().iter().map(|it| it["to"].clone()));
            after = page["next"].as_str().map(str::to_owned);
            app.alarm(&hook, json!({})).await;
            assert!(sizes.len() < 20, "the pages do not end");
        }
        assert_eq!(Value::from(sizes), (1..=size).rev().collect::<Value>());
    }
}

#[tokio::test]
async fn filters_narrow_the_history_and_times_go_by_the_latest_decision() {
    let (app, up) = web(json!({"max_size": 1})).await;
    app.group("db", empty_group()).await;
    let db_hook = app.policy("db", "grow", add(1)).await;
    clear_of_the_hour().await;
    app.alarm(&up, json!({})).await;
    app.alarm(&up, json!({})).await;
    let middle = app.alarm(&db_hook, json!({})).await;
    app.alarm(&up, json!({})).await;

    let middle = middle["at"].as_str().unwrap();
    let (changed, refused, grew) = ("web adjusted", "web at_limit", "db adjusted");
    for (path, expected) in [
        ("activities".to_owned(), vec![grew, refused, changed]),
        ("activities?outcome=applied".to_owned(), vec![grew, changed]),
        ("activities?outcome=ignored".to_owned(), vec![]),
        ("activities?policy=up&outcome=REFUSED".to_owned(), vec![refused]),
        (format!("activities?since={middle}"), vec![grew, refused]),
        (format!("activities?since={}", middle.replace('Z', "+00:00")), vec![grew, refused]),
        (format!("activities?until={middle}"), vec![changed]),
        ("groups/web/activities".to_owned(), vec![refused, changed]),
        ("groups/web/activities?policy=grow".to_owned(), vec![]),
    ] {
        let tell = |it: &Value| format!("{} {}", it["group"], it["reason"]).replace('"', "");
        let found: Vec<_> = app.all(&format!("/v1/{path}")).await.iter().map(tell).collect();
        assert_eq!(found, expected, "{path}");
    }
    let bad = app.get("/v1/activities?outcome=x&since=today&after=1&polcy=up").await;
    assert_eq!(bad.faulty_fields(), ["outcome", "since", "polcy", "after"]);
}

#[tokio::test]
async fn pruning_the_history_leaves_cooldowns_running() {
    let app = TestApp::start_with(|launch| launch.env("TIDEGATE_HISTORY_RETENTION", "1s")).await;
    app.group("web", with(empty_group(), json!({"cooldown": "1h"}))).await;
    let hook = app.policy("web", "up", with(add(1), json!({"cooldown": "1h"}))).await;
    assert_eq!(app.alarm(&hook, json!({})).await["outcome"], "applied");
    let before = (app.get(WEB).await.ok(), app.get(UP).await.ok());

    app.wait_for("/v1/activities", |page| page["items"] == json!([])).await;
    assert_eq!((app.get(WEB).await.ok(), app.get(UP).await.ok()), before);
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "policy_cooldown");
    assert_eq!(app.post(ADJUST, add(1)).await.ok()["reason"], "group_cooldown");
}

#[tokio::test]
async fn thirty_days_are_kept_by_default() {
    let (mut app, hook) = web(json!({})).await;
    for days in [31, 29] {
        let id = &app.alarm(&hook, json!({})).await["activity_id"];
        let then = format!("now() - interval '{days} days'");
        let age = format!("UPDATE activities SET at = {then}, last_at = {then} WHERE id = {id}");
        app.db.execute(age).await;
    }
    // A server prunes as it starts.
    app.server.crash_and_restart().await;
    eventually_eq(json!([2]), async || column(&app.history("web").await, "to")).await;
}
