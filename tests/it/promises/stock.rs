//! An installation with every kind of resource, and all that it answers about them.

use std::collections::BTreeMap;

use axum::Router;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    aws::client::{Aws, Call, KEY_ID, SECRET},
    dashboard::tab::Tab,
    drivers::server::Server,
    reconciler::{provider::Provider, reaches},
    support::{Api, Database, Launch, Reply, TestApp},
};

/// What the installation's config names.
pub struct Outside {
    provider: Provider,
    /// It answers every query with a 404, and every event too, so those stay in the outbox.
    source: Server,
}

impl Outside {
    pub async fn start() -> Self {
        Self { provider: Provider::start().await, source: Server::start(Router::new()).await }
    }

    pub async fn serve(&self, db: Database) -> Aws {
        let url = format!("url = 'http://{}'", self.source.address);
        let source = format!("[sources.prom]\n{url}\n[notifications.chat]\nkind = 'slack'\n{url}");
        let launch = Launch::on(&db.url).config(&(self.provider.config("") + &source));
        let launch = launch.env("TIDEGATE_AWS_ACCESS_KEY_ID", KEY_ID);
        Aws(TestApp {
            server: launch.env("TIDEGATE_AWS_SECRET_ACCESS_KEY", SECRET).start().await,
            db,
        })
    }
}

/// What users keep outside the database.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub manifest: Value,
    pub token: String,
    pub webhook: String,
    pub cookie: String,
}

pub fn datapoint() -> Value {
    json!({"items": [{"metric": "cpu", "labels": {"group": "web"}, "value": 61.5}]})
}

/// Posts an alarm that `web` holds.
pub async fn deliver(api: &Api, webhook: &str, key: &str) -> Value {
    let request = api.anonymous(Method::POST, &format!("/v1/hooks/{webhook}"));
    Reply::to(request.header("idempotency-key", key).json(&json!({"value": 91.5}))).await.ok()
}

pub async fn fill(app: &Aws) -> Kept {
    let manifest = include_str!("stock.yaml");
    let manifest: Value = serde_saphyr::from_str(manifest).unwrap();
    app.post("/v1/apply", json!({ "manifest": manifest })).await.ok();
    app.post("/v1/datapoints", datapoint()).await.ok();
    app.wait_for("/v1/alarms/backlog", |it| it["warnings"][0]["code"] == "metric_error").await;

    let hook = json!({"format": "native"});
    let hook = app.post("/v1/groups/web/policies/cpu/webhooks", hook).await.ok();
    let webhook = hook["token"].as_str().unwrap().to_owned();
    app.post("/v1/groups/web/policies/track/execute", json!({"value": 60})).await.ok();
    for key in ["first", "second", "third"] {
        deliver(app, &webhook, key).await;
    }
    reaches(app, "web", 4).await;
    app.patch("/v1/groups/web/members/web-1", json!({"protected": true})).await.ok();
    reaches(app, "service", 2).await;

    reaches(app, "workers", 2).await;
    app.patch("/v1/groups/workers/members/workers-0", json!({"busy": true})).await.ok();
    app.patch("/v1/groups/workers/members/workers-1", json!({"quarantined": true})).await.ok();
    app.wait_for("/v1/groups/workers/members/workers-2", |it| it["state"] == "ready").await;

    // Its first member is let in, and the canary is left waiting for its hook.
    let waits = async |member| {
        let path = format!("/v1/groups/api/members/{member}");
        app.wait_for(&path, |it| it["reason"] == "before_ready").await;
    };
    waits("api-0").await;
    app.post("/v1/groups/api/members/api-0/hooks/before_ready/complete", json!({})).await.ok();
    reaches(app, "api", 1).await;
    app.post("/v1/groups/api/rollout/start", json!({})).await.ok();
    app.post("/v1/groups/api/rollout/resume", json!({})).await.ok();
    waits("api-1").await;
    app.post("/v1/groups/api/rollout/pause", json!({})).await.ok();

    // The alarm meets the policy's cooldown, and is left pending.
    app.post("/v1/groups/plain/policies/up/execute", json!({})).await.ok();
    app.post("/v1/alarms/hot/state", json!({"state": "alarm", "value": 80})).await.ok();
    let stray = json!({"alerts": [{"status": "firing", "labels": {"scaling_group": "gone"}}]});
    app.post("/v1/alerts", stray).await.ok();

    // A forecast's first minute would take an hour to come.
    let hour = r"INSERT INTO forecast_hours
        SELECT id, date_bin('1h', now(), 'epoch'), '\x88f4', '' FROM forecasts";
    app.db.execute(hour).await;

    fill_as_aws(app).await;
    let viewer = json!({"name": "on-call", "role": "viewer", "groups": ["web"]});
    let viewer = app.as_token(viewer).await;
    let cookie = Tab::signed_in(&viewer).await.cookie;
    Kept { manifest, token: viewer.token().to_owned(), webhook, cookie }
}

async fn fill_as_aws(app: &Aws) {
    let calls: Vec<(String, Value)> =
        serde_saphyr::from_str(include_str!("stock.aws.yaml")).unwrap();
    for (action, params) in calls {
        aws(app, &action, &params).await;
    }
}

async fn aws(app: &Aws, action: &str, params: &Value) -> Value {
    app.send(Call::spelled(action, params)).await.ok()
}

/// A question is a path to GET, or an AWS service and its action.
pub async fn ask(app: &Aws, question: &str) -> Value {
    if question.starts_with('/') {
        app.all(question).await.into()
    } else if question.starts_with("application") {
        aws(app, question, &json!({"ServiceNamespace": "ecs"})).await
    } else {
        aws(app, question, &json!({})).await
    }
}

/// Every list that there is, by the question that gives it.
pub async fn survey(app: &Aws) -> BTreeMap<String, Value> {
    let mut questions = Vec::from(
        [
            "/v1/activities",
            "/v1/alarms",
            "/v1/audit",
            "/v1/groups",
            "/v1/tokens",
            "application DescribeScalableTargets",
            "application DescribeScalingPolicies",
            "autoscaling DescribeAutoScalingGroups",
            "autoscaling DescribeLaunchConfigurations",
            "autoscaling DescribePolicies",
            "autoscaling DescribeScheduledActions",
            "cloudwatch DescribeAlarms",
            "ec2 DescribeLaunchTemplates",
        ]
        .map(str::to_owned),
    );
    let mut answers = BTreeMap::new();
    while let Some(question) = questions.pop() {
        let mut answer = ask(app, &question).await;
        let under: &[&str] = match question.rsplit('/').next().unwrap() {
            "groups" => &["held-alarms", "members", "policies", "schedules"],
            "policies" => &["webhooks"],
            "alarms" => &["transitions"],
            _ => &[],
        };
        for (item, list) in answer
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|item| under.iter().map(move |list| (item, list)))
        {
            questions.push(format!("{question}/{}/{list}", item["name"].as_str().unwrap()));
        }
        // A round moves a member's creation, which the dump has in the future, to the present.
        for item in answer.as_array_mut().into_iter().flatten().filter(|it| it["age"].is_u64()) {
            item.as_object_mut().unwrap().retain(|name, _| name != "age" && name != "created_at");
        }
        if let Some(answer) = answer.as_object_mut() {
            answer.remove("requestId");
        }
        answers.insert(question, answer);
    }
    answers.retain(|_, answer| *answer != json!([]));
    answers
}
