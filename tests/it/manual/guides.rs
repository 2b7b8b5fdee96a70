//! Follows each page of `docs/guides` as its reader would, block by block, on a real server.
//!
//! - `toml` is added to `tidegate.toml`, which must be valid. The server then loads it, with a
//!   stand-in behind each name.
//! - `yaml` is saved, under the next of the names that the test gives.
//! - In `console`, each `$` line is run, and the lines under it are what it prints. `# exits 2`
//!   gives its exit code.
//! - `sh` is run. If it starts with `tidegate`, a `text` block right after it is what it prints.
//!
//! In output, `...` stands for any text and a time for any time, and spacing does not count.

use std::{
    env, fs,
    path::Path,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use axum::{Json, Router};
use chrono::DateTime;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;
use toml::{Table, Value};
use wildmatch::WildMatch;

use super::{Page, ROOT};
use crate::{
    cli::run,
    drivers::server::Server,
    reconciler::{provider::Provider, reaches},
    support::{TestApp, eventually, eventually_eq},
};

/// A command with one of these words changes nothing, so it is repeated until it prints what is shown.
const READING: [&str; 4] = ["list", "why", "history", "audit"];

/// A block with one of these is only parsed. It needs weeks of a real metric, a release or a stuck
/// job, or it would end what the next guide goes on from.
const ONLY_PARSED: [&str; 6] =
    ["--prometheus", "tuned.yaml", "tidegate rollout", "--force", "tidegate serve", "group delete"];

/// What happens outside tidegate, or is waited for, between two commands.
#[derive(Clone, Copy)]
enum Scene {
    /// What every query answers from now on.
    Load(u32),
    /// The group has this many members, all ready.
    Settled(&'static str, u32),
    /// The members of `web` fail, and new ones do not become ready.
    Outage,
    Recovery,
    /// The reader defines a driver that the page does not show.
    Driver(&'static str),
}

struct Guide {
    page: &'static str,
    /// The names of its `yaml` blocks.
    files: &'static [&'static str],
    /// In order. Each is played before the next command that has its text.
    scenes: &'static [(&'static str, Scene)],
}

const WEB_TIER: Guide = Guide {
    page: "web-tier.md",
    files: &["prometheus.yml", "web.yaml"],
    scenes: &[("apply", Scene::Load(450))],
};
const WORKERS: Guide = Guide {
    page: "workers.md",
    files: &["workers.yaml"],
    scenes: &[("history", Scene::Load(35)), ("member busy", Scene::Settled("workers", 4))],
};
const MONITOR: Guide = Guide { page: "monitor.md", files: &["prometheus.yml"], scenes: &[] };
const INCIDENT: Guide = Guide {
    page: "incident.md",
    files: &[],
    scenes: &[
        ("group list", Scene::Outage),
        ("group list", Scene::Recovery),
        ("member quarantine", Scene::Settled("web", 5)),
    ],
};
const CUT_COST: Guide = Guide { page: "cut-cost.md", files: &[], scenes: &[] };
const MOVE_FROM_AWS: Guide = Guide {
    page: "move-from-aws.md",
    files: &["stack.yaml"],
    scenes: &[("apply -f shop.yaml", Scene::Driver("aws"))],
};

/// These go on from each other, on one server.
const WEB: [Guide; 4] = [WEB_TIER, MONITOR, INCIDENT, CUT_COST];

#[tokio::test(flavor = "multi_thread")]
async fn a_web_tier_is_scaled_monitored_and_repaired_as_its_guides_show() {
    let mut reader = Reader::start().await;
    for guide in &WEB {
        reader.follow(guide).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn workers_wake_and_finish_their_jobs_as_their_guide_shows() {
    Reader::start().await.follow(&WORKERS).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_moves_from_aws_as_its_guide_shows() {
    Reader::start().await.follow(&MOVE_FROM_AWS).await;
}

#[test]
fn every_guide_is_followed() {
    let folder = fs::read_dir(Path::new(ROOT).join("docs/guides")).unwrap();
    let mut found: Vec<_> =
        folder.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    // `reconciler::rollouts` follows the guide to deploying.
    let mut followed = vec!["deploy.md", WORKERS.page, MOVE_FROM_AWS.page];
    followed.extend(WEB.iter().map(|guide| guide.page));
    found.sort();
    followed.sort_unstable();
    assert_eq!(found, followed);
}

#[test]
fn output_may_differ_only_in_times_spacing_and_what_is_left_out() {
    let printed = "At 2026-03-04T05:06:07Z, web  has 5\nmembers.\n";
    assert!(shows("At 2027-01-04T09:00:00Z, web\n  has 5 members.", printed));
    assert!(shows("... has 5 ...", printed));
    for wrong in ["... has 6 ...", "web has 5 members.", "At 2027-01-04T09:00:00Z, web has 5"] {
        assert!(!shows(wrong, printed), "{wrong}");
    }
}

fn shows(shown: &str, printed: &str) -> bool {
    let pattern = |word: &str| match word.split_at_checked("2027-01-04T09:00:00Z".len()) {
        Some((time, rest)) if DateTime::parse_from_rfc3339(time).is_ok() => format!("*{rest}"),
        _ => word.replace("...", "*"),
    };
    let shown: Vec<_> = shown.split_whitespace().map(pattern).collect();
    let printed: Vec<_> = printed.split_whitespace().collect();
    WildMatch::new(&shown.join(" ")).matches(&printed.join(" "))
}

struct Reader {
    app: TestApp,
    provider: Provider,
    /// Prometheus and Slack.
    peer: Server,
    load: Arc<AtomicU32>,
    /// The working directory. It also stands for `/` in paths under `/etc`.
    folder: TempDir,
    /// The config file as the pages give it.
    config: String,
    /// The scenes of the present guide that are still to come.
    scenes: &'static [(&'static str, Scene)],
}

impl Reader {
    async fn start() -> Self {
        let load = Arc::new(AtomicU32::new(0));
        let current = Arc::clone(&load);
        let answer = move || {
            let value = current.load(Ordering::Relaxed).to_string();
            let result = json!([{"metric": {}, "value": [0, value]}]);
            let data = json!({"resultType": "vector", "result": result});
            std::future::ready(Json(json!({"status": "success", "data": data})))
        };
        let folder = TempDir::new().unwrap();
        for name in ["nginx/upstreams", "prometheus", "tidegate"] {
            fs::create_dir_all(folder.path().join("etc").join(name)).unwrap();
        }
        let traces = fs::read_dir(Path::new(ROOT).join("examples/simulate")).unwrap();
        for entry in traces.map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self {
            app: TestApp::start_with(|launch| launch.config("# Nothing yet.\n")).await,
            provider: Provider::start().await,
            peer: Server::start(Router::new().fallback(answer)).await,
            load,
            folder,
            config: String::new(),
            scenes: &[],
        }
    }

    async fn follow(&mut self, guide: &Guide) {
        let page = Page::read(format!("docs/guides/{}", guide.page));
        let (mut blocks, mut files) = (page.fenced.iter().peekable(), guide.files.iter());
        self.scenes = guide.scenes;
        while let Some((language, block)) = blocks.next() {
            let script = block.replace("\\\n", "");
            match language.as_str() {
                "toml" => self.configure(block).await,
                "yaml" => self.save(files.next().expect("a name for each yaml block"), block),
                "console" => {
                    for example in format!("\n{script}").split("\n$ ").skip(1) {
                        let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
                        self.type_in(line, shown).await;
                    }
                }
                "sh" if ONLY_PARSED.iter().any(|it| script.contains(it)) => self.parse(&script),
                "sh" => {
                    let is_ours = script.starts_with("tidegate ");
                    let shown = blocks.next_if(|it| is_ours && it.0 == "text");
                    self.type_in(&script, shown.map_or("...", |it| it.1.as_str())).await;
                }
                "text" => {}
                other => panic!("{}: nothing checks a block of {other}", guide.page),
            }
        }
        assert!(files.next().is_none() && self.scenes.is_empty(), "{} has changed", guide.page);
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn localize(&self, text: &str) -> String {
        text.replace("/etc/", &format!("{}/etc/", self.folder.path().display()))
    }

    async fn configure(&mut self, block: &str) {
        let block = self.localize(block);
        self.config.push_str(&block);
        self.save("tidegate.toml", &self.config);
        self.attempt("tidegate check-config tidegate.toml", "...").await.unwrap();
        self.reload().await;
    }

    /// Gives the server the config's names, events and secrets, but only the test's own addresses.
    async fn reload(&self) {
        let stand_ins: Table = self.provider.config("").parse().unwrap();
        let url = Value::from(format!("http://{}", self.peer.address));
        let peer = Value::Table(Table::from_iter([("url".to_owned(), url)]));
        let mut config: Table = self.config.parse().unwrap();
        for (section, entries) in &mut config {
            for (_, entry) in entries.as_table_mut().unwrap() {
                let keys = entry.as_table_mut().unwrap();
                let stand_in = match section.as_str() {
                    "drivers" => &stand_ins["drivers"]["fleet"],
                    "load_balancers" => &stand_ins["load_balancers"]["edge"],
                    _ => &peer,
                };
                if stand_in.get("kind").is_some() {
                    keys.retain(|key, _| key == "secrets");
                }
                keys.extend(stand_in.as_table().unwrap().clone());
            }
        }
        self.app.launch.rewrite_config(&config.to_string());
        let line = self.app.reload().await;
        assert_eq!(line["level"], "INFO", "{line}");
    }

    fn parse(&self, script: &str) {
        for line in script.lines() {
            let arguments = line.strip_prefix("tidegate ").expect("a command of tidegate");
            run(&self.app, &format!("{arguments} --help")).ends(0, &["Usage:"]);
        }
    }

    async fn type_in(&mut self, script: &str, shown: &str) {
        let scenes = self.scenes;
        if let Some(((cue, scene), rest)) = scenes.split_first()
            && script.contains(cue)
        {
            self.scenes = rest;
            self.play(*scene).await;
        }
        if script.split_whitespace().any(|word| READING.contains(&word)) {
            let reader = &*self;
            eventually(async || reader.attempt(script, shown).await).await;
        } else if let Err(difference) = self.attempt(script, shown).await {
            panic!("{difference}");
        }
    }

    async fn attempt(&self, script: &str, shown: &str) -> Result<(), String> {
        let built = Path::new(env!("CARGO_BIN_EXE_tidegate")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &self.localize(script)]).current_dir(self.folder.path());
        shell.stdin(Stdio::null()).env_clear().envs([
            ("PATH", format!("{built}:{}", env::var("PATH").unwrap()).as_str()),
            ("TIDEGATE_URL", self.app.url.as_str()),
            ("TIDEGATE_TOKEN", self.app.token()),
        ]);
        let output = shell.output().await.unwrap();
        let code = script.split_once("# exits ").map_or(0, |it| it.1.trim().parse().unwrap());
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        if output.status.code() == Some(code) && shows(shown, &printed) {
            Ok(())
        } else {
            Err(format!("{script} ended with {}, and printed\n{printed}", output.status))
        }
    }

    async fn play(&mut self, scene: Scene) {
        match scene {
            Scene::Load(value) => self.load.store(value, Ordering::Relaxed),
            Scene::Settled(group, size) => {
                reaches(&self.app, group, size).await;
                let (app, path) = (&self.app, format!("/v1/groups/{group}/members"));
                let count = usize::try_from(size).unwrap();
                eventually_eq(count, async || app.all(&path).await.len()).await;
            }
            Scene::Outage => self.turn_members("ready", "failed"),
            Scene::Recovery => self.turn_members("failed", "ready"),
            Scene::Driver(name) => {
                self.config = format!("{}[drivers.{name}]\n", self.config);
                self.reload().await;
            }
        }
    }

    fn turn_members(&self, from: &str, to: &'static str) {
        self.provider.with("web", |site| {
            site.never_ready = to != "ready";
            for member in site.members.values_mut().filter(|it| it.state == from) {
                member.state = to;
            }
        });
    }
}
