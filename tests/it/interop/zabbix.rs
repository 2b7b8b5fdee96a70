//! The media type on Zabbix's page, run under Node.js with a mock of Zabbix's `HttpRequest`.

use std::process::Command;

use serde_json::{Map, Value, json};
use tidegate::domain::alerting::notification::{Notification, Timing};

use crate::senders::{alarm, at, fenced, ignored, only, read, rows, summary};

const PAGE: &str = "docs/senders/zabbix.md";
const URL: &str = "http://tidegate.example:8080/v1/hooks/secret";

/// Zabbix runs a script as the body of a function of `value`.
const HARNESS: &str = "
    const [script, value, status] = process.argv.slice(1);
    const run = { posts: [], thrown: null };
    class HttpRequest {
        addHeader() {}
        post(url, body) { run.posts.push({ url, body }); return '{}'; }
        getStatus() { return Number(status); }
    }
    try { new Function('value', 'HttpRequest', script)(value, HttpRequest); }
    catch (thrown) { run.thrown = String(thrown); }
    console.log(JSON.stringify(run));
";

/// Runs the script for a problem, but for `changes`. Macros with no value stay as typed.
fn run(changes: &[(&str, &str)], status: u16) -> Value {
    let problem = [
        ("{ALERT.SENDTO}", URL),
        ("{EVENT.SOURCE}", "0"),
        ("{EVENT.VALUE}", "1"),
        ("{EVENT.UPDATE.STATUS}", "0"),
        ("{EVENT.ID}", "4711"),
        ("{TRIGGER.ID}", "23"),
        ("{EVENT.TIMESTAMP}", "1772618531"),
        ("{{ITEM.VALUE}.fmtnum(4)}", "91.5000"),
        ("{EVENT.TAGS.threshold}", "70"),
    ];
    let expand = |(name, typed): (String, String)| {
        let known = changes.iter().chain(&problem).find(|(it, _)| *it == typed);
        (name, known.map_or(typed.as_str(), |(_, value)| value).into())
    };
    let parameters: Map<_, _> = rows(PAGE).into_iter().map(expand).collect();
    let output = Command::new("node")
        .args(["-e", HARNESS, &fenced(PAGE, "js")])
        .args([Value::from(parameters).to_string(), status.to_string()])
        .output()
        .expect("node must be installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn send(changes: &[(&str, &str)]) -> Notification {
    let run = run(changes, 200);
    assert_eq!((&run["thrown"], &run["posts"][0]["url"]), (&Value::Null, &json!(URL)));
    read(run["posts"][0]["body"].as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs real peers: scripts/test --interop"]
fn a_problem_fires_and_its_recovery_resolves() {
    let problem = send(&[]);
    let recovery = send(&[("{EVENT.VALUE}", "0"), ("{EVENT.RECOVERY.TIMESTAMP}", "1772619131")]);
    assert_ne!(problem.key.unwrap(), recovery.key.unwrap());
    let (problem, recovery) = (only(problem), only(recovery));
    assert_eq!(
        (summary(&problem), problem.timing),
        (alarm(91.5, 70.0), at("2026-03-04T10:02:11Z"))
    );
    assert_eq!(summary(&recovery), ignored("resolved"));
    assert_eq!(recovery.timing, at("2026-03-04T10:12:11Z"));
    assert_eq!(problem.fingerprint, recovery.fingerprint);
}

#[test]
#[ignore = "needs real peers: scripts/test --interop"]
fn macros_without_a_value_are_not_zero() {
    let alert = only(send(&[
        ("{{ITEM.VALUE}.fmtnum(4)}", "*UNKNOWN*"),
        ("{EVENT.TAGS.threshold}", ""),
        ("{EVENT.TIMESTAMP}", "{EVENT.TIMESTAMP}"),
    ]));
    assert_eq!((summary(&alert), alert.timing), (alarm(None, None), Timing::Unknown));
}

#[test]
#[ignore = "needs real peers: scripts/test --interop"]
fn updates_and_tests_send_nothing_and_failures_throw() {
    assert_eq!(run(&[("{EVENT.UPDATE.STATUS}", "1")], 200), json!({"posts": [], "thrown": null}));
    assert_eq!(run(&[("{EVENT.SOURCE}", "{EVENT.SOURCE}")], 200)["posts"], json!([]));
    assert_eq!(run(&[], 503)["thrown"], "tidegate answered 503: {}");
}
