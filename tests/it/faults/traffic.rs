//! Senders and operators who act at random through any replica, and note what they are told.
//!
//! The seed fixes each one's choices. How they interleave is up to the machine.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use chrono::Utc;
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, from_value, json};
use tidegate::wire::Activity;
use tokio::time::{sleep, timeout};

use super::evidence::{Call, Edit, Evidence, Rules, Story};
use crate::support::{Api, Hook, Reply, eventually, eventually_eq};

const GROUPS: usize = 5;
const SENDERS: u64 = 8;
const OPERATORS: u64 = 2;
const POLICIES: [(&str, i32); 2] = [("up", 1), ("down", -1)];

/// After this a client gives up on a replica, which may still carry out the request.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_ATTEMPTS: usize = 20;
const MOST_STEPS: usize = 1_000_000;
const LONGEST_RUN: Duration = Duration::from_hours(2);

#[derive(Clone)]
struct Target {
    name: String,
    hooks: Vec<Hook>,
}

pub struct Traffic {
    replicas: Vec<Api>,
    targets: RefCell<Vec<Target>>,
    evidence: RefCell<Evidence>,
    /// Numbers the groups and the alarms.
    serial: Cell<u32>,
    answers: Cell<u32>,
    stopping: Cell<bool>,
}

impl Traffic {
    /// Runs traffic for as long as `script` takes, and then reads back what is stored.
    pub async fn during(
        replicas: Vec<Api>,
        seed: u64,
        script: impl AsyncFnOnce(&Self),
    ) -> Evidence {
        let traffic = Self {
            replicas,
            targets: RefCell::default(),
            evidence: RefCell::default(),
            serial: Cell::new(0),
            answers: Cell::new(0),
            stopping: Cell::new(false),
        };
        let mut rng = StdRng::seed_from_u64(seed);
        for _ in 0..GROUPS {
            let target =
                eventually(async || traffic.create(&mut rng).await.ok_or("no group")).await;
            traffic.targets.borrow_mut().push(target);
        }
        let clients = (0..SENDERS + OPERATORS).map(|n| traffic.client(rng.random(), n < SENDERS));
        let script = async {
            traffic.progress(30).await;
            script(&traffic).await;
            traffic.progress(30).await;
            traffic.stopping.set(true);
        };
        timeout(LONGEST_RUN, async { tokio::join!(join_all(clients), script) }).await.unwrap();
        traffic.read_back().await;
        traffic.evidence.take()
    }

    /// Waits until this many more alarms have been decided.
    pub async fn progress(&self, answers: u32) {
        let goal = self.answers.get() + answers;
        eventually_eq(goal, async || self.answers.get().min(goal)).await;
    }

    /// Notes how long each group takes to give a decision, which needs its lock.
    pub async fn probe(&self, through: &Api) {
        let (started, targets) = (Instant::now(), self.targets.borrow().clone());
        let body =
            json!({"adjustment_type": "ExactCapacity", "scaling_adjustment": 1, "dry_run": true});
        let probe = async |Target { name, .. }| {
            let path = format!("/v1/groups/{name}/adjust");
            let ask = async || through.post(&path, body.clone()).await.status;
            eventually_eq(true, async || matches!(ask().await, 200 | 404)).await;
            self.evidence.borrow_mut().waits.push(started.elapsed());
        };
        join_all(targets.into_iter().map(probe)).await;
    }

    async fn client(&self, seed: u64, is_sender: bool) {
        let rng = &mut StdRng::seed_from_u64(seed);
        for _ in (0..MOST_STEPS).take_while(|_| !self.stopping.get()) {
            let place = rng.random_range(0..GROUPS);
            let target = self.targets.borrow()[place].clone();
            if is_sender {
                self.alarm(rng, &target).await;
            } else if rng.random_ratio(1, 12) {
                self.replace(rng, place).await;
            } else {
                self.edit(rng, &target.name).await;
            }
            sleep(Duration::from_millis(rng.random_range(0..if is_sender { 20 } else { 200 })))
                .await;
        }
    }

    /// Like a real sender, it tries again under the same key until it gets an answer.
    async fn alarm(&self, rng: &mut StdRng, target: &Target) {
        let (value, hook) = (self.next_serial(), target.hooks.choose(rng).unwrap());
        let mut told = None;
        for api in self.replicas.iter().cycle().skip(rng.random_range(0..6)).take(MOST_ATTEMPTS) {
            let request = api.to_hook(hook).header("idempotency-key", value);
            if let Some(reply) = send(request.json(&json!({"value": value}))).await {
                told = (reply.status == 200).then(|| from_value(reply.body).unwrap());
                break;
            }
            sleep(Duration::from_millis(50)).await;
        }
        self.answers.set(self.answers.get() + u32::from(told.is_some()));
        self.note(&target.name, |story| story.alarms.insert(value, told));
    }

    /// A group whose making goes wrong is abandoned, so no late request can make it twice.
    async fn create(&self, rng: &mut StdRng) -> Option<Target> {
        let (name, rules) = (format!("g{}", self.next_serial()), random_rules(rng));
        self.define(rng, Method::PUT, &name, rules, json!(rules)).await?;
        let mut hooks = Vec::new();
        for (policy, step) in POLICIES {
            let cooldown = u32::from(rng.random_ratio(1, 3));
            self.note(&name, |story| story.policy_cooldowns.insert(policy.into(), cooldown));
            let path = format!("/v1/groups/{name}/policies/{policy}");
            let body = json!({
                "adjustment_type": "ChangeInCapacity", "scaling_adjustment": step, "cooldown": cooldown,
            });
            self.call(rng, Method::PUT, &path, &body).await.1?;
            let made =
                self.call(rng, Method::POST, &format!("{path}/webhooks"), &json!({})).await.1?;
            hooks.push(Hook { id: made["id"].as_i64()?, token: made["token"].as_str()?.into() });
        }
        Some(Target { name, hooks })
    }

    async fn edit(&self, rng: &mut StdRng, name: &str) {
        let rules = random_rules(rng);
        let mut body = json!(rules);
        if rng.random() {
            body["desired_capacity"] = rng.random_range(rules.min_size..=rules.max_size).into();
        }
        self.define(rng, Method::PATCH, name, rules, body).await;
    }

    async fn define(
        &self,
        rng: &mut StdRng,
        method: Method,
        name: &str,
        rules: Rules,
        body: Value,
    ) -> Option<()> {
        let (call, group) = self.call(rng, method, &format!("/v1/groups/{name}"), &body).await;
        self.note(name, |story| story.edits.push(Edit { rules, call }));
        let group = group?;
        let sighting = json!([group["desired_capacity"], group["last_adjustment"]["at"]]);
        self.note(name, |story| story.sightings.push(from_value(sighting).unwrap()));
        Some(())
    }

    /// Deletes a group while alarms for it are on their way.
    async fn replace(&self, rng: &mut StdRng, place: usize) {
        let Some(new) = self.create(rng).await else { return };
        let old = std::mem::replace(&mut self.targets.borrow_mut()[place], new).name;
        let (call, _) =
            self.call(rng, Method::DELETE, &format!("/v1/groups/{old}"), &json!({})).await;
        self.note(&old, |story| story.deletion = Some(call));
    }

    /// One attempt, through any replica.
    async fn call(
        &self,
        rng: &mut StdRng,
        method: Method,
        path: &str,
        body: &Value,
    ) -> (Call, Option<Value>) {
        let request = self.replicas.choose(rng).unwrap().request(method, path).json(body);
        let sent = Utc::now();
        let done = send(request).await.filter(|reply| reply.status < 300);
        (Call { sent, answered: done.is_some().then(Utc::now) }, done.map(|reply| reply.body))
    }

    async fn read_back(&self) {
        let api = &self.replicas[0];
        // A request that its client gave up on can still land, so read until nothing moves.
        let (groups, history) = eventually(async || {
            let groups = async || api.all("/v1/groups?limit=1000").await;
            let sizes =
                |all: &[Value]| Vec::from_iter(all.iter().map(|it| it["last_adjustment"].clone()));
            let (before, history) = (groups().await, api.all("/v1/activities?limit=1000").await);
            let still = sizes(&before) == sizes(&groups().await);
            still.then_some((before, history)).ok_or("the groups are still changing")
        })
        .await;
        for group in groups {
            let size = from_value(group["desired_capacity"].clone()).unwrap();
            let end = Some((from_value(group.clone()).unwrap(), size));
            self.note(group["name"].as_str().unwrap(), |story| story.end = end);
        }
        for activity in history.into_iter().rev().map(|it| from_value::<Activity>(it).unwrap()) {
            let name = activity.decision.group.clone().unwrap();
            self.note(name.as_str(), |story| story.history.push(activity));
        }
    }

    fn note<T>(&self, group: &str, write: impl FnOnce(&mut Story) -> T) {
        write(self.evidence.borrow_mut().groups.entry(group.to_owned()).or_default());
    }

    fn next_serial(&self) -> u32 {
        self.serial.replace(self.serial.get() + 1)
    }
}

/// `None` if it is unknown what became of the request. No fault excuses a 500.
async fn send(request: RequestBuilder) -> Option<Reply> {
    let reply = Reply::try_to(request.timeout(CLIENT_TIMEOUT)).await.ok()?;
    assert!(matches!(reply.status, 200..300 | 401 | 404 | 503), "{reply:?}");
    (reply.status != 503).then_some(reply)
}

fn random_rules(rng: &mut StdRng) -> Rules {
    let min_size = rng.random_range(1..8);
    let max_size = min_size + rng.random_range(1..8);
    Rules { min_size, max_size, cooldown: rng.random_ratio(1, 3).into() }
}
