//! Schemathesis writes requests from the OpenAPI document, and holds each answer against it.

use std::{fs, time::Duration};

use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::{api::web, support::TestApp};

const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,\
                      response_headers_conformance,response_schema_conformance";

/// Runs it on the operations that `filter` picks, with these values in their paths.
async fn schemathesis(app: &TestApp, parameters: &str, filter: &[&str]) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("schemathesis.toml"), format!("[parameters]\n{parameters}"))
        .unwrap();
    let run = Command::new("schemathesis")
        .args(["run", &format!("{}/openapi.json", app.url), "--url", &app.url])
        .args(["--header", &format!("Authorization: Bearer {}", app.token())])
        .args(["--checks", CHECKS, "--phases", "examples,coverage,fuzzing", "--seed", "1"])
        .args(["--max-examples", "10", "--no-shrink", "--suppress-health-check", "all"])
        .args(["--generation-database", "none", "--request-timeout", "30", "--max-redirects", "0"])
        .args(filter)
        .env("no_proxy", "*")
        .current_dir(&folder)
        .kill_on_drop(true)
        .output();
    let output = tokio::time::timeout(Duration::from_mins(15), run).await.unwrap().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
    println!("{said}");
}

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn no_request_draws_a_5xx_or_an_answer_that_breaks_the_schema() {
    let (app, hook) = web(json!({"desired_capacity": 2})).await;
    let steps = json!({"adjustment_type": "ChangeInCapacity", "bounds": "relative", "threshold": 70,
        "steps": [{"lower_bound": 70, "scaling_adjustment": 1}]});
    app.policy("web", "cpu", steps).await;
    let parameters =
        format!("'path.group' = 'web'\n'path.policy' = 'up'\n'path.token' = '{}'\n", hook.token);

    // Deleting comes last, or there would be little left to try the rest on.
    schemathesis(&app, &parameters, &["--exclude-method", "DELETE"]).await;
    schemathesis(&app, &parameters, &["--include-method", "DELETE"]).await;

    let metrics = app.get("/metrics").await.ok();
    for (method, route) in [
        ("POST", "/v1/hooks/{token}"),
        ("POST", "/v1/groups/{group}/adjust"),
        ("POST", "/v1/groups/{group}/policies/{policy}/execute"),
        ("GET", "/v1/groups/{group}/policies"),
        ("GET", "/v1/groups/{group}/activities"),
        ("PATCH", "/v1/groups/{group}/policies/{policy}"),
        ("DELETE", "/v1/groups/{group}"),
    ] {
        let success = format!("method=\"{method}\",route=\"{route}\",status=\"2");
        assert!(metrics.as_str().unwrap().contains(&success), "{method} {route} never succeeded");
    }
}
