//! `ETag` and `If-Match`.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{UP, WEB, add, empty_group, web};
use crate::support::{Api, Reply};

async fn etag(api: &Api, path: &str) -> String {
    api.get(path).await.headers["etag"].to_str().unwrap().to_owned()
}

async fn if_match(api: &Api, tag: &str, method: Method, path: &str, body: Value) -> Reply {
    Reply::to(api.request(method, path).header("if-match", tag).json(&body)).await
}

#[tokio::test]
async fn neither_scaling_nor_putting_back_what_was_read_changes_the_tag() {
    let (app, hook) = web(json!({"cooldown": "1h", "labels": {"team": "a"}})).await;
    let tags = [etag(&app, WEB).await, etag(&app, UP).await];
    app.alarm(&hook, json!({})).await;
    for (path, tag) in [WEB, UP].into_iter().zip(tags) {
        let read = app.get(path).await.ok();
        let put = if_match(&app, &tag, Method::PUT, path, read.clone()).await;
        assert_eq!(put.headers["etag"], tag);
        assert_eq!(put.ok(), read);
    }
}

#[tokio::test]
async fn a_stale_tag_stops_every_write() {
    let (app, _) = web(json!({})).await;
    for (path, definition) in [(UP, add(2)), (WEB, empty_group())] {
        let old = etag(&app, path).await;
        let edited = if_match(&app, &old, Method::PATCH, path, json!({"cooldown": 5})).await.ok();
        for method in [Method::PUT, Method::PATCH, Method::DELETE] {
            for tag in [&old, "nonsense"] {
                if_match(&app, tag, method.clone(), path, definition.clone()).await.problem(412);
            }
        }
        assert_eq!(app.get(path).await.ok(), edited);

        let either = format!("{old}, W/{}", etag(&app, path).await);
        if_match(&app, &either, Method::DELETE, path, json!({})).await.ok();
        if_match(&app, "*", Method::PUT, path, definition.clone()).await.problem(412);
        app.put(path, definition.clone()).await.ok();
        if_match(&app, &old, Method::PUT, path, definition.clone()).await.problem(412);
        if_match(&app, "*", Method::PUT, path, definition).await.ok();
    }
}

#[tokio::test]
async fn of_racing_edits_with_one_tag_one_wins() {
    let (app, _) = web(json!({})).await;
    for path in [WEB, UP] {
        let tag = etag(&app, path).await;
        let edit = |n| if_match(&app, &tag, Method::PATCH, path, json!({"cooldown": n}));
        let mut statuses: Vec<_> =
            join_all((1..=5).map(edit)).await.iter().map(|it| it.status).collect();
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 412, 412, 412, 412]);
    }
}
