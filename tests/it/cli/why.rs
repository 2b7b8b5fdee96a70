//! `tidegate why`.

use axum::{Json, Router};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::run;
use crate::{
    dashboard::with_driver,
    drivers::server::Server,
    metrics::{cpu, hold_cpu},
    support::{Api, Reply, TestApp, eventually_eq, time},
};

/// What `why web` says on one topic.
fn findings(api: &Api, topic: &str) -> Vec<String> {
    let told = run(api, "why web --json").json();
    let found = told["findings"].as_array().unwrap().iter().filter(|it| it["topic"] == topic);
    found.map(|it| it["text"].as_str().unwrap().to_owned()).collect()
}

fn add(amount: i32, cooldown: u32) -> Value {
    json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": amount, "cooldown": cooldown})
}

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
    let errors = findings(&app, "driver_error");
    assert!(errors[0].contains("no quota"), "{errors:?}");
}

#[tokio::test]
async fn members_that_do_not_come_prolong_a_policys_cooldown_and_then_stall_the_group() {
    let app = with_driver("exit 1").await;
    app.group("web", json!({"min_size": 0, "max_size": 9, "driver": "fleet"})).await;
    let hook = app.policy("web", "up", add(1, 1)).await;
    let decided = time(&app.alarm(&hook, json!({})).await["at"]);
    // By then a cooldown that counted from the decision would be over.
    let path = "/v1/groups/web/policies/up";
    let policy = app.wait_for(path, |it| {
        time(&it["cooldown_until"]["scale_out"]) > decided + TimeDelta::seconds(2)
    });
    app.put(path, policy.await).await.ok();
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "policy_cooldown");
    run(&app, "why web").ends(0, &["Policy up is cooling down until at least"]);
    assert!(findings(&app, "not_converged").is_empty());

    let group = app.patch("/v1/groups/web", json!({"settle_timeout": 1})).await.ok();
    assert_eq!(time(&group["stalled_since"]), decided + TimeDelta::seconds(1));
    app.group("web", group).await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "not_converged");
    assert_eq!((findings(&app, "not_converged").len(), findings(&app, "free").len()), (1, 0));
}

#[tokio::test]
async fn it_names_a_policy_for_as_long_as_that_blocks_anothers_scale_ins() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9, "desired_capacity": 4})).await;
    let track = app.policy("web", "track", json!({"target_value": 50})).await;
    app.policy("web", "other", json!({"target_value": 50})).await;
    app.alarm(&track, json!({"value": 50})).await;
    assert!(findings(&app, "scale_out_firing").is_empty(), "targets do not block each other");

    let down = app.policy("web", "down", add(-1, 0)).await;
    assert_eq!(app.alarm(&down, json!({})).await["reason"], "scale_out_firing");
    assert!(findings(&app, "scale_out_firing")[0].starts_with("Policy track needs the members"));
    assert!(findings(&app, "free").is_empty());
    run(&app, "policy delete web track").ok();

    let up = app.policy("web", "up", add(1, 3600)).await;
    run(&app, "policy edit web up sustain=2h").ok();
    app.alarm(&up, json!({})).await;
    assert!(findings(&app, "scale_out_firing")[0].starts_with("Policy up needs the members"));
    let held = app.all("/v1/groups/web/held-alarms").await;
    let policy = app.get("/v1/groups/web/policies/up").await.ok();
    assert_eq!(policy["blocks_scale_in_until"], held[0]["expires_at"]);
    app.alarm(&up, json!({"state": "ok"})).await;
    assert!(findings(&app, "scale_out_firing").is_empty());
}

#[tokio::test]
async fn a_rejected_alarm_is_trouble_and_not_silence() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let hook = app.policy("web", "up", add(1, 0)).await;
    let rejected = Reply::to(app.to_hook(&hook).body("{")).await.problem(400);
    let webhook = format!("Trouble:\n  - Webhook {} of policy up rejected its last body", hook.id);
    let why = rejected["detail"].as_str().unwrap();
    run(&app, "why web").ends(0, &[&webhook, why]);

    app.alarm(&hook, json!({})).await;
    eventually_eq(0, async || findings(&app, "webhook_error").len()).await;
    run(&app, "why web").ends(0, &["ignored 1 time (unreadable)", why]);
}

#[tokio::test]
async fn it_says_when_a_held_alarm_has_used_up_its_changes() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let hook = app.policy("web", "up", add(1, 1)).await;
    run(&app, "policy edit web up sustain=1h sustain_max_changes=2").ok();
    app.alarm(&hook, json!({})).await;
    app.wait_for("/v1/groups/web/held-alarms", |it| it["items"][0]["outlook"]["to"] == 3).await;
    app.wait_for("/v1/groups/web/held-alarms", |it| it["items"][0]["changes_left"] == 0).await;
    let told = run(&app, "why web").ends(0, &["Policy up has made all the changes"]).out;
    assert!(!told.contains("to 3") && !told.contains("No limit"), "{told}");
}

#[tokio::test]
async fn a_target_without_data_is_trouble_after_a_while_and_until_some_comes() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let policy = json!({"target_value": 5, "per_member": false, "metric": cpu("web"), "period": 1});
    app.policy("web", "track", policy).await;
    eventually_eq(1, async || findings(&app, "no_value").len()).await;
    let told = run(&app, "why web").ends(0, &[r#"no data yet for `cpu{group="web"}`"#]).out;
    assert!(!told.contains("Trouble:") && !told.contains("refused"), "{told}");

    let age = "UPDATE activities SET at = at - interval '5m', last_at = at - interval '5m'";
    app.db.execute(age).await;
    run(&app, "why web").ends(0, &["Trouble:\n  - Policy track keeps the size"]);
    hold_cpu(&app, "web", 10.0).await;
    eventually_eq(2, async || app.size("web").await).await;
    assert_eq!(findings(&app, "no_value"), [""; 0]);
    assert!(findings(&app, "target")[0].ends_with("its last value was 10."));
}

#[tokio::test]
async fn a_target_that_waits_to_scale_in_is_holding_the_group() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    let policy = json!({"target_value": 5, "per_member": false, "metric": cpu("web"), "period": 1});
    app.policy("web", "track", policy).await;
    hold_cpu(&app, "web", 10.0).await;
    eventually_eq(2, async || app.size("web").await).await;
    assert_eq!(findings(&app, "scale_in_held"), [""; 0]);

    run(&app, "scale web 6").ok();
    eventually_eq(1, async || findings(&app, "scale_in_held").len()).await;
    let held = ["Policy track holds back a scale-in: the value calls for 2, but", "scale_in_after"];
    assert!(!run(&app, "why web").ends(0, &held).out.contains("No limit"));
}

#[tokio::test]
async fn the_morning_after_it_lists_every_groups_refusals_and_the_alerts_that_went_astray() {
    let app = TestApp::start().await;
    for group in ["web", "calm"] {
        app.group(group, json!({"min_size": 1, "max_size": 2})).await;
    }
    for (line, code) in [("web 2", 0), ("web +1", 3), ("web 1", 0), ("web -1", 3), ("calm 1", 3)] {
        run(&app, &format!("scale {line}")).ends(code, &[]);
    }
    let alert = json!({"status": "firing", "labels": {"scaling_group": "wbe"}});
    app.post("/v1/alerts", json!({ "alerts": [alert] })).await.ok();

    let stray = ["What reached no group:", "named the group \"wbe\""];
    let all = run(&app, "why --since 8h").ends(0, &stray).ends(0, &["- web: at_limit (2)\n"]);
    assert!(!all.out.contains("calm"), "{}", all.out);
    run(&app, "why calm").ends(0, &["kept the size 1 time (no_change)"]);
    run(&app, "why web").ends(0, &stray).ends(0, &["at its max_size", "already at its min_size"]);
}

#[tokio::test]
async fn a_reason_from_a_later_release_is_printed_and_is_no_error() {
    let decision = json!({"outcome": "applied", "reason": "foreseen", "message": "it grew",
        "at": "2027-01-04T09:00:00Z"});
    let router = Router::new().fallback(async move || Json(decision));
    let later = Server::start(router).await;
    let api = Api::new(&format!("http://{}", later.address), "token");
    let ran = tokio::task::spawn_blocking(move || run(&api, "scale web 3")).await.unwrap();
    ran.ends(0, &["applied (foreseen): it grew"]);
}

const LAST_NIGHT: &str = "why web --since 8h --until 1h";

/// An alarm on two groups, which has had no data for nine hours and is not evaluated again.
async fn with_a_starved_alarm() -> TestApp {
    let app = TestApp::start().await;
    for group in ["web", "api"] {
        app.group(group, json!({"min_size": 1, "max_size": 9})).await;
        app.policy(group, "up", add(1, 60)).await;
    }
    let alarm = json!({"metric": cpu("web"), "comparison": ">", "threshold": 70, "actions": [
        {"group": "web", "policy": "up"}, {"group": "api", "policy": "up"},
    ]});
    app.put("/v1/alarms/hot", alarm).await.ok();
    let night = "UPDATE alarms SET state_since = now() - interval '9 hours', evaluated_at = now(), \
        due_at = now() + interval '1 day', attempt_at = now() + interval '1 day'";
    app.db.execute(night).await;
    app
}

#[tokio::test]
async fn the_survey_tells_of_an_alarm_that_would_scale_but_has_no_data() {
    let app = with_a_starved_alarm().await;
    let is_told = || run(&app, "why --since 8h").ok().out.contains("Alarm hot");
    run(&app, "why --since 8h").ends(0, &["Alarm hot of api, web is in insufficient_data"]);

    for enabled in [false, true] {
        app.patch("/v1/alarms/hot", json!({"actions_enabled": enabled})).await.ok();
        assert_eq!(is_told(), enabled);
    }
    app.post("/v1/alarms/hot/state", json!({"state": "ok"})).await.ok();
    assert!(!is_told());
}

#[tokio::test]
async fn the_morning_after_it_tells_what_is_known_of_an_alarms_states() {
    let app = with_a_starved_alarm().await;
    run(&app, LAST_NIGHT).ends(0, &["hot has been in state insufficient_data since", ". Now: "]);

    app.post("/v1/alarms/hot/state", json!({"state": "ok"})).await.ok();
    let told = run(&app, LAST_NIGHT).ends(0, &["when it left state insufficient_data"]).out;
    assert!(!told.contains("went from"), "{told}");

    app.db.execute("UPDATE alarm_transitions SET at = now() - interval '2 hours'").await;
    run(&app, LAST_NIGHT).ends(0, &["Alarm hot went from insufficient_data to ok at"]);

    // As when the changes before this one have expired.
    app.db.execute("UPDATE alarm_transitions SET from_state = 'alarm'").await;
    run(&app, LAST_NIGHT).ends(0, &["hot has no change on record before", "left state alarm"]);
}

#[tokio::test]
async fn an_alarms_night_is_found_behind_a_morning_of_flapping() {
    let app = with_a_starved_alarm().await;
    let changes = "INSERT INTO alarm_transitions (alarm_id, at, from_state, to_state, reason)
        SELECT alarms.id,
               now() - CASE WHEN n = 0 THEN interval '9h' WHEN n <= 12 THEN '2h' ELSE '0' END,
               (ARRAY['alarm', 'ok'])[n % 2 + 1], (ARRAY['ok', 'alarm'])[n % 2 + 1], 'flap ' || n
        FROM alarms, generate_series(0, 1500) AS n ORDER BY n";
    app.db.execute(changes).await;

    let expected = ["was in state ok from", "flap 0", "made 2 changes before these", "flap 12"];
    let told = run(&app, LAST_NIGHT).ends(0, &expected).out;

    assert_eq!(told.matches("went from").count(), 10, "{told}");
}
