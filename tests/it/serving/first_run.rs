//! `tidegate serve` with no database and no token.

use std::{fs, os::unix::fs::MetadataExt, process::Command};

use rustix::process::Signal;
use serde_json::json;

use super::{folder, refusal};
use crate::{
    api::add,
    cli::run,
    interop::peer::output,
    support::{Api, Database, Launch, Server, TestApp, eventually},
};

async fn greeting(server: &Server) -> String {
    eventually(async || Some(server.printed()).filter(|it| it.contains("/docs")).ok_or("cut")).await
}

/// Runs the indented lines of the greeting, and gives what they print.
async fn type_next_command(server: &Server) -> String {
    let greeting = greeting(server).await;
    let lines: Vec<_> = greeting.lines().filter(|line| line.starts_with("  ")).collect();
    output(Command::new("sh").arg("-ec").arg(lines.join("\n")).env("no_proxy", "*"))
}

#[tokio::test]
async fn a_private_postgres_keeps_its_data_and_the_first_token_is_shown_once() {
    let parent = folder();
    let data = parent.path().join("it's my $data");
    let launch = Launch::default().env("TIDEGATE_DATA_DIR", data.to_str().unwrap());
    let mut server = launch.clone().start().await;

    let file = data.join("admin-token");
    let token = fs::read_to_string(&file).unwrap().trim().to_owned();
    assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o600);
    assert_eq!(greeting(&server).await.matches(&token).count(), 1);
    assert!(type_next_command(&server).await.contains("\"desired_capacity\":1"));
    assert!(!server.log().contains(&token));
    assert!(refusal(&launch).await.contains(data.to_str().unwrap()));

    let api = Api::new(&server.url, &token);
    let hook = api.policy("web", "up", add(1)).await;
    api.alarm(&hook, json!({})).await;
    server.crash_and_restart().await;
    assert_eq!(Api::new(&server.url, &token).alarm(&hook, json!({})).await["to"], 3);

    server.signal(Signal::TERM);
    assert!(server.exited().await.success());
    assert!(!data.join("postgres/cluster/postmaster.pid").exists());
    let mut server = launch.start().await;
    assert_eq!(Api::new(&server.url, &token).size("web").await, 3);
    assert!(!greeting(&server).await.contains(&token));
    assert!(type_next_command(&server).await.contains("\"status\":409"));
    server.signal(Signal::TERM);
    server.exited().await;
}

#[tokio::test]
async fn the_commands_that_the_greeting_suggests_exist() {
    let app = TestApp::start().await;
    let greeting = greeting(&app.server).await;
    let suggested: Vec<_> = greeting.split('`').skip(1).step_by(2).collect();
    assert_eq!(suggested.len(), 2, "{greeting}");
    for command in suggested {
        let arguments = command.strip_prefix("tidegate ").unwrap();
        run(&app, &format!("{arguments} --help")).ends(0, &["Usage:"]);
    }
}

#[tokio::test]
async fn databases_that_share_a_folder_keep_their_own_tokens() {
    let (folder, databases) = (folder(), [Database::create().await, Database::create().await]);
    let launch = Launch::default().env("TIDEGATE_DATA_DIR", folder.path().to_str().unwrap());
    for expected in ["\"desired_capacity\":1", "\"status\":409"] {
        for db in &databases {
            let server = launch.clone().env("TIDEGATE_DATABASE_URL", &db.url).start().await;
            assert!(type_next_command(&server).await.contains(expected));
        }
    }
}

#[tokio::test]
async fn a_token_that_cannot_be_kept_is_not_used_up() {
    let (folder, db) = (folder(), Database::create().await);
    let launch = Launch::default().env("TIDEGATE_DATABASE_URL", &db.url);
    let in_folder =
        |name| launch.clone().env("TIDEGATE_DATA_DIR", folder.path().join(name).to_str().unwrap());
    fs::write(folder.path().join("file"), "").unwrap();
    assert!(refusal(&in_folder("file")).await.contains("TIDEGATE_ADMIN_TOKEN"));
    assert!(greeting(&in_folder("data").start().await).await.contains("only this once"));
}
