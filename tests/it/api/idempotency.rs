//! `Idempotency-Key`.

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{ADJUST, EXECUTE, add, empty_group, web, with};
use crate::support::{Reply, assert_has};

async fn keyed(request: RequestBuilder, key: &str) -> Value {
    Reply::to(request.header("idempotency-key", key)).await.ok()
}

#[tokio::test]
async fn a_repeat_does_nothing_even_after_a_crash() {
    let (mut app, hook) = web(json!({})).await;
    for outcome in ["applied", "ignored"] {
        for (key, request) in [
            ("a", app.to_hook(&hook)),
            ("b", app.request(Method::POST, EXECUTE)),
            ("c", app.request(Method::POST, ADJUST).json(&add(1))),
        ] {
            assert_eq!(keyed(request, key).await["outcome"], outcome);
        }
        app.server.crash_and_restart().await;
    }
    let repeat = keyed(app.to_hook(&hook), "a").await;
    assert_has(&repeat, json!({"reason": "duplicate", "from": 3, "to": 3}));
    assert!(repeat["message"].as_str().unwrap().contains("from 0 to 1"), "{repeat}");
}

#[tokio::test]
async fn a_key_holds_for_one_policy_of_one_group() {
    let (app, hook) = web(json!({})).await;
    app.group("db", empty_group()).await;
    for hook in
        [hook, app.policy("web", "more", add(1)).await, app.policy("db", "up", add(1)).await]
    {
        assert_eq!(keyed(app.to_hook(&hook), "same").await["outcome"], "applied");
    }
}

#[tokio::test]
async fn neither_a_dry_run_nor_a_rejected_request_uses_a_key_up() {
    let (app, _) = web(json!({})).await;
    let adjust = |body: Value| app.request(Method::POST, ADJUST).json(&body);
    keyed(adjust(with(add(1), json!({"dry_run": true}))), "k").await;
    Reply::to(adjust(json!({})).header("idempotency-key", "k")).await.problem(422);
    assert_eq!(keyed(adjust(add(1)), "k").await["to"], 1);

    for key in [String::new(), "k".repeat(256)] {
        let reply = Reply::to(adjust(add(1)).header("idempotency-key", key)).await;
        assert_eq!(reply.faulty_fields(), ["Idempotency-Key"]);
    }
}

#[tokio::test]
async fn repeats_that_race_across_replicas_count_once() {
    let (app, hook) = web(json!({})).await;
    let replica = app.replica().await;
    for (key, size) in ["a", "b", "c"].into_iter().zip(1..) {
        let servers = [&app.api, &replica].repeat(15);
        let decisions = join_all(servers.iter().map(|it| keyed(it.to_hook(&hook), key))).await;
        assert_eq!(decisions.iter().filter(|it| it["reason"] == "duplicate").count(), 29);
        assert_eq!(app.size("web").await, size);
    }
}
