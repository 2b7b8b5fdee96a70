//! An export is a manifest that changes nothing.

use serde_json::{Map, Value, json};

use super::{EXAMPLE, alarm, policy, run};
use crate::support::TestApp;

#[tokio::test]
async fn an_export_gives_an_empty_plan_and_rebuilds_another_server() {
    let (app, other) = tokio::join!(TestApp::start(), TestApp::start());
    run(&app, "apply -f -", EXAMPLE).await.gives(0, &[]);
    let awkward = [
        "",
        "~",
        "null",
        "no",
        "True",
        "007",
        "1e3",
        "0x1f",
        "1_000",
        ".inf",
        " a ",
        "a: b",
        "a #b",
        "*a",
        "<<",
        "a\nb\n",
        "a\r\n\tb",
        "\u{1b}[0m",
        "\u{85}\u{2028}\u{feff}😀",
        "'\"\\",
        "---",
    ];
    let labels: Map<_, _> = (awkward.iter().enumerate())
        .flat_map(|(index, text)| [(index.to_string(), json!(text)), ((*text).into(), json!("x"))])
        .filter(|(key, _)| !key.is_empty())
        .collect();
    let odd = json!({"min_size": 0, "max_size": 9, "scale_in_cooldown": 0, "labels": labels});
    app.group("123", odd).await;
    let track = json!({"target_value": 0.1, "per_member": false, "max_scale_in": "25%",
                       "metric": {"name": "queue"}});
    app.policy("123", "true", track).await;
    let once = json!({"at": "2020-01-01T00:00:00.123456Z", "desired_capacity": 3});
    app.put("/v1/groups/123/schedules/once", once).await.ok();
    app.patch("/v1/groups/web", json!({"paused": ["scale_in"], "desired_capacity": 7})).await.ok();

    for line in ["export", "export --json"] {
        let export = run(&app, line, "").await.gives(0, &[]).out.clone();
        for left_out in ["paused", "settle_timeout", "owner"] {
            assert!(!export.contains(left_out), "{export}");
        }
        run(&app, "plan -f -", &export).await.gives(0, &["No changes"]);
        run(&other, "apply -f -", &export).await.gives(0, &[]);
        assert_eq!(run(&other, line, "").await.out, export);
    }
}

#[tokio::test]
async fn an_export_says_what_it_leaves_out_and_overwrites_nothing() {
    let app = TestApp::start().await;
    for name in ["db", "web"] {
        app.group(name, json!({"min_size": 1, "max_size": 2})).await;
        app.policy(name, "up", policy("up", 1)).await;
        app.post("/v1/alarms", alarm(name, name, "up")).await.ok();
    }
    app.delete("/v1/groups/web/policies/up").await.ok();
    let ran = run(&app, "export web --owner me --json", "").await;
    let web = json!({"name": "web", "min_size": 1, "max_size": 2});
    assert_eq!(ran.json(), json!({"owner": "me", "groups": [web]}));
    assert_eq!(ran.err, "left out the alarm web: it fires web/up, which is not in this export\n");
    run(&app, "export -f web.yaml", Value::Null).await.gives(1, &["web.yaml exists"]);
}
