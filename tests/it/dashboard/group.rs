use serde_json::json;

use super::{misread_steps, sized, tab::Tab, with_driver};
use crate::support::TestApp;

#[tokio::test]
async fn values_written_as_offsets_are_shown_with_the_mend() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web").await.shows("No policies yet");
    app.policy("web", "cpu", misread_steps()).await;
    let page = tab.get("/groups/web?try=cpu&value=80").await;
    page.shows("140 155 threshold 70").shows("Add 2 when 140 <= value < 155");
    page.shows("cover the values 140..155")
        .shows(r#"set bounds to "absolute", or write the offsets 0..15"#);
    page.shows("Would not scale.").shows("no_matching_step");
    tab.get("/groups/web?try=cpu&value=lots").await.shows("value: must be a number");
    tab.get("/groups/web?try=cpu&value=-1.7e308&threshold=1.7e308")
        .await
        .lacks("NaN")
        .lacks("inf%");
}

#[tokio::test]
async fn an_operator_scales_and_is_told_why_not() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10, "cooldown": "1h"})).await;
    let mut tab =
        Tab::signed_in(&app.as_token(json!({"name": "ana", "role": "operator"})).await).await;

    let page = tab.post("/groups/web/scale", &[("size", "7")]).await;
    page.shows("Not scaled: web scaled out").shows("group_cooldown");
    assert!(page.html.contains(r#"required value="7""#), "what was typed is kept");
    let page = tab.post("/groups/web/scale", &[("size", "-1")]).await;
    assert_eq!(page.shows("size: must be a whole number").status, 422);
    assert_eq!(app.size("web").await, 1);

    let done = tab.post("/groups/web/scale", &[("size", "7"), ("ignore_cooldown", "on")]).await;
    let page = tab.get(done.location()).await;
    assert!(page.between(r#"role="status">"#, "<")[0].starts_with("web scaled out from 1 to 7"));
    page.shows("token:ana").shows("web-6");
    assert_eq!(app.size("web").await, 7);
    tab.get("/groups/web?outcome=applied").await.lacks("group_cooldown");
}

#[tokio::test]
async fn a_pause_leaves_the_other_direction_alone() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    let mut tab = Tab::signed_in(&app).await;
    for (direction, paused, expected) in [
        ("scale_in", "true", json!(["scale_in"])),
        ("scale_out", "true", json!(["scale_out", "scale_in"])),
        ("scale_out", "true", json!(["scale_out", "scale_in"])),
        ("scale_in", "false", json!(["scale_out"])),
    ] {
        let page =
            tab.post("/groups/web/pause", &[("direction", direction), ("paused", paused)]).await;
        assert_eq!(page.location(), "/groups/web");
        assert_eq!(app.get("/v1/groups/web").await.ok()["paused"], expected);
    }
    tab.get("/groups/web").await.shows("Scale-out Paused").shows("Resume scale-out Pause scale-in");
}

#[tokio::test]
async fn alarms_schedules_and_targets_are_shown() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    let steps = json!({"adjustment_type": "ChangeInCapacity", "bounds": "relative", "cooldown": "1h",
        "sustain": "1h", "steps": [{"lower_bound": 0, "scaling_adjustment": 1}]});
    let hook = app.policy("web", "cpu", steps).await;
    app.policy("web", "track", json!({"target_value": 60, "max_scale_in": "10%"})).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web")
        .await
        .shows("with the threshold")
        .shows("Keep the value near 60")
        .shows("No policy removes more than 10% at a time.");

    let alarm = json!({"metric": {"name": "load"}, "statistic": "Average", "period": 60,
        "comparison": ">=", "threshold": 75, "actions": [{"group": "web", "policy": "cpu"}]});
    app.put("/v1/alarms/busy", alarm).await.ok();
    let always = json!({"cron": "0 * * * *", "duration": "2h", "min_size": 4});
    app.put("/v1/groups/web/schedules/office", always).await.ok();
    app.alarm(&hook, json!({"value": 91, "threshold": 75})).await;

    let page = tab.get("/groups/web?try=cpu&value=80").await;
    page.shows("Limits in force 4 to 10 by office").shows("office In force").shows("Next (UTC):");
    page.shows("busy No data load >= 75").shows("Held alarms cpu value 91");
    page.shows("threshold 75").shows("Would not scale. The history would say: policy cpu scaled");
}

#[tokio::test]
async fn an_alarm_that_brings_a_threshold_reshapes_the_form_and_decides_what_fires() {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    let steps = json!({"adjustment_type": "ChangeInCapacity", "bounds": "relative", "steps": [
        {"upper_bound": 10, "scaling_adjustment": 1}, {"lower_bound": 10, "scaling_adjustment": 2}]});
    app.policy("web", "cpu", steps).await;
    let mut tab = Tab::signed_in(&app).await;
    let before = tab.get("/groups/web?try=cpu&value=70&threshold=70").await;
    before.shows("with the threshold").shows("Would scale from 2 to 3.");

    let alarm = json!({"metric": {"name": "load"}, "comparison": ">", "threshold": 70,
        "actions": [{"group": "web", "policy": "cpu"}]});
    app.put("/v1/alarms/busy", alarm).await.ok();
    let after = tab.get("/groups/web?try=cpu&value=70").await;
    after.shows("The alarm would not fire: 70 is not > 70.").lacks("Would scale");
    after.lacks("with the threshold");
    assert_ne!(before.between("data-shape=\"", "\""), after.between("data-shape=\"", "\""));
    tab.get("/groups/web?try=cpu&value=71").await.shows("Would scale from 2 to 3.");
}

#[tokio::test]
async fn a_cooldown_that_has_not_started_and_a_blocked_scale_in_are_shown() {
    let app = with_driver("exit 1").await;
    app.group("web", json!({"min_size": 0, "max_size": 9, "driver": "fleet"})).await;
    let add = |amount| {
        json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": amount,
            "cooldown": "1h", "sustain": "2h"})
    };
    let hook = app.policy("web", "up", add(1)).await;
    app.policy("web", "down", add(-1)).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web?outcome=applied").await.shows("a request that was rejected makes none");
    app.alarm(&hook, json!({})).await;
    let page = tab.get("/groups/web").await;
    page.shows("up simple Cooling: 1h once the change is done");
    page.shows("Scale-in Blocked policy up needs the members");
}
