//! Backing up and restoring, as `docs/backups.md` tells it.

use std::{fs, os::unix::fs::MetadataExt, path::Path, process::Command};

use rustix::process::Signal;
use serde_json::json;
use tidegate::localdb::LocalDb;

use crate::{
    api::{add, empty_group},
    faults::postgres::{Postgres, url},
    interop::peer::output,
    reconciler::{provider::Provider, reaches},
    serving::folder,
    support::{ADMIN_TOKEN, Launch, Server},
};

fn private(data_dir: &Path) -> Launch {
    let launch = Launch::default().env("TIDEGATE_ADMIN_TOKEN", ADMIN_TOKEN);
    launch.env("TIDEGATE_DATA_DIR", data_dir.to_str().unwrap())
}

fn tidegate(launch: &Launch, verb: &str, file: &Path) -> Command {
    let mut command = launch.command();
    command.arg(verb).arg(file);
    command
}

#[track_caller]
fn fails(mut command: Command, why: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains(why), "{}: {said}", output.status);
}

async fn stop(mut server: Server) {
    server.signal(Signal::TERM);
    assert!(server.exited().await.success());
}

#[tokio::test]
async fn the_private_postgres_is_backed_up_running_or_stopped_and_restored_anywhere() {
    let folder = folder();
    let at = |name| folder.path().join(name);
    let (old, new) = (private(&at("old")), private(&at("new")));
    let server = old.clone().start().await;
    server.group("web", empty_group()).await;
    let hook = server.policy("web", "up", add(1)).await;
    server.alarm(&hook, json!({})).await;
    output(&mut tidegate(&old, "backup", &at("running.dump")));
    assert_eq!(fs::metadata(at("running.dump")).unwrap().mode() & 0o777, 0o600);
    let history = server.history("web").await;
    assert_eq!(server.alarm(&hook, json!({})).await["to"], 2);
    stop(server).await;
    let idle = tidegate(&old, "backup", &at("stopped.dump")).output().unwrap();
    assert!(idle.status.success() && idle.stderr.ends_with(b"which no server is using\n"));

    output(&mut tidegate(&new, "restore", &at("running.dump")));
    let server = new.start().await;
    assert_eq!(server.history("web").await, history);
    assert_eq!(server.alarm(&hook, json!({})).await["to"], 2);
    stop(server).await;

    let own = Postgres::start().await;
    own.restore(&at("stopped.dump"));
    let server = Launch::on(&url(own.port)).start().await;
    assert_eq!(server.alarm(&hook, json!({})).await["to"], 3);
    own.stop().await;
}

#[tokio::test]
async fn a_mistake_with_either_command_loses_nothing() {
    let folder = folder();
    let at = |name| folder.path().join(name);
    let (old, new, file) = (private(&at("old")), private(&at("new")), at("good.dump"));
    fails(tidegate(&old, "backup", &file), "holds no private Postgres");
    assert!(!at("old").exists() && !file.exists());

    let server = old.clone().start().await;
    server.group("web", json!({"min_size": 3, "max_size": 3})).await;
    output(&mut tidegate(&old, "backup", &file));
    fails(tidegate(&old, "backup", folder.path()), "not a plain file");
    let elsewhere = old.clone().env("TIDEGATE_DATABASE_URL", "postgres://127.0.0.1/real");
    fails(tidegate(&elsewhere, "backup", &file), "use pg_dump");
    fails(tidegate(&old, "restore", &file), "another tidegate is using");
    stop(server).await;
    fails(tidegate(&old, "restore", &file), "already holds data");

    let whole = fs::read(&file).unwrap();
    fs::write(at("cut.dump"), &whole[..whole.len() - 200]).unwrap();
    fails(tidegate(&new, "restore", &at("cut.dump")), "pg_restore");
    assert!(!at("new/postgres/cluster").exists());
    LocalDb::start(&at("new")).await.unwrap().stop().await;
    fails(tidegate(&new, "backup", &file), "holds no private Postgres");
    output(&mut tidegate(&new, "restore", &file));
    let server = new.start().await;
    assert_eq!(server.size("web").await, 3);
    stop(server).await;
}

#[tokio::test]
async fn after_a_restore_members_that_were_made_since_the_backup_are_still_managed() {
    let (folder, provider) = (folder(), Provider::start().await);
    let (old, new) = (Postgres::start().await, Postgres::start().await);
    let serve = |db: &Postgres| Launch::on(&url(db.port)).config(&provider.config("")).start();
    let server = serve(&old).await;
    let web = json!({"min_size": 1, "max_size": 9, "driver": "fleet", "load_balancers": ["edge"]});
    server.group("web", web).await;
    provider.serves("web", 0..1).await;
    old.back_up(&folder.path().join("tidegate.dump"));
    provider.gets("web", 3, "list").await;
    server.patch("/v1/groups/web", json!({"desired_capacity": 3})).await.ok();
    provider.serves("web", 0..3).await;
    stop(server).await;

    new.restore(&folder.path().join("tidegate.dump"));
    let before = provider.site("web").calls;
    let server = serve(&new).await;
    provider.serves("web", 0..1).await;
    reaches(&server, "web", 1).await;
    // A receiver drops a call whose generation is below one that it has seen.
    let highest = before.iter().map(|call| call.generation).max().unwrap();
    let calls = provider.site("web").calls;
    assert!(calls[before.len()..].iter().all(|call| call.generation > highest), "{calls:?}");
    tokio::join!(old.stop(), new.stop());
}
