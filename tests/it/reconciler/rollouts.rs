//! Rollouts on a real server, through each front end.

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    definition,
    provider::{Fault, Provider},
    reaches, settled_group, start,
};
use crate::{
    audit::Trail,
    cli::run,
    dashboard::tab::Tab,
    drivers::server::Server,
    manual::Page,
    support::{Api, TestApp, eventually_eq},
};

const WEB: &str = "/v1/groups/web";

fn fields(image: &str, rollout: &Value) -> Value {
    json!({"launch": {"image": image}, "repair": {"after": 0}, "rollout": rollout})
}

async fn release(api: &Api, image: &str) -> Value {
    api.patch(WEB, json!({"launch": {"image": image}})).await.ok()
}

async fn reaches_state(api: &Api, state: &str) -> Value {
    api.wait_for(WEB, |it| it["rollout_status"]["state"] == state).await
}

/// Waits until the members run these images, in order of the alphabet.
async fn runs(provider: &Provider, expected: &str) {
    eventually_eq(expected.to_owned(), async || {
        let members = provider.site("web").members.into_values();
        let mut images: Vec<_> = members.map(|it| it.launch["image"].to_string()).collect();
        images.sort();
        images.concat().replace('"', "")
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pipeline_plans_applies_and_waits() {
    let (app, provider) = start().await;
    let folder = tempfile::tempdir().unwrap();
    let manifest = |image, rollout| {
        let mut group = definition(2, fields(image, &rollout));
        group["name"] = json!("web");
        let path = folder.path().join("web.yaml");
        std::fs::write(&path, json!({"groups": [group]}).to_string()).unwrap();
        format!("-f {}", path.display())
    };
    run(&app, &format!("apply {}", manifest("a", Value::Null))).ok();
    let idle = ["web has no rollout under way: 2 of 2 ready"];
    assert!(!run(&app, "rollout status web --wait").ends(0, &idle).out.contains("starts one"));

    let file = manifest("b", Value::Null);
    run(&app, &format!("apply {file}")).ok();
    let told = ["? 2 members out of date in web: web-0, web-1", "nothing replaces them"];
    run(&app, &format!("plan {file}")).ends(0, &told);
    run(&app, "rollout status web --wait").ends(6, &["2 out of date"]);
    run(&app, "why web").ends(0, &["`tidegate rollout start web` replaces those"]);
    let member = app.get(&format!("{WEB}/members/web-0")).await.ok();
    assert_eq!((&member["launch_version"], &member["up_to_date"]), (&json!(1), &json!(false)));

    let file = manifest("c", json!({"bake": 1}));
    run(&app, &format!("plan {file}"))
        .ends(2, &["! replace 2 members out of date in web: web-0, web-1"]);
    assert_eq!(app.get(WEB).await.ok()["rollout_status"], Value::Null, "a plan starts nothing");
    run(&app, &format!("apply {file}")).ok();
    run(&app, "rollout status web --wait").ends(0, &["web: done, 2 of 2 updated"]);
    runs(&provider, "cc").await;
    assert!(!run(&app, &format!("plan {file}")).ok().out.contains("out of date"));
    run(&app, "export").ends(0, &["rollout:", "bake: 1"]);
    run(&app, "why web").ends(0, &["version 3 is being rolled out, after version 1"]);
    let survey = run(&app, "why").ok().out;
    assert!(!survey.contains("rollout_"), "{survey}");

    run(&app, "rollout roll-back web --wait").ok();
    run(&app, &format!("apply {file}")).ends(0, &["No changes", "was rolled back"]);
    run(&app, "rollout status web --wait").ends(4, &["rolled_back"]);
    run(&app, "why web").ends(0, &["Its latest rollout is rolled back, with "]);
    runs(&provider, "aa").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_guides_manifest_gets_the_plan_that_it_shows() {
    let (provider, source) = (Provider::start().await, Server::start(axum::Router::new()).await);
    let drivers = provider.config("").replace("fleet", "local");
    let config = format!("{drivers}[sources.prom]\nurl = 'http://{}'", source.address);
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    let (guide, folder) = (Page::read("docs/guides/deploy.md"), tempfile::tempdir().unwrap());
    let path = folder.path().join("web.yaml");
    let manifest = guide.blocks("yaml").next().unwrap();

    std::fs::write(&path, manifest.replace("@RELEASE@", "41")).unwrap();
    run(&app, &format!("apply -f {}", path.display())).ok();
    let wait = guide.blocks("sh").flat_map(str::lines).find_map(|it| it.strip_prefix("tidegate "));
    run(&app, wait.unwrap()).ends(0, &["a change of its launch starts one"]);
    run(&app, "why web").ends(0, &["Alarm web-5xx is in state"]);
    std::fs::write(&path, manifest.replace("@RELEASE@", "42")).unwrap();
    run(&app, &format!("plan -f {}", path.display()))
        .ends(2, &[guide.blocks("text").next().unwrap()]);

    std::fs::write(&path, manifest.replace("[web-5xx]", "[web-500]").replace("@RELEASE@", "42"))
        .unwrap();
    run(&app, &format!("plan -f {}", path.display()))
        .ends(2, &["the alarm web-500 does not exist"]);

    let reference = Page::read("docs/rollouts.md");
    let settings = serde_json::from_str(reference.blocks("json").next().unwrap()).unwrap();
    let before = app.get(WEB).await.ok()["rollout"].take();
    assert_eq!(app.patch(WEB, settings).await.ok()["rollout"], before, "it shows the defaults");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alarm_rolls_the_canary_back() {
    let (app, provider) = start().await;
    let alarm = json!({
        "metric": {"name": "errors"}, "comparison": ">", "threshold": 0, "period": "1h",
        "treat_missing_data": "ignore",
    });
    app.put("/v1/alarms/errors", alarm).await.ok();
    settled_group(&app, "web", 2, fields("a", &json!({"alarms": ["errors"]}))).await;
    assert_eq!(release(&app, "b").await["rollout_status"]["state"], "running");
    app.wait_for(WEB, |it| it["rollout_status"].to_string().contains("has no data")).await;
    run(&app, "rollout status web --wait --timeout 1").ends(6, &["the alarm errors has no data"]);

    let set = async |state| app.post("/v1/alarms/errors/state", json!({"state": state})).await.ok();
    set("ok").await;
    let status = reaches_state(&app, "baking").await["rollout_status"].take();
    assert_eq!((&status["updated"], &status["total"]), (&json!(1), &json!(2)));
    // It fires and ends while no round can see it.
    let token = CancellationToken::new();
    provider.inject("web", "list", Fault::HoldBefore(token.clone()));
    provider.held("web").await;
    set("alarm").await;
    set("ok").await;
    token.cancel();

    let group = reaches_state(&app, "rolled_back").await;
    assert_eq!(
        (&group["launch"]["image"], &group["warnings"][0]["code"]),
        (&json!("b"), &json!("rolled_back"))
    );
    assert_eq!(
        group["earlier_launches"],
        json!([{"version": 1, "members": 2, "launch": {"image": "a"}}])
    );
    app.patch(WEB, json!({"desired_capacity": 3})).await.ok();
    runs(&provider, "aaa").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollout_carries_on_after_a_crash_in_the_middle_of_a_call() {
    let (mut app, provider) = start().await;
    settled_group(&app, "web", 2, fields("a", &json!({"bake": 0}))).await;
    let token = CancellationToken::new();
    provider.inject("web", "delete", Fault::HoldAfter(token.clone()));
    release(&app, "b").await;
    provider.held("web").await;
    app.server.crash_and_restart().await;
    token.cancel();
    reaches_state(&app, "done").await;
    runs(&provider, "bb").await;
    assert_eq!(provider.site("web").calls_of("create").len(), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_steers_from_the_dashboard_and_is_in_the_audit_trail() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 2, fields("a", &Value::Null)).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web").await.lacks("Rollout");
    release(&app, "b").await;
    tab.get("/groups/web").await.shows("Members out of date: 2").shows("Roll out");

    let mut trail = Trail::from_now(&app).await;
    tab.post("/groups/web/rollout", &[("command", "start")]).await;
    reaches_state(&app, "baking").await;
    tab.get("/groups/web").await.shows("1 of 2 updated").shows("The bake ends in");
    tab.post("/groups/web/rollout", &[("command", "pause")]).await;
    run(&app, "rollout pause web").ok();
    run(&app, "rollout status web --wait").ends(5, &["version 2 is paused"]);
    tab.post("/groups/web/rollout", &[("command", "roll-back")]).await;
    tab.get("/groups/web").await.shows("Rolled back").shows("Retry");
    runs(&provider, "aa").await;

    let rows = trail.news().await;
    assert_eq!(rows.len(), 3, "a command that changes nothing leaves no row: {rows:?}");
    assert!(rows.iter().all(|row| row["changes"][0]["field"] == "rollout_command"), "{rows:?}");
    let refusal = app.post(&format!("{WEB}/rollout/resume"), json!({})).await.problem(409);
    assert_eq!(refusal["detail"], "web has no rollout under way to resume; start one");
}

#[tokio::test]
async fn a_settled_group_wakes_when_a_member_reaches_its_age() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 1, json!({"max_member_age": 2, "repair": {"after": 0}})).await;
    provider.gets("web", 1, "delete").await;
    assert!(provider.site("web").calls_of("reload").iter().skip(1).all(|it| it.text != "reload"));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_roll_out_says_why() {
    let (app, provider) = start().await;
    for (rollout, field) in [
        (json!({"max_surge": 0}), "rollout.max_surge"),
        (json!({"max_surge": "0%", "max_unavailable": 1}), "rollout.canary"),
        (json!({"max_unavailable": "101%"}), "rollout.max_unavailable"),
        (json!({"on_failure": "retry"}), "rollout.on_failure"),
        (json!({"bake_time": 5}), "rollout.bake_time"),
        (json!(true), "rollout"),
    ] {
        let reply = app.put(WEB, definition(1, json!({ "rollout": rollout }))).await;
        assert_eq!(reply.faulty_fields(), [field]);
    }
    let mut group = json!({"min_size": 0, "max_size": 5, "rollout": {}, "max_member_age": "7d"});
    assert_eq!(app.put(WEB, group.clone()).await.faulty_fields(), ["rollout", "max_member_age"]);
    group["driver"] = json!("service");
    let refusal = app.put(WEB, group).await.problem(422);
    assert!(refusal.to_string().contains("the platform rolls its own members out"), "{refusal}");

    provider.with("web", |site| site.count = 2);
    app.group("web", json!({"min_size": 0, "max_size": 5, "driver": "service"})).await;
    reaches(&app, "web", 2).await;
    run(&app, "rollout status web --wait").ends(1, &["its platform does the rollouts"]);
    assert_eq!(release(&app, "b").await["out_of_date_members"], 0);
    let refusal = app.post(&format!("{WEB}/rollout/start"), json!({})).await.problem(409);
    assert!(refusal.to_string().contains("its platform does the rollouts"), "{refusal}");
}
