//! What scheduled actions mean, on groups and on scalable targets.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
use tidegate::domain::{
    Time,
    aws::{meaning::schedule::TargetAction, params::Params},
};

use super::{
    client::{Aws, column, has, merged},
    targets::service,
};
use crate::support::{assert_has, eventually_eq};

/// Has an action of `web` run once, and waits for that.
async fn run_action(aws: &Aws, name: &str, sizes: Value) {
    let put = async || {
        let action =
            json!({"ScheduledActionName": name, "StartTime": Utc::now() + TimeDelta::seconds(1)});
        aws.web("PutScheduledUpdateGroupAction", merged(action, sizes.clone())).await.status
    };
    eventually_eq(200, put).await;
    aws.wait_for(&format!("/v1/groups/web/schedules/{name}"), |it| it["in_force"] == true).await;
}

/// The minimum, the size and the maximum, as they are described.
async fn sizes(aws: &Aws) -> String {
    let group = aws.described("web").await;
    ["MinSize", "DesiredCapacity", "MaxSize"].map(|name| group[name].as_str().unwrap()).join(" ")
}

#[tokio::test]
async fn an_action_changes_what_it_names_until_something_else_does() {
    let aws = Aws::start().await;
    aws.create_web(json!({"MinSize": 1, "MaxSize": 4, "DesiredCapacity": 1})).await;
    run_action(&aws, "floor", json!({"MinSize": 6, "MaxSize": 10})).await;
    assert_eq!(sizes(&aws).await, "6 6 10");
    run_action(&aws, "ceiling", json!({"MaxSize": 20})).await;
    assert_eq!(sizes(&aws).await, "6 6 20");

    aws.web("SetDesiredCapacity", json!({"DesiredCapacity": 15})).await.ok();
    aws.web("UpdateAutoScalingGroup", json!({"MaxSize": 5}))
        .await
        .fails("ValidationError", "6 > 5");
    assert_eq!(sizes(&aws).await, "6 15 20");
    aws.web("UpdateAutoScalingGroup", json!({"MaxSize": 6})).await.ok();
    assert_eq!(sizes(&aws).await, "6 6 6");

    run_action(&aws, "again", json!({"MinSize": 2, "MaxSize": 3})).await;
    aws.web("DeleteScheduledAction", json!({"ScheduledActionName": "again"})).await.ok();
    assert_eq!(sizes(&aws).await, "2 3 3");
}

#[tokio::test]
async fn a_limit_that_a_suspension_holds_back_is_not_lost() {
    let aws = Aws::start().await;
    aws.create_web(json!({"MinSize": 1, "MaxSize": 4, "DesiredCapacity": 2})).await;
    let (launch, floor) =
        (json!({"ScalingProcesses": ["Launch"]}), json!({"ScheduledActionName": "floor"}));
    aws.web("SuspendProcesses", launch.clone()).await.ok();
    run_action(&aws, "floor", json!({"MinSize": 6, "MaxSize": 10})).await;
    for (action, params) in
        [("UpdateAutoScalingGroup", json!({"MaxSize": 8})), ("DeleteScheduledAction", floor)]
    {
        aws.web(action, params).await.fails("ValidationError", "MinSize: was set to 6");
    }
    aws.web("ResumeProcesses", launch).await.ok();
    assert_eq!(sizes(&aws).await, "6 6 10");

    // A call that names the limit replaces it.
    aws.web("SuspendProcesses", json!({"ScalingProcesses": ["Terminate"]})).await.ok();
    run_action(&aws, "ceiling", json!({"MinSize": 1, "MaxSize": 3})).await;
    let update = async |params| aws.web("UpdateAutoScalingGroup", params).await;
    update(json!({"MinSize": 2})).await.fails("ValidationError", "MaxSize: was set to 3");
    update(json!({"MaxSize": 7})).await.ok();
    assert_eq!(sizes(&aws).await, "1 6 7");
}

#[tokio::test]
async fn a_recurring_action_also_runs_at_its_start() {
    let aws = Aws::start().await;
    aws.create_web(json!({})).await;
    run_action(&aws, "leap", json!({"Recurrence": "0 0 29 2 *", "MinSize": 30})).await;
    assert_eq!(sizes(&aws).await, "30 30 100");
}

#[tokio::test]
async fn a_targets_action_comes_back_as_written_runs_and_shows_as_an_activity() {
    let aws = Aws::start().await;
    let call = async |action, more| aws.application(action, service(more)).await;
    let office = json!({
        "ScheduledActionName": "office hours", "Schedule": "cron(0 8 1 1 ? *)",
        "Timezone": "Europe/Berlin", "EndTime": 4_070_908_800.0,
        "ScalableTargetAction": {"MinCapacity": 4},
    });
    call("PutScheduledAction", office.clone()).await.fails("ObjectNotFoundException", "prod/api");
    let none = call("DescribeScalingActivities", json!({})).await.ok();
    assert_eq!(none["ScalingActivities"], json!([]));
    call("RegisterScalableTarget", json!({"MinCapacity": 2, "MaxCapacity": 9})).await.ok();
    call("PutScheduledAction", office.clone()).await.ok();
    let listed = async || {
        call("DescribeScheduledActions", json!({})).await.ok()["ScheduledActions"][0].take()
    };
    assert_has(&listed().await, service(office));

    // An update keeps what it leaves out, but for the start and the end.
    let name = json!({"ScheduledActionName": "office hours"});
    call("PutScheduledAction", merged(name.clone(), json!({"Schedule": "rate(1 day)"}))).await.ok();
    let kept = json!({"Schedule": "rate(1 day)", "Timezone": "Europe/Berlin", "EndTime": null});
    has(&listed().await, &kept);
    let target = async || {
        aws.application("DescribeScalableTargets", json!({"ServiceNamespace": "ecs"})).await
    };
    let least = async || target().await.ok()["ScalableTargets"][0]["MinCapacity"].take();
    eventually_eq(json!(4), least).await;

    let activities =
        async |more| call("DescribeScalingActivities", more).await.ok()["ScalingActivities"].take();
    eventually_eq(2, async || column(&activities(json!({})).await, "StatusCode").len()).await;
    let found = activities(json!({})).await;
    assert_eq!(column(&found, "StatusCode"), ["Successful", "Successful"]);
    assert!(found[0]["Description"].as_str().unwrap().contains("from 2 to 4"), "{found}");
    has(&found[0], &service(json!({})));
    let other = aws.application("DescribeScalingActivities", json!({"ServiceNamespace": "rds"}));
    assert_eq!(other.await.ok()["ScalingActivities"], json!([]));

    call("RegisterScalableTarget", json!({"MinCapacity": 1})).await.ok();
    assert_eq!(least().await, 1);
    call(
        "PutScheduledAction",
        merged(name.clone(), json!({"ScalableTargetAction": {"MinCapacity": 3}})),
    )
    .await
    .ok();
    eventually_eq(json!(3), least).await;
    let latest = async || activities(json!({"IncludeNotScaledActivities": true})).await[0].take();
    eventually_eq(json!("Failed"), async || latest().await["StatusCode"].take()).await;
    has(
        &latest().await,
        &json!({"StatusCode": "Failed", "NotScaledReasons": [{"Code": "AlreadyAtDesiredCapacity"}]}),
    );

    let group = column(&aws.all("/v1/groups").await.into(), "name").remove(0);
    let path = format!("/v1/groups/{group}/schedules");
    let native = column(&aws.all(&path).await.into(), "name").remove(0);
    aws.patch(&format!("{path}/{native}"), json!({"cron": "5 9 * * 1-5"})).await.ok();
    assert_eq!(listed().await["Schedule"], "cron(5 9 ? * 2-6 *)");

    call("DeleteScheduledAction", name.clone()).await.ok();
    assert_eq!(least().await, 3);
    call("DeleteScheduledAction", name).await.fails("ObjectNotFoundException", "office");
}

/// An action's first three runs after Monday, 4 January 2027, or what is wrong with it.
fn runs(schedule: &str, more: Value) -> String {
    let action = json!({"Schedule": schedule, "ScalableTargetAction": {"MinCapacity": 1}});
    let mut params = Params(merged(action, more).as_object().unwrap().clone());
    let now: Time = "2027-01-04T00:00:00Z".parse().unwrap();
    let draft = TargetAction::read(&mut params).and_then(|action| action.draft(Some(now)));
    match draft.and_then(|draft| draft.check(Some(&"it".parse().unwrap()), None)) {
        Ok(checked) => {
            let runs = checked.spec.runs_after(now).take(3);
            runs.map(|run| run.format("%y-%m-%d %R").to_string()).collect::<Vec<_>>().join(", ")
        }
        Err(faults) => faults.to_string(),
    }
}

#[test]
fn expressions_run_when_aws_would_run_them() {
    let start = || json!({"StartTime": "2027-01-05T10:07:00Z"});
    for (schedule, more, expected) in [
        ("at(2027-07-01T09:00:00)", json!({"Timezone": "Europe/Berlin"}), "27-07-01 07:00"),
        ("cron(0 8 ? * 1 *)", json!({}), "27-01-10 08:00, 27-01-17 08:00, 27-01-24 08:00"),
        ("cron(0 8 ? * FRI,7 *)", json!({}), "27-01-08 08:00, 27-01-09 08:00, 27-01-15 08:00"),
        ("cron(0 8 ? * 2/2 *)", json!({}), "27-01-04 08:00, 27-01-06 08:00, 27-01-08 08:00"),
        ("cron(0 8 ? * 6L *)", json!({}), "27-01-29 08:00, 27-02-26 08:00, 27-03-26 08:00"),
        ("cron(0 8 ? * 3#2 *)", json!({}), "27-01-12 08:00, 27-02-09 08:00, 27-03-09 08:00"),
        ("cron(5/20 * * * ? *)", json!({}), "27-01-04 00:05, 27-01-04 00:25, 27-01-04 00:45"),
        ("cron(0 0 0 1 1 ? 2029-2030)", json!({}), "29-01-01 00:00, 30-01-01 00:00"),
        ("cron(0 8 L * ? *)", start(), "27-01-05 10:07, 27-01-31 08:00, 27-02-28 08:00"),
        ("rate(20 minutes)", start(), "27-01-05 10:07, 27-01-05 10:27, 27-01-05 10:47"),
        ("rate(8 hours)", start(), "27-01-05 10:07, 27-01-05 18:07, 27-01-06 02:07"),
        ("rate(7 days)", start(), "27-01-05 10:07, 27-01-12 10:07, 27-01-19 10:07"),
        ("rate(1 hour)", json!({}), "27-01-04 00:00, 27-01-04 01:00, 27-01-04 02:00"),
    ] {
        assert_eq!(runs(schedule, more), expected, "{schedule}");
    }
    for (schedule, words) in [
        ("0 8 * * *", "must be at("),
        ("cron(0 8 * * *)", "needs six fields"),
        ("cron(30 0 8 * * ? *)", "only if it is 0"),
        ("cron(0 8 * * 2 *)", "needs ?"),
        ("cron(0 8 ? * 0 *)", "from 1, for Sunday"),
        ("cron(0 8 30 2 ? *)", "never runs"),
        ("cron(0 8 * * ? 2028,2030)", "one year or a range"),
        ("rate(7 minutes)", "divides an hour or a day"),
        ("rate(0 days)", "needs a number"),
        ("at(2027-13-01T00:00:00)", "needs a time"),
    ] {
        let said = runs(schedule, json!({}));
        assert!(said.starts_with("Schedule: ") && said.contains(words), "{schedule}: {said}");
    }
}
