//! The examples in the manual.

use serde_json::{Value, json};
use tidegate::config::ConfigFile;

use super::change;
use crate::{drivers::docs::examples, support::TestApp};

fn bodies(page: &str) -> Vec<Value> {
    examples(&format!("../{page}"), "json")
        .iter()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect()
}

#[tokio::test]
async fn every_example_is_accepted() {
    let config = ConfigFile::parse(&examples("../metrics", "toml")[0]).unwrap();
    assert!(config.sources.contains_key("prom"));

    // The manual's own address is not one to call.
    let source = crate::drivers::server::Server::start(axum::Router::new()).await;
    let config = format!("sources.prom.url = 'http://{}'", source.address);
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    app.group("web", json!({"min_size": 1, "max_size": 10})).await;
    app.policy("web", "up", change(1)).await;
    for (page, path) in [
        ("metrics", "/v1/datapoints"),
        ("alarms", "/v1/alarms"),
        ("target-tracking", "/v1/groups/web/policies"),
    ] {
        for body in bodies(page) {
            app.post(path, body).await.ok();
        }
    }
}
