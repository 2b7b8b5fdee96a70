//! `examples/quickstart.sh` is the README's walk-through, and prints what the README shows.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use axum::Router;

use super::{Page, ROOT};
use crate::{
    cli,
    drivers::server::Server as Source,
    reconciler::{provider::Provider, reaches},
    senders::file,
    support::{Database, Launch, TestApp},
};

const SCRIPT: &str = "examples/quickstart.sh";

fn run(url: &str, data_dir: &Path, token: Option<&str>) -> Output {
    let mut command = Command::new(Path::new(ROOT).join(SCRIPT));
    command.env("TIDEGATE_URL", url).env("TIDEGATE_DATA_DIR", data_dir).env("no_proxy", "*");
    command.env("TIDEGATE_TOKEN", token.unwrap_or_default()).output().unwrap()
}

/// Times differ from run to run.
fn without_numbers(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_ascii_digit()).filter(|part| !part.is_empty()).collect()
}

#[test]
fn the_readmes_commands_are_the_scripts() {
    let readme = Page::read("README.md");
    let commands = readme.blocks("sh").find(|block| block.contains("curl")).unwrap();
    assert_eq!(file(SCRIPT).split_once("# The walk-through.\n").unwrap().1, commands);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_readmes_manifest_is_applied() {
    let (provider, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    let config = provider.config("").replace("drivers.fleet", "drivers.local");
    let source = Source::start(Router::new()).await;
    let config = format!("{config}[sources.prom]\nurl = 'http://{}'", source.address);
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    let manifest = folder.path().join("web.yaml");
    fs::write(&manifest, Page::read("README.md").blocks("yaml").next().unwrap()).unwrap();

    cli::run(&app, &format!("apply -f {}", manifest.display())).ok();

    reaches(&app, "web", 2).await;
    cli::run(&app, "why web").ends(0, &["requests"]);
}

#[tokio::test]
async fn the_script_prints_what_the_readme_shows() {
    let (app, empty) = (TestApp::start().await, tempfile::tempdir().unwrap());
    let output = run(&app.url, empty.path(), Some(app.token()));
    assert!(output.status.success(), "{output:?}");

    let (readme, printed) = (Page::read("README.md"), String::from_utf8(output.stdout).unwrap());
    let shown = readme.blocks("text").next().unwrap();
    assert_eq!(without_numbers(&printed), without_numbers(shown));
    assert_eq!(
        printed.lines().take(3).collect::<Vec<_>>(),
        shown.lines().take(3).collect::<Vec<_>>()
    );
    assert_eq!(app.size("web").await, 3);
}

#[tokio::test]
async fn the_script_finds_the_admin_token_or_says_what_to_set() {
    let (db, folder) = (Database::create().await, tempfile::tempdir().unwrap());
    let data_dir = folder.path().join("my data");
    let launch = Launch::default().env("TIDEGATE_DATABASE_URL", &db.url);
    let server = launch.env("TIDEGATE_DATA_DIR", data_dir.to_str().unwrap()).start().await;
    let found = run(&server.url, &data_dir, None);
    assert!(found.status.success(), "{found:?}");

    let missing = run(&server.url, folder.path(), None);
    assert!(!missing.status.success());
    assert!(String::from_utf8_lossy(&missing.stderr).contains("set TIDEGATE_TOKEN"));
    assert!(!run(&server.url, &data_dir, Some("wrong")).status.success());
}
