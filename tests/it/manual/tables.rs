//! The reference tables leave nothing out.

use std::collections::BTreeSet;

use tidegate::domain::{
    input::warning::WarningCode, scaling::decision::Reason, value::keyword::Keyword,
};

use crate::{
    senders::{file, rows},
    support::TestApp,
};

#[test]
fn the_rules_name_every_reason_and_warning() {
    let page = file("docs/rules.md");
    let reasons = Reason::ALL.iter().map(|it| it.as_str());
    for word in reasons.chain(WarningCode::ALL.iter().map(|it| it.as_str())) {
        assert!(page.contains(&format!("`{word}`")), "docs/rules.md lacks {word}");
    }
}

#[tokio::test]
async fn the_api_page_has_every_route_and_no_other() {
    let app = TestApp::start().await;
    let document = app.get("/openapi.json").await.ok();
    let mut served = BTreeSet::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let methods = methods.as_object().unwrap().keys();
        served.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }
    let mut listed = BTreeSet::new();
    for (path, methods) in rows("docs/api.md").iter().filter(|(path, _)| path.starts_with('/')) {
        listed.extend(methods.split(", ").map(|method| format!("{method} {path}")));
    }
    assert_eq!(listed, served);
}
