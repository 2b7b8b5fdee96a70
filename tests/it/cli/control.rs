//! Scaling, firing, pausing and protecting.

use serde_json::json;

use super::run;
use crate::support::{TestApp, assert_has};

#[tokio::test]
async fn a_refusal_exits_3_and_a_failure_1() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 0, "max_size": 20, "cooldown": "1h"})).await;
    run(&app, "scale web 8 --dry-run").ends(0, &["dry run", "from 0 to 8"]);
    assert_eq!(app.size("web").await, 0);
    run(&app, "scale web 8").ok();
    run(&app, "scale web +1").ends(3, &["group_cooldown", "Try again after"]);
    assert_has(
        &run(&app, "scale web +1 --json").ends(3, &[]).json(),
        json!({"outcome": "refused"}),
    );
    for (amount, size) in [("+2", 10), ("-50%", 5), ("-1", 4), ("+25%", 5)] {
        run(&app, &format!("scale web {amount} --ignore-cooldown")).ok();
        assert_eq!(app.size("web").await, size);
    }
    for (code, outcome) in [(0, "applied"), (3, "duplicate")] {
        run(&app, "scale web +1 --ignore-cooldown --idempotency-key deploy-7")
            .ends(code, &[outcome]);
    }
    assert_eq!(app.size("web").await, 6);
    run(&app, "scale nobody 1").ends(1, &["nobody"]);
}

#[tokio::test]
async fn a_pause_of_one_direction_keeps_the_other() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9})).await;
    app.policy(
        "web",
        "up",
        json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1}),
    )
    .await;
    for (line, paused, code) in [
        ("pause web --only in", json!(["scale_in"]), 0),
        ("pause web --only out", json!(["scale_out", "scale_in"]), 3),
        ("resume web --only in", json!(["scale_out"]), 3),
        ("pause web", json!(["scale_out", "scale_in"]), 3),
        ("resume web", json!([]), 0),
    ] {
        assert_eq!(run(&app, &format!("{line} --json")).json()["paused"], paused, "{line}");
        run(&app, "fire web up --dry-run").ends(code, &[]);
    }
    assert_eq!(app.size("web").await, 1);
}

#[tokio::test]
async fn real_members_are_protected_and_never_deleted_by_accident() {
    let fleet = r#"
        [drivers.fleet]
        kind = "command"
        mode = "members"
        command = ["sh", "-c", """cat >/dev/null; echo '{"members": [{"name": "web-0", "state": "ready"}]}'"""]
    "#;
    let app = TestApp::start_with(|launch| launch.config(fleet)).await;
    run(&app, "group create web min_size=1 max_size=3 driver=fleet").ok();
    app.wait_for("/v1/groups/web", |group| group["ready_capacity"] == 1).await;
    for (verb, protected) in [("protect", true), ("unprotect", false)] {
        run(&app, &format!("member {verb} web web-0")).ok();
        assert_eq!(run(&app, "member list web --json").json()["items"][0]["protected"], protected);
    }
    run(&app, "group delete web").ends(1, &["--members keep"]);
    run(&app, "group delete web --members delete").ends(0, &["is being deleted"]);
}
