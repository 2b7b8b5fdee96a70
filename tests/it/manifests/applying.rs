//! What planning and applying change, and what they keep.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{EXAMPLE, alarm, group, names, policy, run, validate, with};
use crate::support::{Api, TestApp, assert_has};

async fn decisions_counted(api: &Api) -> bool {
    let metrics = api.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    metrics.lines().any(|it| it.starts_with("tidegate_decisions_total") && !it.ends_with(" 0"))
}

#[tokio::test]
async fn the_example_is_planned_applied_and_scales_by_its_alarm() {
    let app = TestApp::start().await;
    let plan = run(&app, "plan -f web.yaml --strict", EXAMPLE).await;
    plan.gives(2, &["+ group web\n    min_size: 2\n", "+ alarm web-idle", "Plan: 6 to create"]);
    assert!(app.all("/v1/groups").await.is_empty() && app.all("/v1/activities").await.is_empty());
    assert!(!decisions_counted(&app).await);

    let apply = run(&app, "apply -f web.yaml --strict", EXAMPLE).await;
    apply.gives(0, &["Add 3 when 85 <= value", "Applied: 6 created, 0 updated, 0 deleted"]);
    assert!(decisions_counted(&app).await);

    // Its first size has started a cooldown.
    app.patch("/v1/groups/web/policies/up", json!({"honor_group_cooldown": false})).await.ok();
    let before = app.size("web").await;
    app.post("/v1/alarms/web-busy/state", json!({"state": "alarm", "value": 90})).await.ok();
    assert_eq!(app.size("web").await, before + 3);

    let drift = "~ policy web/up\n    honor_group_cooldown: false -> true\n\n";
    run(&app, "apply -f -", EXAMPLE).await.gives(0, &[drift, "0 created, 1 updated"]);
    run(&app, "plan -f web.yaml --prune", EXAMPLE).await.gives(0, &["No changes; 0 warnings."]);
    assert_eq!(app.size("web").await, before + 3);
}

#[tokio::test]
async fn values_written_as_offsets_are_shown_with_the_mend() {
    let app = TestApp::start().await;
    let file = EXAMPLE.replace("bounds: absolute", "bounds: relative");
    let told = ["policy web/up (web.yaml:11)", "140..155", "set bounds to \"absolute\"", "0..15"];
    validate(&file).await.gives(0, &told);
    run(&app, "plan -f web.yaml", &file).await.gives(2, &told);
    for command in ["validate", "plan", "apply"] {
        let ran = run(&app, &format!("{command} -f web.yaml --strict --json"), &file).await;
        let review = &ran.gives(1, &["--strict allows no warnings"]).json()["reviews"][0];
        assert_has(&review["explanation"][0], json!({"from": 140, "to": 155}));
        assert_has(&review["warnings"][0], json!({"code": "bounds_look_absolute"}));
    }
    assert!(app.all("/v1/groups").await.is_empty());
}

#[tokio::test]
async fn thresholds_that_flap_are_warned_of_in_the_file_and_on_the_policy() {
    let app = TestApp::start().await;
    let policies = json!([policy("up", 1), policy("down", -1)]);
    let alarms = [("up", ">", 80), ("down", "<", 60)].map(|(name, comparison, threshold)| {
        json!({"name": name, "metric": {"name": "cpu"}, "comparison": comparison,
               "threshold": threshold, "actions": [{"group": "web", "policy": name}]})
    });
    let file =
        json!({"groups": [with(group("web", 2, 10), "policies", policies)], "alarms": alarms});
    let told = ["policy web/down", "a steady load of 170"];
    validate(file.to_string()).await.gives(0, &told);
    run(&app, "plan -f -", &file).await.gives(2, &told);
    run(&app, "apply -f -", &file).await.gives(0, &told);
    let down = app.get("/v1/groups/web/policies/down").await.ok();
    assert_has(&down["warnings"], json!([{"code": "thresholds_flap"}]));
}

#[tokio::test]
async fn webhooks_cooldowns_pauses_and_sizes_are_kept() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    let hook = app.policy("web", "up", policy("up", 4)).await;
    assert_has(&app.alarm(&hook, json!({})).await, json!({"to": 5}));
    app.patch("/v1/groups/web", json!({"paused": ["scale_in"]})).await.ok();

    let web = with(group("web", 1, 20), "desired_capacity", json!(2));
    let file = json!({"groups": [with(web, "policies", json!([policy("up", 2)]))]});
    let ran = run(&app, "apply -f - --json", &file).await;
    let changes = json!([{"fields": [{"field": "max_size", "from": 10, "to": 20}]},
                         {"fields": [{"field": "scaling_adjustment", "from": 4, "to": 2}]}]);
    assert_has(&ran.gives(0, &[]).json(), json!({"changes": changes, "resizes": []}));
    let kept = json!({"desired_capacity": 5, "paused": ["scale_in"], "max_size": 20});
    assert_has(&app.get("/v1/groups/web").await.ok(), kept);
    assert_has(&app.alarm(&hook, json!({})).await, json!({"reason": "policy_cooldown"}));
}

#[tokio::test]
async fn a_plan_shows_the_resize_that_new_limits_cause() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 10, "desired_capacity": 8})).await;
    let file = json!({"groups": [group("web", 1, 5)]});
    let shown = ["    max_size: 10 -> 5", "! resize web: 8 -> 5"];
    run(&app, "plan -f -", &file).await.gives(2, &shown);
    assert_eq!((app.size("web").await, app.history("web").await.len()), (8, 1));
    run(&app, "apply -f -", &file).await.gives(0, &shown);
    assert_eq!((app.size("web").await, app.history("web").await.len()), (5, 2));
}

#[tokio::test]
async fn swapping_one_open_window_for_another_is_one_change_of_size() {
    let app = TestApp::start().await;
    let file = |name, max: u32, held: u32| {
        let window =
            json!({"name": name, "cron": "0 0 * * *", "duration": "48h", "max_size": held});
        let web = with(group("web", 1, max), "schedules", json!([window]));
        json!({"owner": "me", "groups": [web]})
    };
    run(&app, "apply -f -", file("old", 3, 9)).await.gives(0, &[]);
    app.patch("/v1/groups/web", json!({"desired_capacity": 9})).await.ok();
    let ran = run(&app, "apply -f - --prune --json", file("new", 2, 7)).await;
    assert_has(&ran.gives(0, &[]).json(), json!({"resizes": [{"from": 9, "to": 7}]}));
}

#[tokio::test]
async fn a_fault_in_the_last_write_undoes_all_and_is_given_its_line() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 1})).await;
    let file = EXAMPLE.replace("metric: *cpu", "metric: {source: nowhere, query: up}");
    let fault = "web.yaml:34: alarms[1].metric.source: is not in the server's config";
    run(&app, "apply -f web.yaml", file).await.gives(1, &[fault]);
    assert_has(&app.get("/v1/groups/web").await.ok(), json!({"max_size": 1}));
    for list in ["alarms", "activities", "groups/web/policies", "groups/web/schedules"] {
        assert!(app.all(&format!("/v1/{list}")).await.is_empty(), "{list}");
    }
}

#[tokio::test]
async fn a_switch_in_the_wrong_place_applies_nothing() {
    let app = TestApp::start().await;
    let manifest = json!({"groups": [group("web", 1, 2)]});
    let misspelt = app.post("/v1/apply", json!({"manifest": manifest, "dryrun": true})).await;
    assert_eq!(misspelt.faulty_fields(), ["dryrun"]);
    app.post("/v1/apply?dry_run=true", json!({"manifest": manifest})).await.problem(422);
    assert!(app.all("/v1/groups").await.is_empty());
}

#[tokio::test]
async fn racing_manifests_create_everything_once_in_whichever_order_they_list_it() {
    let app = TestApp::start().await;
    let apply = |order: [&str; 3]| {
        let groups = order.map(|it| with(group(it, 1, 2), "policies", json!([policy("up", 1)])));
        let alarms = order.map(|it| alarm(it, it, "up"));
        app.post("/v1/apply", json!({"manifest": {"groups": groups, "alarms": alarms}}))
    };
    let replies = join_all([["a", "b", "c"], ["c", "b", "a"], ["b", "c", "a"]].map(apply)).await;
    let mut changes: Vec<_> =
        replies.into_iter().map(|it| it.ok()["changes"].as_array().unwrap().len()).collect();
    changes.sort_unstable();
    assert_eq!(changes, [0, 0, 9]);
    assert_eq!(names(&app, "/v1/alarms").await, ["a", "b", "c"]);
}

#[tokio::test]
async fn strict_refuses_a_schedule_that_will_never_run() {
    let app = TestApp::start().await;
    let past = json!({"name": "sale", "at": "2020-01-01T00:00:00Z", "min_size": 2});
    let web = json!({"name": "web", "min_size": 1, "max_size": 5, "schedules": [past]});
    let apply = json!({"manifest": {"groups": [web]}, "strict": true});
    let applied = app.post("/v1/apply", apply).await.ok();
    assert_eq!(applied["reviews"][0]["warnings"][0]["code"], "never_runs");
    assert!(app.all("/v1/groups").await.is_empty());
}

#[tokio::test]
async fn a_driver_or_source_that_has_left_the_config_draws_a_warning() {
    let driver = "drivers.fleet = { kind = 'command', command = ['false'] }";
    // The source is a server of the test's own, which has no such route.
    let source = TestApp::start().await;
    let config =
        format!("{driver}\nsources.prom = {{ kind = 'prometheus', url = '{}' }}", source.url);
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    let metric = json!({"source": "prom", "query": "up"});
    let track = json!({"name": "track", "target_value": 50, "metric": metric});
    let web = with(with(group("web", 1, 2), "driver", json!("fleet")), "policies", json!([track]));
    let file =
        json!({"groups": [web], "alarms": [with(alarm("busy", "web", "track"), "metric", metric)]});
    run(&app, "apply -f - --strict", &file).await.gives(0, &["0 warnings"]);

    let bare = app.launch.clone().config("").start().await;
    run(&bare, "plan -f -", &file).await.gives(0, &["warning [unknown_driver]", "3 warnings"]);
    let ran = run(&bare, "apply -f - --strict --json", &file).await;
    let review = |field, code| json!({"field": field, "warnings": [{"code": code}]});
    let reviews = [
        review("groups[0]", "unknown_driver"),
        review("groups[0].policies[0]", "metric_error"),
        review("alarms[0]", "metric_error"),
    ];
    assert_has(&ran.gives(1, &[]).json(), json!({"reviews": reviews}));
}
