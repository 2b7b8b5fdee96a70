//! The verbs that resources share, and what every command owes a terminal and a script.

use serde_json::json;

use super::{Ran, client, offline, run};
use crate::support::{Api, TestApp, assert_has};

#[tokio::test]
async fn each_kind_is_created_listed_edited_shown_and_deleted() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9})).await;
    let alarm = "'metric={name: cpu}' 'comparison=>=' threshold=70";
    for (noun, under, fields, (field, value)) in [
        ("group", "", "min_size=1 max_size=3", ("max_size", 7)),
        ("policy", "web", "adjustment_type=ChangeInCapacity scaling_adjustment=1", ("cooldown", 7)),
        ("schedule", "web", "'cron=0 8 * * *' max_size=5", ("max_size", 7)),
        ("alarm", "", alarm, ("threshold", 7)),
    ] {
        let verb = |verb: &str, rest: &str| run(&app, &format!("{noun} {verb} {under} {rest}"));
        verb("create", &format!("007 {fields}")).ends(0, &["007 created"]);
        verb("create", &format!("007 {fields}")).ends(1, &["007"]);
        verb("list", "").ends(0, &["NAME  ", "\n007  "]);
        verb("edit", &format!("007 {field}={value}")).ends(0, &["007 edited"]);
        assert_has(&verb("show", "007 --json").json(), json!({"name": "007", field: value}));
        assert_eq!(verb("list", "--json").json()["items"][0][field], value);
        verb("show", "007").ends(0, &[field]);
        verb("delete", "007").ends(0, &["007 deleted"]);
        verb("show", "007").ends(1, &["hint:"]);
    }
}

#[tokio::test]
async fn a_slip_is_named_with_its_mend_and_changes_nothing() {
    let app = TestApp::start().await;
    let before =
        app.group("web", json!({"min_size": 1, "max_size": 9, "desired_capacity": 4})).await;
    for (line, mend) in [
        ("group edit web max_sise=3", "did you mean \"max_size\""),
        ("group edit web desired_capacity=", "desired_capacity=null"),
        ("group edit web max_size 3", "FIELD=VALUE"),
        ("group edit web", "FIELD=VALUE"),
        ("group edit web max_size=3 max_size=4", "twice"),
        ("group edit web 'labels={a'", "JSON or YAML"),
        ("policy delete web ..", "letter or digit"),
        ("scale web 50%", "with its sign"),
        ("history --since 1h --until 2h", "not before"),
        ("group list --url localhost:1", "http://"),
    ] {
        run(&app, line).ends(1, &[mend]);
    }
    assert_eq!(app.get("/v1/groups/web").await.ok(), before);
}

#[tokio::test]
async fn a_secret_stands_alone_on_stdout_and_works_until_revoked() {
    let mut app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9})).await;
    run(&app, "policy create web up adjustment_type=ChangeInCapacity scaling_adjustment=1").ok();
    let url = run(&app, "webhook create web up").ok().out;
    let path = url.trim().strip_prefix(&app.url).unwrap();
    assert_eq!(app.post(path, json!({})).await.ok()["to"], 2);
    let id = &run(&app, "webhook list web up --json").json()["items"][0]["id"];
    run(&app, &format!("webhook delete web up {id}")).ok();
    assert!(app.post(path, json!({})).await.status >= 400);

    let secret = run(&app, "token create name=ci role=viewer groups=[web]").ok().out;
    let viewer = Api::new(&app.url, secret.trim());
    run(&viewer, "why web").ends(0, &["web is set to 2"]);
    run(&viewer, "scale web 3").ends(1, &["hint: set TIDEGATE_TOKEN"]);
    let tokens = run(&app, "token list --json").json();
    let token = tokens["items"].as_array().unwrap().iter().find(|it| it["name"] == "ci").unwrap();
    run(&app, &format!("token delete {}", token["id"])).ok();
    run(&viewer, "group list").ends(1, &["check TIDEGATE_TOKEN"]);

    app.server.signal(rustix::process::Signal::KILL);
    app.server.exited().await;
    run(&app, "group list").ends(1, &["cannot reach", "tidegate serve"]);
}

#[tokio::test]
async fn control_characters_never_reach_the_terminal() {
    let app = TestApp::start().await;
    let note = "a\u{1b}[2J\u{9b}0m\u{7f}\r\nb\u{202e}";
    app.group("web", json!({"min_size": 1, "max_size": 9, "labels": {"note": note}})).await;
    for line in ["group show web", "group show web --json", "why web --json"] {
        let out = run(&app, line).ends(0, &["\\u001b[2J\\u009b0m\\u007f", "\\u202e"]).out;
        assert!(out.replace('\n', "").chars().all(|c| c.is_ascii() && !c.is_control()), "{out:?}");
    }
    assert_eq!(run(&app, "group show web --json").json()["labels"]["note"], note);
}

#[tokio::test]
async fn a_closed_pipe_changes_no_exit_code() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 1})).await;
    // An export of `web` alone leaves this alarm out, and says so on stderr.
    let up = json!({"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1});
    app.group("api", json!({"min_size": 1, "max_size": 1})).await;
    for group in ["web", "api"] {
        app.policy(group, "up", up.clone()).await;
    }
    let actions = ["web", "api"].map(|group| json!({"group": group, "policy": "up"}));
    let alarm =
        json!({"metric": {"name": "cpu"}, "comparison": ">", "threshold": 1, "actions": actions});
    app.put("/v1/alarms/both", alarm).await.ok();
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("chart.svg");
    // Without a load model the target draws a warning.
    let simulate = "simulate -f examples/simulate/target.yaml --trace examples/simulate/cpu.csv";
    for (line, code) in [
        ("group list", 0),
        ("scale web +1", 3),
        ("history --follow", 0),
        ("completions zsh", 0),
        ("import tests/templates/web.cfn.yaml", 0),
        ("group show nobody", 1),
        (simulate, 0),
        (&format!("{simulate} --json --svg '{}'", chart.display()), 0),
        ("export web", 0),
        ("validate -f examples/manifests/web.yaml", 0),
        ("plan -f examples/manifests/web.yaml", 2),
        ("apply -f examples/manifests/web.yaml", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = client(&app, line).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
    assert!(std::fs::read_to_string(chart).unwrap().contains("</svg>"));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Ran::from(offline(&format!("completions {shell}"))).ends(0, &["unprotect", "dry-run"]);
    }
}
