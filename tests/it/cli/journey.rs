//! From a template to a running group that an alarm scales, with nothing left to apply.

use std::fs;

use serde_json::json;

use super::{Ran, offline, run};
use crate::support::{TestApp, eventually};

#[tokio::test]
async fn a_template_is_imported_rehearsed_applied_and_scales() {
    let folder = tempfile::tempdir().unwrap();
    let [manifest, trace] =
        ["web.yaml", "cpu.csv"].map(|name| folder.path().join(name).display().to_string());

    let import = offline("import tests/templates/web.cfn.yaml --parameter Period=1");
    fs::write(&manifest, Ran::from(import).ok().out).unwrap();
    Ran::from(offline(&format!("validate --strict -f {manifest}"))).ends(0, &["85 <= value"]);

    let samples = (0..5).map(|second| format!("2027-01-04 08:00:0{second},90\n"));
    fs::write(&trace, samples.fold("time,cpu\n".to_owned(), |text, line| text + &line)).unwrap();
    let simulate = offline(&format!("simulate -f {manifest} --trace {trace} --json"));
    let rehearsed = Ran::from(simulate).ok().json();
    let mut decisions = rehearsed["decisions"].as_array().unwrap().iter();
    let change = decisions.rfind(|decision| decision["outcome"] == "applied").unwrap();
    assert_eq!((&change["from"], &change["to"]), (&json!(2), &json!(5)));

    let app = TestApp::start().await;
    run(&app, &format!("plan -f {manifest}")).ends(2, &["web"]);
    run(&app, &format!("apply -f {manifest}")).ok();
    let metric = app.all("/v1/alarms").await.remove(0)["metric"].take();
    let breach = json!({"metric": metric["name"], "labels": metric["labels"], "value": 90});
    eventually(async || {
        app.post("/v1/datapoints", json!({"items": [breach]})).await.ok();
        let size = app.size("web").await;
        if size == 5 { Ok(()) } else { Err(size) }
    })
    .await;

    run(&app, &format!("plan -f {manifest}")).ok();
}
