//! Each limit, at its edge and one past it.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{UP, WEB, add, empty_group, web, with};
use crate::support::{Reply, TestApp};

#[tokio::test]
async fn names() {
    let app = TestApp::start().await;
    let create = |name: &str| app.post("/v1/groups", with(empty_group(), json!({"name": name})));
    for name in ["9", "A.b_c-d", &"n".repeat(128)] {
        create(name).await.ok();
        app.get(&format!("/v1/groups/{name}")).await.ok();
    }
    for name in ["", "-a", "..", "a b", "a/b", "é", "a\n", &"n".repeat(129)] {
        assert_eq!(create(name).await.faulty_fields(), ["name"]);
    }
}

#[tokio::test]
async fn sizes_and_durations() {
    let (app, _) = web(json!({})).await;
    for (path, field, most) in [
        (WEB, "max_size", 1_000_000),
        (WEB, "desired_capacity", 1_000_000),
        (WEB, "min_size", 1_000_000),
        (WEB, "cooldown", 2_592_000),
        (WEB, "scale_out_cooldown", 2_592_000),
        (WEB, "scale_in_cooldown", 2_592_000),
        (UP, "cooldown", 2_592_000),
        (UP, "scaling_adjustment", 1_000_000),
    ] {
        assert_eq!(app.patch(path, json!({field: most})).await.ok()[field], most);
        for past in [json!(most + 1), json!(u64::MAX), json!("1e300")] {
            assert_eq!(app.patch(path, json!({field: past})).await.faulty_fields(), [field]);
        }
    }
    assert_eq!(app.patch(WEB, json!({"min_size": -1})).await.faulty_fields(), ["min_size"]);
    assert_eq!(app.patch(WEB, json!({"cooldown": "30d1s"})).await.faulty_fields(), ["cooldown"]);
}

#[tokio::test]
async fn steps_of_a_policy() {
    let (app, _) = web(json!({})).await;
    let policy = |count: i32| {
        let step = |n| json!({"lower_bound": n, "upper_bound": n + 1, "scaling_adjustment": 1});
        let steps: Value = (0..count).map(step).collect();
        json!({"adjustment_type": "ChangeInCapacity", "bounds": "absolute", "steps": steps})
    };
    app.put(UP, policy(100)).await.ok();
    assert_eq!(app.put(UP, policy(101)).await.faulty_fields(), ["steps"]);
}

#[tokio::test]
async fn policies_of_a_group() {
    let (app, _) = web(json!({})).await;
    for number in 2..=100 {
        app.put(&format!("{WEB}/policies/p{number}"), add(1)).await.ok();
    }
    app.put(&format!("{WEB}/policies/p101"), add(1)).await.problem(422);
    app.put(UP, add(2)).await.ok();
    assert_eq!(app.all(&format!("{WEB}/policies")).await.len(), 100);
}

#[tokio::test]
async fn pages() {
    let (app, _) = web(json!({"max_size": 2000, "desired_capacity": 2000})).await;
    for (query, length) in [("", 100), ("?limit=1", 1), ("?limit=1000", 1000)] {
        let page = app.get(&format!("{WEB}/members{query}")).await.ok();
        assert_eq!(page["items"].as_array().unwrap().len(), length);
    }
    for limit in ["0", "-1", "1001", "all"] {
        assert_eq!(app.get(&format!("/v1/groups?limit={limit}")).await.faulty_fields(), ["limit"]);
    }
}

#[tokio::test]
async fn bodies() {
    let (app, hook) = web(json!({})).await;
    let padded = |length: usize| format!("{{}}{}", " ".repeat(length - 2));
    for (request, most) in
        [(app.request(Method::PATCH, WEB), 256 << 10), (app.to_hook(&hook), 4 << 20)]
    {
        Reply::to(request.try_clone().unwrap().body(padded(most))).await.ok();
        Reply::to(request.body(padded(most + 1))).await.problem(413);
    }
    assert_eq!(app.size("web").await, 1);
}

#[tokio::test]
async fn a_body_that_does_not_state_its_length() {
    let (app, _) = web(json!({})).await;
    let (token, chunk) = (app.token(), " ".repeat((256 << 10) + 1));
    let request = format!(
        "PATCH {WEB} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n\
         Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{chunk}\r\n0\r\n\r\n",
        chunk.len()
    );
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn nesting() {
    let (app, hook) = web(json!({})).await;
    // `warnings` is passed over, so nothing but its depth can be wrong with it.
    let nested = |depth: usize| {
        format!("{{\"warnings\": {}\"[\\\"[\"{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    Reply::to(app.request(Method::PATCH, WEB).body(nested(64))).await.ok();
    for depth in [65, 100_000] {
        for request in [app.request(Method::PATCH, WEB), app.to_hook(&hook)] {
            let problem = Reply::to(request.body(nested(depth))).await.problem(422);
            assert!(problem["detail"].as_str().unwrap().contains("64 deep"), "{problem}");
        }
    }
}
