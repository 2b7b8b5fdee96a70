//! Who sees which rows, and where.

use serde_json::{Value, json};

use crate::{
    api::{WEB, add, column, empty_group, web},
    cli::run,
    dashboard::tab::Tab,
    support::{Api, TestApp},
};

async fn names(api: &Api, query: &str) -> Value {
    column(&api.all(&format!("/v1/audit?limit=2&{query}")).await, "name")
}

#[tokio::test]
async fn rows_are_filtered_paged_and_kept_within_reach() {
    let app = TestApp::start().await;
    for name in ["db", "web"] {
        app.group(name, empty_group()).await;
        app.put(&format!("/v1/groups/{name}/policies/{name}-up"), add(1)).await.ok();
    }
    let ci = app.as_token(json!({"name": "ci", "role": "operator"})).await;
    for (name, groups) in [("none", &[][..]), ("one", &["web"]), ("both", &["db", "web"])] {
        let actions: Value =
            groups.iter().map(|it| json!({"group": it, "policy": format!("{it}-up")})).collect();
        let alarm = json!({"metric": {"name": "cpu"}, "comparison": ">", "threshold": 1, "actions": actions});
        ci.put(&format!("/v1/alarms/{name}"), alarm).await.ok();
    }
    let all = json!(["both", "one", "none", "ci", "web-up", "web", "db-up", "db"]);
    assert_eq!(names(&app, "").await, all);
    assert_eq!(names(&app, "group=web").await, json!(["both", "one", "web-up", "web"]));
    assert_eq!(names(&app, "actor=token:ci&group=db").await, json!(["both"]));
    let at = app.all("/v1/audit").await[5]["at"].as_str().unwrap().to_owned();
    assert_eq!(names(&app, &format!("until={at}")).await, json!(["db-up", "db"]));
    assert_eq!(
        names(&app, &format!("since={at}&actor=admin")).await,
        json!(["ci", "web-up", "web"])
    );
    assert_eq!(app.get("/v1/audit?actor=a%00&since=x").await.faulty_fields(), ["actor", "since"]);

    assert_eq!(
        names(&ci, "").await,
        json!(["both", "one", "none", "web-up", "web", "db-up", "db"])
    );
    let confined = app.as_token(json!({"name": "team", "role": "admin", "groups": ["web"]})).await;
    assert_eq!(names(&confined, "").await, json!(["one", "web-up", "web"]));
    confined.get("/v1/audit?group=db").await.problem(403);

    // An alarm without actions is out of its reach, and so is the edit that made it so.
    let alarm = json!({"metric": {"name": "revenue"}, "comparison": ">", "threshold": 1});
    ci.put("/v1/alarms/one", alarm).await.ok();
    assert_eq!(names(&app, "group=web").await, json!(["one", "both", "one", "web-up", "web"]));
    assert_eq!(names(&confined, "").await, json!(["one", "web-up", "web"]));
}

#[tokio::test]
async fn why_and_the_dashboard_show_edits_among_the_decisions() {
    let (app, hook) = web(json!({"max_size": 10})).await;
    app.alarm(&hook, json!({})).await;
    app.patch(WEB, json!({"max_size": 0, "labels": {"note": "<b>"}})).await.ok();
    let mut tab = Tab::signed_in(&app).await;
    tab.get("/groups/web").await;
    tab.post("/groups/web/pause", &[("direction", "scale_in"), ("paused", "true")]).await;
    let story =
        ["from 0 to 1", "max_size from 10 to 0", "from 1 to 0", "paused from []", "via dashboard"];
    let places = |text: &str| {
        story.map(|part| text.rfind(part).unwrap_or_else(|| panic!("no {part} in {text}")))
    };

    assert!(places(&run(&app, "why web").ends(0, &["[token:admin via api]"]).out).is_sorted());
    let page = tab.get("/groups/web").await;
    assert!(places(&page.text())[..4].iter().rev().is_sorted(), "{}", page.text());
    assert!(!page.html.contains("<b>"));
    tab.get("/groups/web?outcome=applied").await.lacks("max_size from");
    tab.get("/groups/web?show=edits").await.shows("max_size from").lacks("from 0 to 1");

    let printed =
        ["edited   group web [token:admin via api]\n    max_size: 10 -> 0\n", "policy web/up"];
    run(&app, "audit web --since 1h").ends(0, &printed);
    run(&app, "audit --actor nobody").ends(0, &["No edits match."]);
}
