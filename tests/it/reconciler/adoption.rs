//! Taking over a service that is scaled by count.

use serde_json::{Value, json};

use super::{add_one, driver_error, provider::Fault, reaches, resize, start};
use crate::support::{Launch, TestApp, eventually_eq};

fn service() -> Value {
    json!({"min_size": 1, "max_size": 10, "driver": "service"})
}

#[tokio::test]
async fn a_group_starts_from_its_services_size_and_leaves_it_when_deleted() {
    let (app, provider) = start().await;
    provider.with("web", |site| site.count = 7);
    provider.inject("web", "get", Fault::Fail);
    assert_eq!(app.group("web", service()).await["state"], "adopting");
    let hook = app.policy("web", "up", add_one(0)).await;
    driver_error(&app, "web").await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "adopting");

    provider.mend("web");
    let group = reaches(&app, "web", 7).await;
    assert_eq!((&group["state"], &group["desired_capacity"]), (&json!("active"), &json!(7)));
    assert!(provider.site("web").calls_of("set").is_empty());
    app.alarm(&hook, json!({})).await;
    reaches(&app, "web", 8).await;

    provider.with("web", |site| site.count = 2);
    eventually_eq(8, async || provider.site("web").count).await;
    assert_eq!(app.delete("/v1/groups/web").await.status, 204);
    assert_eq!(provider.site("web").count, 8);
}

#[tokio::test]
async fn a_given_size_wins_over_the_services() {
    let (app, provider) = start().await;
    provider.with("web", |site| site.count = 70);
    let mut group = service();
    group["desired_capacity"] = json!(3);
    assert_eq!(app.group("web", group).await["state"], "adopting");
    assert_eq!(reaches(&app, "web", 3).await["state"], "active");
}

#[tokio::test]
async fn a_size_outside_the_limits_waits_for_the_operator() {
    let (app, provider) = start().await;
    for (name, count) in [("widened", 30), ("cut", 30), ("empty", 0)] {
        provider.with(name, |site| site.count = count);
        app.group(name, service()).await;
        let error = driver_error(&app, name).await;
        assert!(error.contains(&format!("runs {count} members, outside")), "{error}");
        provider.gets(name, 2, "get").await;
        assert!(provider.site(name).calls_of("set").is_empty());
    }
    app.patch("/v1/groups/widened", json!({"max_size": 40})).await.ok();
    assert_eq!(reaches(&app, "widened", 30).await["desired_capacity"], 30);
    for (name, size) in [("cut", 10), ("empty", 1)] {
        resize(&app, name, size).await;
        assert_eq!(reaches(&app, name, size).await["state"], "active");
    }
}

#[tokio::test]
async fn a_group_that_is_given_a_driver_later_adopts_too() {
    let (app, provider) = start().await;
    provider.with("web", |site| site.count = 7);
    app.group("web", json!({"min_size": 1, "max_size": 10, "desired_capacity": 2})).await;
    app.patch("/v1/groups/web", json!({"driver": "service"})).await.ok();
    assert_eq!(reaches(&app, "web", 7).await["desired_capacity"], 7);
    let by_member = json!({"load_balancers": ["edge"], "drain": 5});
    let fields = app.patch("/v1/groups/web", by_member).await.faulty_fields();
    assert_eq!(fields, ["load_balancers", "drain"]);
}

#[tokio::test]
async fn one_service_has_one_group() {
    // No replica has this name, so nothing is ever called.
    let keys = "{ kind = 'swarm', url = 'unix:///unused', replica = 'none' }";
    let config = format!("drivers.a = {keys}\ndrivers.b = {keys}");
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    let group = |driver, service| json!({"min_size": 0, "max_size": 9, "driver": driver, "launch": {"service": service}});
    app.group("web", group("a", "shop")).await;
    let problem = app.put("/v1/groups/twin", group("b", "shop")).await.problem(409);
    assert!(problem.to_string().contains("the group web already scales"), "{problem}");
    app.get("/v1/groups/twin").await.problem(404);

    app.group("twin", group("a", "blog")).await;
    app.put("/v1/groups/twin", group("a", "shop")).await.problem(409);
    app.delete("/v1/groups/web").await.ok();
    app.group("twin", group("a", "shop")).await;
}

#[tokio::test]
async fn a_service_keeps_its_one_group_when_a_drivers_address_changes() {
    let config = |a, b| {
        let keys = |at| format!("{{ kind = 'swarm', url = 'unix:///{at}', replica = 'none' }}");
        format!("drivers.a = {}\ndrivers.b = {}", keys(a), keys(b))
    };
    let group = |driver| json!({"min_size": 0, "max_size": 9, "driver": driver, "launch": {"service": "shop"}});
    let app = TestApp::start_with(|launch| launch.config(&config("east", "west"))).await;
    app.group("one", group("a")).await;
    app.group("two", group("b")).await;

    for (a, b) in [("west", "east"), ("north", "south")] {
        let moved = Launch::on(&app.db.url).config(&config(a, b)).start().await;
        let problem = moved.api.put("/v1/groups/twin", group("a")).await.problem(409);
        assert!(problem.to_string().contains("the group one already scales"), "{problem}");
        assert!(!moved.log().contains("two groups"));
    }
    let merged = Launch::on(&app.db.url).config(&config("east", "east")).start().await;
    assert!(merged.log().contains("two groups scale one service; delete the group two"));
}
