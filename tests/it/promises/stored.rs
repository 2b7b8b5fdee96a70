//! What a release stored opens whole in every later one.
//!
//! `tests/releases` has a dump from each release, with the answers that the release gave on it.
//! Its times are 400 years ahead, where the calendar repeats and nothing falls due or expires.

use std::{collections::BTreeMap, fs, path::Path};

use chrono::{Datelike, Utc};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;
use tidegate::domain::{
    alerting::alarm::AlarmSpec,
    policy::{PolicyState, Rule},
    rollout::Versions,
    schedule::Overlay,
};

use super::stock::{Kept, Outside, ask, datapoint, deliver, fill, survey};
use crate::{
    api::web,
    aws::client::Aws,
    dashboard::tab::Tab,
    serving::refusal,
    support::{Api, Database, Launch, assert_has},
};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases");

#[derive(Serialize, Deserialize)]
struct Record {
    kept: Kept,
    answers: BTreeMap<String, Value>,
}

#[tokio::test]
async fn what_each_release_stored_reads_back_whole() {
    let releases: Vec<_> = fs::read_dir(RELEASES).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    let outside = Outside::start().await;
    for release in releases {
        let read = |file| fs::read_to_string(release.join(file)).unwrap();
        let app = open(&outside, &read("dump.sql")).await;
        check(&app, &serde_json::from_str(&read("answers.json")).unwrap()).await;
    }
}

/// With `RECORD_RELEASE=0.3`, this also keeps its dump as that release's.
#[tokio::test]
async fn a_dump_holds_every_kind_of_resource() {
    let outside = Outside::start().await;
    let live = outside.serve(Database::create().await).await;
    let kept = fill(&live).await;
    let tables = "SELECT relname::text FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relpersistence = 'p'";
    for table in column::<String>(&live.db, tables).await {
        let rows = live.db.count(format!("SELECT count(*) FROM {table}")).await;
        assert!(rows > 0, "nothing is stocked in {table}");
    }
    let dump = portable(&live.db.dump(&["--column-inserts", "--no-owner", "--no-acl"]).await);

    let app = open(&outside, &dump).await;
    let record = Record { kept, answers: survey(&app).await };
    check(&app, &record).await;

    if let Ok(release) = std::env::var("RECORD_RELEASE") {
        let folder = Path::new(RELEASES).join(release);
        assert!(!folder.exists(), "a release is recorded only once");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("dump.sql"), dump).unwrap();
        let answers = serde_json::to_string_pretty(&record).unwrap() + "\n";
        fs::write(folder.join("answers.json"), answers).unwrap();
    }
}

#[tokio::test]
async fn a_later_releases_schema_is_used_unless_it_forbids_that() {
    let (mut app, hook) = web(json!({})).await;
    assert_eq!(app.alarm(&hook, json!({})).await["to"], 1);
    let later = "ALTER TABLE groups ADD colour text; ALTER TABLE policies ADD colour text;
        ALTER TABLE webhooks ADD colour text;
        INSERT INTO _sqlx_migrations VALUES (9000, 'later', now(), true, '', 0)";
    app.db.execute(later).await;
    assert_eq!(app.alarm(&hook, json!({})).await["to"], 2);
    assert_eq!(app.replica().await.size("web").await, 2);

    app.db.execute("UPDATE installation SET required_migration = 9000").await;
    assert!(!app.server.exited().await.success());
    assert!(app.log().contains("a later release"));
    assert!(refusal(&Launch::on(&app.db.url)).await.contains("a later release"));
}

#[tokio::test]
async fn after_a_rollback_the_history_shows_a_later_releases_reasons() {
    let (app, hook) = web(json!({})).await;
    app.alarm(&hook, json!({"state": "ok"})).await;
    app.db.execute("UPDATE activities SET reason = 'snoozed' WHERE reason = 'resolved'").await;

    let newest = &app.all("/v1/groups/web/activities").await[0];
    assert_has(newest, json!({"outcome": "ignored", "reason": "snoozed"}));
    Tab::signed_in(&app).await.get("/groups/web").await.shows("snoozed");
}

/// The statements alone, with their times moved ahead. The record of the clock is made anew
/// when the dump is opened, or the server could find the clock put back, and rewind all the rest.
fn portable(dump: &str) -> String {
    let is_statement = |line: &&str| {
        !line.is_empty() && !["--", "\\", "SET "].iter().any(|start| line.starts_with(start))
    };
    let statements = dump.lines().filter(is_statement);
    let statements: Vec<_> = statements.filter(|it| !it.contains("INTO public.clock ")).collect();
    let mut dump = statements.join("\n");
    let year = Utc::now().year();
    for (quote, year) in
        ['\'', '"'].into_iter().flat_map(|it| (year - 1..=year + 1).map(move |year| (it, year)))
    {
        dump = dump.replace(&format!("{quote}{year}-"), &format!("{quote}{}-", year + 400));
    }
    format!("{dump}\nINSERT INTO public.clock DEFAULT VALUES;\n")
}

async fn open(outside: &Outside, dump: &str) -> Aws {
    let db = Database::create().await;
    db.execute(dump).await;
    outside.serve(db).await
}

async fn check(app: &Aws, Record { kept, answers }: &Record) {
    for (question, answer) in answers {
        assert_has(&ask(app, question).await, answer.clone());
    }
    // Answers do not show all that these hold, and a field that is not read would be a default.
    assert!(round_trip::<Rule>(&app.db, "policies", "rule").await);
    assert!(round_trip::<PolicyState>(&app.db, "policies", "memory").await);
    assert!(round_trip::<PolicyState>(&app.db, "policy_states", "state").await);
    assert!(round_trip::<Overlay>(&app.db, "groups", "overlay").await);
    assert!(round_trip::<AlarmSpec>(&app.db, "alarms", "spec").await);
    let has_versions = round_trip::<Versions>(&app.db, "groups", "versions").await;
    assert_eq!(has_versions, kept.manifest.to_string().contains("rollout"));

    let plan = |manifest| {
        app.post("/v1/apply", json!({"manifest": manifest, "prune": true, "dry_run": true}))
    };
    assert_eq!(plan(&kept.manifest).await.ok()["changes"], json!([]));
    let nothing = json!({"owner": kept.manifest["owner"], "groups": []});
    let refused = plan(&nothing).await.problem(409);
    assert!(refused["detail"].as_str().unwrap().contains("members"), "{refused}");

    let viewer = Api::new(&app.url, &kept.token);
    assert_has(&viewer.all("/v1/groups").await.into(), json!([{"name": "web"}]));
    let mut tab = Tab::open(app).await;
    tab.cookie.clone_from(&kept.cookie);
    assert_eq!(tab.get("/groups/web").await.status, 200);

    // These find their rows by digests.
    assert_eq!(deliver(app, &kept.webhook, "first").await["reason"], "duplicate");
    assert_eq!(deliver(app, &kept.webhook, "new").await["reason"], "policy_cooldown");
    app.post("/v1/datapoints", datapoint()).await.ok();
    assert_eq!(app.db.count("SELECT count(*) FROM series").await, 1);
}

/// Whether there was a value to try.
async fn round_trip<T: Serialize + DeserializeOwned>(
    db: &Database,
    table: &str,
    name: &str,
) -> bool {
    let stored =
        column::<Value>(db, &format!("SELECT {name} FROM {table} WHERE {name} IS NOT NULL")).await;
    for stored in &stored {
        assert_has(&json!(T::deserialize(stored).unwrap()), stored.clone());
    }
    !stored.is_empty()
}

async fn column<T>(db: &Database, sql: &str) -> Vec<T>
where
    T: for<'r> sqlx::Decode<'r, sqlx::Postgres> + sqlx::Type<sqlx::Postgres> + Send + Unpin,
{
    sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut db.connect().await).await.unwrap()
}
