//! Input as people and templates write it.

use reqwest::Method;
use serde_json::json;

use super::{ADJUST, UP, WEB, empty_group, web, with};
use crate::support::{Reply, TestApp, assert_has};

#[tokio::test]
async fn a_body_is_json_whatever_its_type_says_and_may_start_with_a_bom() {
    let (app, hook) = web(json!({})).await;
    for kind in ["application/x-www-form-urlencoded", "text/plain; charset=latin1", ""] {
        for bom in ["", "\u{feff}"] {
            let patch = app.request(Method::PATCH, WEB).header("content-type", kind);
            let group = Reply::to(patch.body(format!("{bom}{{\"labels\": {{\"é\": \"ü\"}}}}\r\n")));
            assert_eq!(group.await.ok()["labels"], json!({"é": "ü"}));
            let alarm = app.to_hook(&hook).header("content-type", kind);
            let decision = Reply::to(alarm.body(format!("{bom}{{\"value\": 5}}"))).await.ok();
            assert_eq!(decision["value"], 5);
        }
    }
}

#[tokio::test]
async fn numbers_may_be_quoted_and_words_spelt_freely() {
    let app = TestApp::start().await;
    let group = json!({"min_size": "0", "max_size": 9.0, "on_limit": "REFUSE",
        "paused": ["ScaleIn", "scale_in"], "labels": null, "desired_capacity": null});
    assert_has(
        &app.group("web", group).await,
        json!({"min_size": 0, "max_size": 9, "on_limit": "refuse", "paused": ["scale_in"]}),
    );
    let policy = json!({"type": "Step", "adjustment_type": "change_in_capacity", "threshold": "0.5",
        "bounds": "Relative", "steps": [{"lower_bound": "-1", "scaling_adjustment": "+2"}]});
    assert_has(
        &app.put(UP, policy).await.ok(),
        json!({"type": "step", "adjustment_type": "ChangeInCapacity", "threshold": 0.5,
            "steps": [{"lower_bound": -1, "upper_bound": null, "scaling_adjustment": 2}]}),
    );
    let adjust = json!({"adjustment_type": "EXACT_CAPACITY", "scaling_adjustment": "3"});
    assert_eq!(app.post(ADJUST, adjust).await.ok()["to"], 3);
}

#[tokio::test]
async fn durations_come_back_as_seconds() {
    let (app, _) = web(json!({})).await;
    for (text, seconds) in [("60", 60), ("90s", 90), ("5m", 300), ("1h30m", 5400), ("0", 0)] {
        assert_eq!(app.patch(WEB, json!({"cooldown": text})).await.ok()["cooldown"], seconds);
    }
    for bad in [json!(1.5), json!("500ms"), json!("soon"), json!(""), json!(true), json!("NaN")] {
        assert_eq!(app.patch(WEB, json!({"cooldown": bad})).await.faulty_fields(), ["cooldown"]);
    }
}

#[tokio::test]
async fn nul_is_refused_wherever_text_is_taken() {
    let (app, hook) = web(json!({})).await;
    let webhooks = format!("{UP}/webhooks");
    for (reply, field) in [
        (app.post("/v1/groups", with(empty_group(), json!({"name": "a\0"}))).await, "name"),
        (app.patch(WEB, json!({"labels": {"team": "a\0"}})).await, "labels.team"),
        (app.patch(WEB, json!({"labels": {"a\0b": "c"}})).await, "labels.a b"),
        (app.patch(WEB, json!({"on_limit": "clamp\0"})).await, "on_limit"),
        (app.post(&webhooks, json!({"value_from": "\0"})).await, "value_from"),
        (app.post("/v1/tokens", json!({"name": "\0", "role": "admin"})).await, "name"),
        (Reply::to(app.to_hook(&hook).json(&json!({"alarm_id": "\0"}))).await, "alarm_id"),
        (app.get("/v1/activities?policy=%00").await, "policy"),
        (app.get("/v1/groups?after=%00").await, "after"),
    ] {
        assert_eq!(reply.faulty_fields(), [field]);
    }
    app.get("/v1/groups/web%00").await.problem(404);
}

#[tokio::test]
async fn text_stays_text() {
    let labels = json!({"'); DROP TABLE groups; --": "<b>\"\\\n%s $1 😀"});
    let (app, _) = web(json!({"labels": labels})).await;
    assert_eq!(app.get(WEB).await.ok()["labels"], labels);
}
