//! Every error is a problem document that says what to mend.

use reqwest::Method;
use serde_json::json;

use super::{UP, WEB, add, empty_group, web, with};
use crate::support::{Reply, TestApp, assert_has};

#[tokio::test]
async fn every_kind_of_error_is_a_problem_document() {
    let (app, _) = web(json!({})).await;
    let viewer = app.as_token(json!({"name": "v", "role": "viewer"})).await;
    let patch = || app.request(Method::PATCH, WEB);
    let taken = with(empty_group(), json!({"name": "web"}));
    for (status, request) in [
        (400, patch().body("cooldown=5")),
        (400, patch().body("{} {}")),
        (400, patch().body(vec![0xff, 0xfe, b'{', 0, b'}', 0])),
        (401, app.anonymous(Method::GET, WEB)),
        (401, app.anonymous(Method::GET, WEB).bearer_auth("wrong")),
        (401, app.anonymous(Method::GET, WEB).basic_auth("admin", Some(app.token()))),
        (403, viewer.request(Method::DELETE, WEB)),
        (404, app.request(Method::GET, "/v1/groups/other")),
        (404, app.request(Method::GET, "/v1/groups/%ff")),
        (404, app.request(Method::GET, "/v1/tokens/99999999999999999999")),
        (404, app.request(Method::GET, "/v2")),
        (404, app.request(Method::GET, "/docs/missing.js")),
        (405, app.request(Method::POST, WEB)),
        (405, app.request(Method::POST, "/openapi.json")),
        (409, app.request(Method::POST, "/v1/groups").json(&taken)),
        (412, patch().header("if-match", "\"0-0\"")),
        (413, patch().body(" ".repeat(300_000))),
        (422, patch().body("[]")),
        (422, app.request(Method::GET, "/v1/groups?limit=1&limit=2")),
    ] {
        println!("{request:?}");
        let reply = Reply::to(request).await;
        assert!(reply.headers.contains_key("x-request-id"));
        assert_eq!(reply.headers.contains_key("www-authenticate"), status == 401);
        assert_eq!(reply.headers.contains_key("allow"), status == 405);
        let problem = reply.problem(status);
        assert_has(&problem, json!({"status": status}));
        assert!(problem["title"].is_string() && problem["detail"].is_string(), "{problem}");
    }
}

#[tokio::test]
async fn every_fault_is_listed_at_once() {
    let (app, _) = web(json!({})).await;
    let group = json!({"min_size": 5, "max_size": 2, "cooldown": "soon", "colour": "red"});
    let mut fields = app.post("/v1/groups", group).await.faulty_fields();
    fields.sort();
    assert_eq!(fields, ["colour", "cooldown", "min_size", "name"]);

    let policy = json!({"adjustment_type": "ChangeInCapacity", "steps": [
        {"lower_bound": "low", "scaling_adjustment": 1}, {"lower_bound": 1, "uper_bound": 2}]});
    assert_eq!(
        app.put(UP, policy).await.faulty_fields(),
        ["bounds", "steps[0].lower_bound", "steps[1].uper_bound", "steps[1].scaling_adjustment"]
    );
}

#[tokio::test]
async fn an_unknown_field_suggests_the_nearest() {
    let (app, _) = web(json!({})).await;
    for (typed, meant) in [("MaxSize", "max_size"), ("desired", "desired_capacity")] {
        let problem = app.patch(WEB, json!({typed: 1})).await.problem(422);
        let message = problem["errors"][0]["message"].as_str().unwrap();
        assert!(message.ends_with(&format!("did you mean \"{meant}\"?")), "{message}");
    }
}

#[tokio::test]
async fn creating_something_at_an_address_with_a_bad_name_says_what_names_are() {
    let app = TestApp::start().await;
    app.group("web", empty_group()).await;
    for (path, body) in [("my%20web", empty_group()), ("web/policies/_up", add(1))] {
        let problem = app.put(&format!("/v1/groups/{path}"), body).await.problem(422);
        assert_has(&problem, json!({"errors": [{"field": "name"}]}));
        assert!(problem["detail"].as_str().unwrap().contains("letters, digits"), "{problem}");
    }
}

#[tokio::test]
async fn an_answer_that_leaves_the_body_unread_says_that_the_connection_will_close() {
    let (app, _) = web(json!({})).await;
    for (request, status, closes) in [
        (app.anonymous(Method::PATCH, WEB).body("{}"), 401, true),
        (app.request(Method::PATCH, WEB).body(" ".repeat(300_000)), 413, true),
        (app.request(Method::PATCH, WEB).body("[]"), 422, false),
        (app.request(Method::PATCH, WEB).body("{}"), 200, false),
        (app.anonymous(Method::GET, WEB), 401, false),
    ] {
        let reply = Reply::to(request).await;
        assert_eq!((reply.status, reply.headers.contains_key("connection")), (status, closes));
    }
}
