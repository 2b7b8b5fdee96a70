//! The OpenAPI document, and the page that shows it.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::Value;

use crate::support::{Api, Reply, TestApp};

async fn fetch(api: &Api, path: &str) -> Value {
    Reply::to(api.anonymous(Method::GET, path)).await.ok()
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            fields.values().flat_map(references).chain(value["$ref"].as_str()).collect()
        }
        _ => Vec::new(),
    }
}

fn operations(document: &Value) -> impl Iterator<Item = (&String, &Value)> {
    document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object().unwrap().values().map(move |operation| (path, operation))
    })
}

#[tokio::test]
async fn every_reference_resolves_and_every_operation_has_its_own_id() {
    let app = TestApp::start().await;
    let document = fetch(&app, "/openapi.json").await;
    let references = references(&document);
    assert!(references.contains(&"#/components/schemas/Group"));
    let resolves = |it: &&str| it.strip_prefix('#').and_then(|it| document.pointer(it)).is_some();
    let dangling: BTreeSet<_> = references.into_iter().filter(|it| !resolves(it)).collect();
    assert!(dangling.is_empty(), "{dangling:?}");

    let mut ids = BTreeSet::new();
    for (path, operation) in operations(&document) {
        assert!(ids.insert(operation["operationId"].as_str().unwrap()), "{path}");
    }
}

#[tokio::test]
async fn outside_the_path_only_a_charts_metric_is_required() {
    let app = TestApp::start().await;
    let document = fetch(&app, "/openapi.json").await;
    let parameters = operations(&document).filter_map(|(_, it)| it["parameters"].as_array());
    let required = parameters.flatten().filter(|it| it["in"] != "path" && it["required"] == true);
    assert_eq!(required.map(|it| &it["name"]).collect::<Vec<_>>(), ["metric"]);
}

#[tokio::test]
async fn the_docs_page_needs_no_other_host() {
    let app = TestApp::start().await;
    let page = fetch(&app, "/docs").await;
    let quoted: Vec<_> = page.as_str().unwrap().split('"').collect();
    let is_link = |before: &str| before.ends_with("src=") || before.ends_with("href=");
    let links = quoted.array_windows().filter(|[before, _]| is_link(before));
    let assets: Vec<_> = links.map(|[_, link]| link.trim_start_matches("./")).collect();
    assert!(assets.contains(&"swagger-ui-bundle.js"), "{assets:?}");
    for asset in assets {
        assert!(!asset.contains("//"), "{asset}");
        fetch(&app, &format!("/docs/{asset}")).await;
    }
    let script = fetch(&app, "/docs/swagger-initializer.js").await;
    let script = script.as_str().unwrap();
    assert!(script.contains("\"/openapi.json\"") && script.contains("\"validatorUrl\": \"none\""));
    assert!(!script.contains("://"), "{script}");
}
