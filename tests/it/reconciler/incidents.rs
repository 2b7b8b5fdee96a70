//! What operators see of an incident, and what they can do, in each front end.

use serde_json::{Value, json};

use super::{
    definition, failures_in_history,
    provider::{Provider, Site},
    reaches, resize, settled_group, start,
};
use crate::{
    cli::run,
    dashboard::tab::Tab,
    support::{Api, assert_has, eventually_eq},
};

fn set_all(provider: &Provider, state: &'static str) {
    provider.with("web", |site| site.members.values_mut().for_each(|it| it.state = state));
}

async fn trouble(api: &Api, code: &str) -> Value {
    api.wait_for("/v1/groups/web", |it| it["trouble"]["code"] == code).await["trouble"].take()
}

#[tokio::test]
async fn a_mass_failure_outlasts_a_crash_and_shows_everywhere() {
    let (mut app, provider) = start().await;
    settled_group(&app, "web", 4, json!({"repair": {"after": 1}})).await;
    provider.serves("web", 0..4).await;
    let reloads = provider.site("web").calls_of("reload").len();

    provider.with("web", |site| site.never_ready = true);
    set_all(&provider, "failed");
    provider.gets("web", 1, "create web-4").await;
    app.server.crash_and_restart().await;
    provider.gets("web", 3, "list").await;
    let message = trouble(&app, "mass_failure").await["message"].take();
    assert!(message.as_str().unwrap().starts_with("4 of 4 members are down"), "{message}");

    run(&app, "group list").ends(0, &["mass_failure"]);
    let why =
        ["Trouble:", "trial member web-4", "What went wrong:", "web-2 has failed", "5 failures"];
    assert!(!run(&app, "why web").ends(0, &why).out.contains("What changed nothing"));
    let told = run(&app, "why web").ends(0, &["Policies do not scale it in until"]).out;
    assert!(!told.contains("No limit"), "{told}");
    run(&app, "why").ends(0, &["web: member_failed (4), mass_failure (1)"]);
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/")
        .await
        .shows("Trouble 1")
        .shows("Trouble: mass failure")
        .shows("points to a shared cause");
    tab.get("/groups/web").await.shows("Trouble: mass failure").shows("most members have failed");

    set_all(&provider, "ready");
    assert_eq!(reaches(&app, "web", 4).await["trouble"], Value::Null);
    let site = provider.site("web");
    let deletes: Vec<_> = site.calls_of("delete").into_iter().map(|call| call.text).collect();
    assert_eq!((deletes, site.calls_of("reload").len()), (vec!["delete web-4".into()], reloads));
}

#[tokio::test]
async fn each_of_many_failures_has_a_row_of_its_own() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 8, json!({"repair": {"after": 0}})).await;
    let are_new = |site: &Site, times: usize| site.calls_of("create").len() >= 8 * times;
    for times in [2, 3] {
        set_all(&provider, "failed");
        eventually_eq(true, async || are_new(&provider.site("web"), times)).await;
        reaches(&app, "web", 8).await;
    }
    provider.with("web", |site| site.members.remove("web-1"));

    let failed = async || {
        let mut rows = failures_in_history(&app, "web").await;
        rows.retain(|row| row["reason"] == "member_failed");
        rows.iter().map(|row| row["count"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    eventually_eq(vec![1; 17], failed).await;
    let newest = &app.all("/v1/groups/web/activities?member=web-1").await[0];
    assert_has(
        newest,
        json!({"member": "web-1", "message": "web-1 has vanished, and is being replaced"}),
    );
    let history = run(&app, "history web --member web-1").ends(0, &["has vanished", "has failed"]);
    assert!(!history.out.contains("web-2"));
}

#[tokio::test]
async fn a_service_that_is_not_ready_shows_trouble_and_a_count_put_back_leaves_a_row() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 4, json!({"driver": "service", "load_balancers": []})).await;
    provider.with("web", |site| site.count = 9);
    eventually_eq(4, async || provider.site("web").count).await;
    assert_eq!(failures_in_history(&app, "web").await[0]["reason"], "count_restored");

    provider.with("web", |site| site.never_ready = true);
    assert_eq!(trouble(&app, "not_ready").await["message"], "only 0 of 4 members are ready");
    run(&app, "group list").ends(0, &["not_ready"]);
}

#[tokio::test]
async fn hands_off_holds_until_it_is_lifted_on_purpose() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 2, json!({})).await;
    provider.serves("web", 0..2).await;
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web").await;
    assert_eq!(tab.post("/groups/web/hands-off", &[("hands_off", "true")]).await.status, 303);

    assert_eq!(app.group("web", definition(2, json!({}))).await["hands_off"], true);
    assert!(!run(&app, "export").ok().out.contains("hands_off"));
    let refusal = app.delete("/v1/groups/web?members=delete").await.problem(409);
    assert!(refusal["detail"].as_str().unwrap().contains("hands_off"), "{refusal}");
    resize(&app, "web", 5).await;
    trouble(&app, "hands_off").await;
    provider.gets("web", 2, "list").await;
    assert_eq!(provider.site("web").members.len(), 2);
    run(&app, "why web").ends(0, &["Its hands_off is set"]);
    tab.get("/groups/web").await.shows("Hands off").shows("Manage its members again");

    app.patch("/v1/groups/web", json!({"hands_off": false})).await.ok();
    provider.serves("web", 0..5).await;
}

#[tokio::test]
async fn repair_is_edited_field_by_field_and_refused_where_it_does_nothing() {
    let (app, _provider) = start().await;
    let edit = async |repair| app.patch("/v1/groups/web", json!({ "repair": repair })).await;
    let default = json!({"enabled": true, "after": 3, "max_at_once": "25%"});
    assert_eq!(app.group("web", definition(0, json!({}))).await["repair"], default);
    edit(json!({"after": "1m", "max_at_once": 2})).await.ok();
    let edited = edit(json!({"enabled": false})).await.ok();
    assert_eq!(edited["repair"], json!({"enabled": false, "after": 60, "max_at_once": 2}));
    run(&app, "export").ends(0, &["max_at_once: 2"]);

    let faults = edit(json!({"max_at_once": "0%", "afer": 1})).await.faulty_fields();
    assert_eq!(faults, ["repair.afer", "repair.max_at_once"]);
    assert_eq!(edit(Value::Null).await.ok()["repair"], default);
    for driver in [json!("service"), Value::Null] {
        let fields = json!({"driver": driver, "load_balancers": [], "repair": {"after": 9}});
        assert_eq!(
            app.put("/v1/groups/other", definition(0, fields)).await.faulty_fields(),
            ["repair"]
        );
    }
}
