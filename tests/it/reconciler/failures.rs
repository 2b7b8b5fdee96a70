//! Backends that fail, lie and hang.

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    add_one, definition, driver_error, failures_in_history, provider::Fault, reaches, resize,
    settled_group, start,
};
use crate::support::eventually_eq;

#[tokio::test]
async fn a_provider_that_says_500_but_does_it_anyway_ends_with_the_exact_count() {
    let (app, provider) = start().await;
    provider.inject("web", "create", Fault::WorkButFail);
    provider.inject("web", "delete", Fault::WorkButFail);
    settled_group(&app, "web", 40, json!({})).await;
    provider.serves("web", 0..40).await;
    resize(&app, "web", 2).await;
    provider.serves("web", 0..2).await;
    let site = provider.site("web");
    assert_eq!((site.calls_of("create").len(), site.calls_of("delete").len()), (40, 38));
}

#[tokio::test]
async fn a_failed_observation_touches_nothing_and_shows_everywhere() {
    let (app, provider) = start().await;
    settled_group(&app, "web", 2, json!({})).await;
    provider.serves("web", 0..2).await;
    provider.inject("web", "list", Fault::Fail);
    let error = driver_error(&app, "web").await;
    assert!(error.contains("driver fleet") && error.contains("out of luck"), "{error}");

    resize(&app, "web", 1).await;
    provider.gets("web", 2, "list").await;
    let site = provider.site("web");
    assert_eq!((site.calls_of("create").len(), site.calls_of("delete").len()), (2, 0));
    assert_eq!(app.get("/v1/groups/web").await.ok()["observed_capacity"], 2);
    let noted = &failures_in_history(&app, "web").await[0];
    assert_eq!(noted["reason"], "driver_error");
    assert_eq!(noted["message"], format!("web: {error}"));
    let metrics = app.get("/metrics").await.ok();
    let series = r#"tidegate_driver_calls_total{name="fleet",action="list",result="error"}"#;
    assert!(metrics.as_str().unwrap().contains(series), "{metrics}");

    provider.mend("web");
    reaches(&app, "web", 1).await;
}

#[tokio::test]
async fn members_that_never_start_are_replaced_and_do_not_compound() {
    let (app, provider) = start().await;
    provider.with("web", |site| site.never_ready = true);
    app.group("web", definition(0, json!({"settle_timeout": 1, "cooldown": 1}))).await;
    let hook = app.policy("web", "up", add_one(0)).await;
    eventually_eq(json!("not_converged"), async || {
        app.alarm(&hook, json!({})).await["reason"].take()
    })
    .await;
    provider.gets("web", 2, "create web-0").await;
    assert_eq!(app.alarm(&hook, json!({})).await["reason"], "not_converged");
    assert_eq!(app.size("web").await, 1);
    assert_eq!(failures_in_history(&app, "web").await[0]["reason"], "member_failed");

    provider.with("web", |site| site.never_ready = false);
    app.patch("/v1/groups/web", json!({"launch": {"mended": true}})).await.ok();
    eventually_eq(json!("adjusted"), async || app.alarm(&hook, json!({})).await["reason"].take())
        .await;
}

#[tokio::test]
async fn groups_that_hang_or_fail_do_not_delay_another() {
    let (app, provider) = start().await;
    let release = CancellationToken::new();
    for name in (0..20).map(|number| format!("slow{number}")) {
        provider.inject(&name, "create", Fault::HoldBefore(release.clone()));
        app.group(&name, definition(1, json!({}))).await;
        provider.held(&name).await;
    }
    provider.inject("broken", "create", Fault::Fail);
    app.group("broken", definition(100, json!({}))).await;

    settled_group(&app, "web", 5, json!({})).await;
    assert!(provider.site("slow0").members.is_empty(), "it still hangs");
    release.cancel();
    provider.serves("slow19", [0]).await;
}
