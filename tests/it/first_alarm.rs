//! The main job, end to end.

use serde_json::json;

use crate::support::TestApp;

#[tokio::test]
async fn an_alarm_scales_the_group_and_the_next_is_told_when_it_could() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 10, "cooldown": "1h"})).await;
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 2});
    let hook = app.policy("web", "up", up).await;

    let first = app.alarm(&hook, json!({})).await;
    assert_eq!((&first["outcome"], &first["to"]), (&json!("applied"), &json!(2)));

    let second = app.alarm(&hook, json!({})).await;
    let group = app.get("/v1/groups/web").await.ok();
    assert_eq!(second["reason"], "group_cooldown");
    assert_eq!(second["retry_at"], group["cooldown_until"]["scale_out"]);
    assert_eq!(app.size("web").await, 2);
    assert_eq!(app.history("web").await.len(), 2);
}
