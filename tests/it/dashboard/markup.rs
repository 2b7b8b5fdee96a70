use serde_json::json;

use super::{misread_steps, tab::Tab, with_driver};

const MARKUP: &str = r#""><img src=x>"#;

#[tokio::test]
async fn what_others_wrote_stays_text() {
    let app = with_driver(&format!("echo 'error{MARKUP}' >&2; exit 1")).await;
    let labels = json!({format!("key{MARKUP}"): format!("value{MARKUP}")});
    let group = json!({"min_size": 1, "max_size": 5, "driver": "fleet", "labels": labels});
    app.group("web", group).await;
    app.policy("web", "cpu", misread_steps()).await;
    let metric = json!({"name": format!("metric{MARKUP}")});
    app.policy("web", "track", json!({"target_value": 60, "metric": metric})).await;
    app.wait_for("/v1/groups/web", |group| group["driver_error"].is_string()).await;
    // Drivers may not report such an address, but the page must not depend on that.
    let member = format!(
        "INSERT INTO members (group_id, number, created_at, address, protected, published, failures)
         SELECT id, 0, now(), 'at{MARKUP}', false, false, 0 FROM groups"
    );
    app.db.execute(member).await;

    let mut tab = Tab::signed_in(&app).await;
    let typed: String = url::form_urlencoded::byte_serialize(MARKUP.as_bytes()).collect();
    for (path, places) in [
        ("/".to_owned(), &["key", "value", "error"][..]),
        ("/groups/web".to_owned(), &["key", "value", "at", "metric", "error"]),
        (format!("/?q={typed}"), &[]),
        (format!("/groups/web?try=cpu&value={typed}&{typed}={typed}"), &[]),
        (format!("/groups/{typed}"), &[]),
        (format!("/sign-in?group={typed}"), &[]),
    ] {
        let page = tab.get(&path).await;
        page.lacks("<img src=x").lacks(" style=");
        for place in places {
            page.shows(&format!("{place}{MARKUP}"));
        }
        assert!(
            page.header("content-security-policy")
                .starts_with("default-src 'none'; script-src 'self';")
        );
        assert_eq!(page.header("cache-control"), "no-store");
    }
    let message = app.history("web").await.pop().unwrap()["message"].as_str().unwrap().to_owned();
    assert!(message.contains(MARKUP));
    tab.get("/groups/web").await.shows(&message);
    tab.post("/groups/web/scale", &[("size", MARKUP)]).await.lacks("<img src=x");
}
