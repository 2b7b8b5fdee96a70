//! `tidegate why`.

use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::run;
use crate::support::TestApp;

#[tokio::test]
async fn it_names_everything_that_holds_a_group() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9})).await;
    run(&app, "why web").ends(0, &["web is set to 1 member.", "at its min_size of 1"]);

    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 2,
                    "cooldown": "1h", "sustain": "2h"});
    let hook = app.policy("web", "up", up).await;
    app.alarm(&hook, json!({})).await;
    let start = (Utc::now() - TimeDelta::minutes(1)).to_rfc3339();
    for line in [
        "group edit web cooldown=1h",
        &format!("schedule create web sale at={start} duration=2h max_size=7"),
        "policy create web cpu adjustment_type=ChangeInCapacity bounds=relative threshold=70 \
         'steps=[{lower_bound: 70, upper_bound: 85, scaling_adjustment: 1}]' enabled=false",
        "alarm create hot 'metric={name: cpu}' 'comparison=>' threshold=70 \
         'actions=[{group: web, policy: up}]'",
        "alarm create elsewhere 'metric={name: cpu}' 'comparison=>' threshold=70",
        "pause web --only in",
    ] {
        run(&app, line).ok();
    }
    run(&app, "scale web +1").ends(3, &[]);
    run(&app, "scale web +1").ends(3, &[]);
    let told = run(&app, "why web").ends(
        0,
        &[
            "web is set to 3 members.",
            "from webhook:",
            "Its limits are 1 to 7, in place of its own 1 to 9.",
            "Schedule sale sets max_size 7 until",
            "It is paused: policies and schedules do not scale it in.",
            "Its cooldown holds scale-outs until",
            "Policy up is cooling down until",
            "Policy cpu is disabled.",
            "140",
            "Alarm hot is in state insufficient_data",
            "Policy up holds an alarm until",
            "refused 2 times (group_cooldown)",
        ],
    );
    assert!(!told.out.contains("elsewhere"));

    let held = run(&app, "held-alarm list web --json").json();
    run(&app, &format!("held-alarm delete web {}", held["items"][0]["id"])).ok();
    assert!(!run(&app, "why web").ok().out.contains("holds an alarm"));
}

#[tokio::test]
async fn it_tells_of_an_earlier_time_without_todays_state() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 4})).await;
    run(&app, "scale web 4").ok();
    run(&app, "scale web +1").ends(3, &[]);
    let until = Utc::now().to_rfc3339();
    // This folds into the refusal above, which then ends after the period.
    run(&app, "scale web +1").ends(3, &[]);
    run(&app, "scale web 1").ok();
    run(&app, "pause web").ok();
    let then = ["web was set to 4 members. It is now set to 1.", "1 change,", "(at_limit)"];
    let told = run(&app, &format!("why web --since 8h --until {until}")).ends(0, &then).out;
    assert!(!told.contains("paused") && !told.contains("from 4 to 1"), "{told}");
}

#[tokio::test]
async fn it_quotes_a_failing_driver() {
    let fleet = r#"drivers.fleet = { kind = "command", mode = "members", command = ["sh", "-c", "echo no quota >&2; exit 1"] }"#;
    let app = TestApp::start_with(|launch| launch.config(fleet)).await;
    app.group("web", json!({"min_size": 1, "max_size": 3, "driver": "fleet"})).await;
    app.wait_for("/v1/groups/web", |group| group["driver_error"].is_string()).await;
    let told = run(&app, "why web --json").json();
    let mut findings = told["findings"].as_array().unwrap().iter();
    let error = findings.find(|it| it["topic"] == "driver_error").unwrap();
    assert!(error["text"].as_str().unwrap().contains("no quota"), "{error}");
}
