//! Manual adjustments, firing a policy by hand, and dry runs.

use serde_json::json;

use super::{ADJUST, EXECUTE, UP, WEB, add, web, with};
use crate::support::{assert_has, time};

#[tokio::test]
async fn an_adjustment_honours_the_cooldown_unless_told_not_to_and_always_restarts_it() {
    let (app, _) = web(json!({"max_size": 5, "cooldown": "1h"})).await;
    assert_has(
        &app.post(ADJUST, add(2)).await.ok(),
        json!({"outcome": "applied", "group": "web", "policy": null, "from": 0, "to": 2,
            "cause": "ChangeInCapacity : 2", "retry_at": null}),
    );
    let refused = app.post(ADJUST, add(1)).await.ok();
    assert_has(&refused, json!({"outcome": "refused", "reason": "group_cooldown", "to": 2}));

    let forced = app.post(ADJUST, with(add(9), json!({"honor_cooldown": false}))).await.ok();
    assert_has(&forced, json!({"reason": "clamped", "to": 5}));
    let retry_at = time(&app.post(ADJUST, add(-1)).await.ok()["retry_at"]);
    assert_eq!((retry_at - time(&forced["at"])).num_microseconds(), Some(3_600_000_000));
}

#[tokio::test]
async fn executing_a_policy_shares_its_cooldown_with_its_alarms() {
    let (app, hook) = web(json!({})).await;
    app.patch(UP, json!({"cooldown": "1h"})).await.ok();
    assert_has(&app.post(EXECUTE, json!({})).await.ok(), json!({"policy": "up", "to": 1}));
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "policy_cooldown");
    app.post("/v1/groups/web/policies/other/execute", json!({})).await.problem(404);
    app.post("/v1/groups/other/adjust", add(1)).await.problem(404);
}

#[tokio::test]
async fn a_value_that_is_missing_or_not_finite_is_never_zero() {
    let (app, hook) = web(json!({})).await;
    let policy = json!({"adjustment_type": "ChangeInCapacity", "bounds": "absolute",
        "steps": [{"upper_bound": 10, "scaling_adjustment": 1}]});
    app.put(UP, policy).await.ok();
    for value in [json!(null), json!("NaN"), json!("-Inf")] {
        let (body, none) = (json!({"value": value}), json!({"reason": "no_value", "value": null}));
        assert_has(&app.post(EXECUTE, body.clone()).await.ok(), none.clone());
        assert_has(&app.alarm(&hook, body).await, none);
    }
    assert_eq!(app.post(EXECUTE, json!({"value": 0})).await.ok()["to"], 1);
}

#[tokio::test]
async fn a_dry_run_tells_the_truth_and_leaves_no_trace() {
    let (app, _) = web(json!({"cooldown": "1h"})).await;
    let before = (app.get(WEB).await.ok(), app.get(UP).await.ok());
    let dry = json!({"dry_run": true});
    for (path, body) in [(ADJUST, with(add(1), dry.clone())), (EXECUTE, dry.clone())] {
        let decision = app.post(path, body).await.ok();
        assert_has(&decision, json!({"outcome": "applied", "to": 1, "activity_id": null}));
    }
    assert_eq!((app.get(WEB).await.ok(), app.get(UP).await.ok()), before);

    app.post(EXECUTE, json!({})).await.ok();
    assert_eq!(app.post(EXECUTE, dry).await.ok()["reason"], "group_cooldown");
    assert_eq!(app.history("web").await.len(), 1);
}

#[tokio::test]
async fn a_dry_run_asked_for_in_the_wrong_way_is_refused_and_not_carried_out() {
    let (app, _) = web(json!({})).await;
    for (path, body, field) in [
        (format!("{ADJUST}?dry_run=true"), add(1), "dry_run"),
        (format!("{EXECUTE}?dry_run"), json!({}), "dry_run"),
        (EXECUTE.to_owned(), json!({"dry-run": true}), "dry-run"),
        (EXECUTE.to_owned(), json!({"dry_run": "yes"}), "dry_run"),
    ] {
        assert_eq!(app.post(&path, body).await.faulty_fields(), [field]);
    }
    assert_eq!(app.size("web").await, 0);
}

#[tokio::test]
async fn a_dry_run_in_the_query_string_neither_deletes_nor_fires() {
    let app = crate::support::TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 10})).await;
    let hook = app.policy("web", "up", add(1)).await;
    let fired = app.post(&format!("/v1/hooks/{}?dry-run=1", hook.token), json!({})).await;
    assert_eq!(fired.faulty_fields(), ["dry_run"]);
    let deleted = app.delete("/v1/groups/web/policies/up?dry_run=true").await;
    assert_eq!(deleted.faulty_fields(), ["dry_run"]);
    assert_eq!(app.alarm(&hook, json!({})).await["to"], 1);
}

#[tokio::test]
async fn offsets_that_look_like_values_are_named_when_the_sender_brings_the_threshold() {
    let (app, _) = web(json!({})).await;
    let policy = |from: i32| {
        json!({"adjustment_type": "ChangeInCapacity", "bounds": "relative",
        "steps": [{"lower_bound": from, "upper_bound": from + 15, "scaling_adjustment": 1}]})
    };
    for (from, is_misread) in [(70, true), (0, false)] {
        let hook = app.policy("web", "cpu", policy(from)).await;
        let refusal = app.alarm(&hook, json!({"value": 93, "threshold": 70})).await;
        assert_eq!(refusal["reason"], "no_matching_step");
        let mend = "If you meant the values 70..85, set bounds to \"absolute\"";
        assert_eq!(refusal["message"].as_str().unwrap().contains(mend), is_misread, "{refusal}");
    }
}
