//! The worked cases that need no clock, over HTTP.

use serde_json::{Value, json};

use super::{list, load};
use crate::support::{TestApp, assert_has};

#[tokio::test]
async fn capacity() {
    let app = TestApp::start().await;
    for (index, case) in load("capacity").iter().enumerate() {
        println!("{case}");
        let name = format!("g{index}");
        app.group(&name, case["group"].clone()).await;
        let hook = app.policy(&name, "p", case["policy"].clone()).await;

        let from = &case["group"]["desired_capacity"];
        let outcome = if *from == case["to"] { "refused" } else { "applied" };
        assert_has(
            &app.alarm(&hook, json!({})).await,
            json!({"outcome": outcome, "reason": case["reason"], "from": from, "to": case["to"]}),
        );
        assert_eq!(app.size(&name).await, case["to"]);
    }
}

#[tokio::test]
async fn steps() {
    let app = TestApp::start().await;
    for (index, case) in load("steps").iter().enumerate() {
        println!("{}", case["name"]);
        let group = json!({"min_size": 0, "max_size": 1000, "desired_capacity": case["size"]});
        app.group(&format!("g{index}"), group).await;
        let path = format!("/v1/groups/g{index}/policies/p");
        let saved = app.put(&path, case["policy"].clone()).await.ok();
        let policy = app.get(&path).await.ok();
        assert_eq!(saved, policy);

        let codes: Vec<_> = list(&policy["warnings"]).iter().map(|it| &it["code"]).collect();
        let expected = list(&case["warnings"]);
        assert_eq!(codes.is_empty(), expected.is_empty(), "{codes:?}");
        assert!(expected.iter().all(|code| codes.contains(&code)), "{codes:?}");

        if let Some(ranges) = case.get("ranges") {
            let found = list(&policy["explanation"]).iter().map(|it| json!([it["from"], it["to"]]));
            assert_eq!(found.collect::<Value>(), *ranges);
        }
        for attempt in list(&case["tries"]) {
            let body = json!({"value": attempt["value"], "dry_run": true});
            let decision = app.post(&format!("{path}/execute"), body).await.ok();
            assert_has(&decision, attempt.clone());
        }
    }
}

#[tokio::test]
async fn invalid_policies() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 9})).await;
    for case in load("invalid-policies") {
        let (field, mend) = fault(case["name"].as_str().unwrap());
        let mut named = case["policy"].clone();
        named["name"] = json!("p");
        let put = app.put("/v1/groups/web/policies/p", case["policy"].clone()).await;
        for reply in [put, app.post("/v1/groups/web/policies", named).await] {
            let problem = reply.problem(422);
            assert_has(&problem, json!({"errors": [{"field": field}]}));
            assert!(problem["errors"][0]["message"].as_str().unwrap().contains(mend), "{problem}");
        }
    }
    assert_eq!(app.db.count("SELECT count(*) FROM policies").await, 0);
}

/// The field that a case's error names, and some words of its mend.
fn fault(case: &str) -> (&'static str, &'static str) {
    match case {
        "bounds not stated" => ("bounds", "\"absolute\""),
        "no steps" => ("steps", "1 to 100"),
        "both bounds missing" => ("steps[0]", "give it a lower_bound"),
        "lower above upper" => ("steps[1]", "leave the bound out"),
        "empty interval" => ("steps[0]", "must be below"),
        "overlap" | "two steps open above" => ("steps[1]", "upper_bound of that step to 10"),
        "gap" => ("steps[1]", "scaling_adjustment is 0"),
        "can never match" => ("steps", "turn the comparison round"),
        "negative exact size" => ("scaling_adjustment", "from 0"),
        "fractional adjustment" => ("scaling_adjustment", "whole number"),
        "magnitude without percent" => ("min_adjustment_magnitude", "remove it"),
        "absurd cooldown" => ("cooldown", "30 days"),
        "misspelt field" => ("cooldwn", "\"cooldown\""),
        _ => panic!("no fault is listed for the case {case}"),
    }
}
