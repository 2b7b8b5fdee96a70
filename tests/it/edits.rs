//! What holds for every edit, whichever front end makes it.

use chrono::{TimeDelta, Utc};
use futures_util::future::join_all;
use serde_json::{Value, json};
use sqlx::{Executor, PgConnection};

use crate::{
    api::{WEB, add, empty_group, with},
    aws::client::Aws,
    support::{Api, TestApp, assert_has, eventually_eq},
};

const WAITING: &str = "SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'";

pub async fn lock_web(app: &TestApp) -> PgConnection {
    let mut holder = app.db.connect().await;
    holder.execute("BEGIN; SELECT FROM groups WHERE name = 'web' FOR UPDATE").await.unwrap();
    holder
}

fn alarm(policy: &str) -> Value {
    json!({
        "metric": {"name": "silent"}, "period": 3600, "treat_missing_data": "ignore",
        "comparison": ">", "threshold": 70, "actions": [{"group": "web", "policy": policy}],
    })
}

async fn set_firing(api: &Api, alarm: &str) {
    let path = format!("/v1/alarms/{alarm}/state");
    api.post(&path, json!({"state": "alarm", "value": 80})).await.ok();
}

#[tokio::test]
async fn saving_a_policy_keeps_what_the_same_edit_did_to_its_state() {
    let aws = Aws::start().await;
    aws.create_web(json!({"DefaultCooldown": 600})).await;
    let policy = json!({
        "PolicyName": "up", "PolicyType": "StepScaling", "AdjustmentType": "ChangeInCapacity",
        "StepAdjustments": [{"MetricIntervalLowerBound": 0, "ScalingAdjustment": 1}],
    });
    aws.web("PutScalingPolicy", policy).await.ok();
    for name in ["applied", "deferred"] {
        aws.put(&format!("/v1/alarms/{name}"), alarm("up")).await.ok();
        set_firing(&aws, name).await;
    }
    let deferred = "SELECT count(*) FROM policies WHERE memory -> 'pending' <> 'null'";
    assert_eq!((aws.size("web").await, aws.db.count(deferred).await), (21, 1));

    // The new size drops the deferred reading, and the new cooldown rewrites the policy.
    aws.web("UpdateAutoScalingGroup", json!({"DesiredCapacity": 5, "DefaultCooldown": 900}))
        .await
        .ok();
    assert_has(&aws.get("/v1/groups/web/policies/up").await.ok(), json!({"cooldown": 900}));
    assert_eq!(aws.db.count(deferred).await, 0);
}

#[tokio::test]
async fn any_number_of_edits_of_a_locked_group_hold_up_no_other_group() {
    let aws = Aws::start().await;
    aws.create_web(json!({})).await;
    aws.group("other", empty_group()).await;
    aws.policy("web", "up", add(1)).await;
    let alarms: Vec<_> = (0..8).map(|n| format!("a{n}")).collect();
    for name in &alarms {
        aws.put(&format!("/v1/alarms/{name}"), alarm("up")).await.ok();
    }
    let apply = |name: &str, max: u32| {
        let manifest = json!({"groups": [{"name": name, "min_size": 0, "max_size": max}]});
        aws.post("/v1/apply", json!({ "manifest": manifest }))
    };
    let resize = |name: &str, max: u32| {
        aws.scaling("UpdateAutoScalingGroup", json!({"AutoScalingGroupName": name, "MaxSize": max}))
    };
    let holder = lock_web(&aws).await;

    let stuck = async {
        let firing = alarms.iter().map(async |name| {
            aws.post(&format!("/v1/alarms/{name}/state"), json!({"state": "alarm"})).await.status
        });
        tokio::join!(
            join_all((50..58).map(async |max| resize("web", max).await.status)),
            join_all((60..68).map(async |max| apply("web", max).await.status)),
            join_all(firing),
        )
    };
    let others = async {
        eventually_eq(1, async || aws.db.count(WAITING).await).await;
        resize("other", 7).await.ok();
        apply("other", 8).await.ok();
        aws.patch("/v1/groups/other", json!({"max_size": 9})).await.ok();
        assert!(aws.db.count(WAITING).await <= 1);
        drop(holder);
    };
    let ((resized, applied, fired), ()) = tokio::join!(stuck, others);
    // On a busy machine some may have run out of patience.
    let statuses = [resized, applied, fired].concat();
    assert!(statuses.iter().all(|it| [200, 503].contains(it)), "{statuses:?}");
}

#[tokio::test]
async fn a_decision_that_commits_with_an_alarms_edit_is_logged_and_counted() {
    let app = TestApp::start().await;
    app.group("web", empty_group()).await;
    app.policy("web", "up", add(1)).await;
    app.put("/v1/alarms/busy", alarm("up")).await.ok();
    set_firing(&app, "busy").await;
    let at = Utc::now() + TimeDelta::days(1);
    app.put(&format!("{WEB}/schedules/sale"), json!({"at": at, "desired_capacity": 7})).await.ok();
    // The schedule falls due, and no timer knows of it. Whoever next opens the group runs it.
    let overdue = "UPDATE schedules SET at = now(), next_run_at = now();
        UPDATE groups SET overlay = overlay || jsonb_build_object('next_edge', now())";
    app.db.execute(overdue).await;

    app.delete("/v1/alarms/busy").await.ok();
    let newest = app.history("web").await.pop().unwrap();
    assert_has(&newest, json!({"to": 7, "actor": "schedule:sale"}));
    let metrics = app.get("/metrics").await.ok();
    let applied = metrics.as_str().unwrap().lines().filter(|line| {
        line.starts_with("tidegate_decisions_total") && line.contains("\"applied\"")
    });
    let counted: u32 =
        applied.map(|it| it.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum();
    assert_eq!(counted, 2);
    assert!(app.log().contains("from 1 to 7"));
}

#[tokio::test]
async fn racing_creations_on_two_replicas_make_one_alarm() {
    let app = TestApp::start().await;
    let replica = app.replica().await;
    let lone = with(alarm("up"), json!({"actions": []}));
    let puts = [&app.api, &replica].repeat(3).into_iter();
    let replies = join_all(puts.map(|api| api.put("/v1/alarms/busy", lone.clone()))).await;
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 201]);
    assert_eq!(app.all("/v1/audit").await.len(), 1);
}

#[tokio::test]
async fn an_edit_that_is_too_slow_says_so_and_changes_nothing() {
    let app = TestApp::start().await;
    app.group("web", empty_group()).await;
    let slow = "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_sleep(60); RETURN NULL; END';
                CREATE TRIGGER slow BEFORE INSERT ON audit EXECUTE FUNCTION slow()";
    app.db.execute(slow).await;
    let problem = app.patch(WEB, json!({"max_size": 3})).await.problem(503);
    let detail = problem["detail"].as_str().unwrap();
    assert!(detail.contains("took too long") && !detail.contains("database"), "{detail}");
    assert_ne!(app.get(WEB).await.ok()["max_size"], 3);
}
