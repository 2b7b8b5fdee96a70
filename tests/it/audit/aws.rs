//! Every AWS action that changes a definition leaves a row.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Trail;
use crate::{
    api::with,
    aws::client::{Aws, Call},
    senders::file,
};

/// These change no definition. Decisions are in the history.
const UNAUDITED: [&str; 3] =
    ["autoscaling ExecutePolicy", "autoscaling SetDesiredCapacity", "cloudwatch PutMetricData"];

/// The actions that are served, from the arms of each service's `dispatch`.
fn served() -> BTreeSet<String> {
    let mut actions = BTreeSet::new();
    for service in ["application", "autoscaling", "cloudwatch"] {
        let source = file(&format!("src/http/aws/{service}/mod.rs"));
        let arms =
            source.lines().filter_map(|line| line.trim().strip_prefix('"')?.split_once("\" =>"));
        actions.extend(arms.map(|(action, _)| format!("{service} {action}")));
    }
    actions
}

/// In an order in which each succeeds, with how its first row starts.
fn calls() -> Vec<(&'static str, Value, &'static str)> {
    let web = |more| with(json!({"AutoScalingGroupName": "web"}), more);
    let target = |more| {
        with(
            json!({"ServiceNamespace": "ecs", "ResourceId": "api", "ScalableDimension": "ecs:service:DesiredCount"}),
            more,
        )
    };
    let tags = json!({"Tags": [{"ResourceId": "web", "Key": "team", "Value": "shop"}]});
    let arn = "arn:aws:application-autoscaling:r:0:scalable-target/api";
    let alarm_arn = "arn:aws:cloudwatch:r:0:alarm:busy";
    let simple =
        json!({"PolicyName": "up", "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1});
    let steps = json!({"PolicyName": "up", "StepScalingPolicyConfiguration": {
        "AdjustmentType": "ChangeInCapacity",
        "StepAdjustments": [{"MetricIntervalLowerBound": 0, "ScalingAdjustment": 1}],
    }});
    let alarm = json!({
        "AlarmName": "busy", "Namespace": "Shop", "MetricName": "Load", "Statistic": "Sum", "Period": 60,
        "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold", "Threshold": 1,
    });
    let (busy, sale) =
        (json!({"AlarmNames": ["busy"]}), web(json!({"ScheduledActionName": "sale"})));
    let (launch, launching) =
        (json!({"LaunchConfigurationName": "v1"}), web(json!({"ScalingProcesses": ["Launch"]})));
    vec![
        (
            "autoscaling CreateLaunchConfiguration",
            with(launch.clone(), json!({"UserData": "hunter2"})),
            "created launch_configuration v1",
        ),
        ("autoscaling DeleteLaunchConfiguration", launch, "deleted launch_configuration v1"),
        (
            "autoscaling CreateAutoScalingGroup",
            web(json!({"MinSize": 0, "MaxSize": 5})),
            "created group web",
        ),
        // Nothing but its AWS metadata changes.
        (
            "autoscaling UpdateAutoScalingGroup",
            web(json!({"HealthCheckType": "ELB"})),
            "edited group web",
        ),
        ("autoscaling SuspendProcesses", launching.clone(), "edited group web"),
        ("autoscaling ResumeProcesses", launching, "edited group web"),
        ("autoscaling CreateOrUpdateTags", tags.clone(), "edited group web"),
        ("autoscaling DeleteTags", tags, "edited group web"),
        ("autoscaling PutScalingPolicy", web(simple), "created policy up"),
        ("autoscaling DeletePolicy", web(json!({"PolicyName": "up"})), "deleted policy up"),
        (
            "autoscaling PutScheduledUpdateGroupAction",
            with(sale.clone(), json!({"Recurrence": "0 0 1 1 *", "MaxSize": 9})),
            "created schedule sale",
        ),
        ("autoscaling DeleteScheduledAction", sale, "deleted schedule sale"),
        ("autoscaling DeleteAutoScalingGroup", web(json!({})), "deleted group web"),
        (
            "application RegisterScalableTarget",
            target(json!({"MinCapacity": 0, "MaxCapacity": 5})),
            "created group api",
        ),
        (
            "application TagResource",
            json!({"ResourceARN": arn, "Tags": {"a": "b"}}),
            "edited group api",
        ),
        (
            "application UntagResource",
            json!({"ResourceARN": arn, "TagKeys": ["a"]}),
            "edited group api",
        ),
        ("application PutScalingPolicy", target(steps), "created policy up"),
        (
            "application DeleteScalingPolicy",
            target(json!({"PolicyName": "up"})),
            "deleted policy up",
        ),
        ("application DeregisterScalableTarget", target(json!({})), "deleted group api"),
        ("cloudwatch PutMetricAlarm", alarm, "created alarm busy"),
        ("cloudwatch DisableAlarmActions", busy.clone(), "edited alarm busy"),
        ("cloudwatch EnableAlarmActions", busy.clone(), "edited alarm busy"),
        (
            "cloudwatch SetAlarmState",
            json!({"AlarmName": "busy", "StateValue": "OK"}),
            "edited alarm busy",
        ),
        (
            "cloudwatch TagResource",
            json!({"ResourceARN": alarm_arn, "Tags": [{"Key": "a"}]}),
            "edited alarm busy",
        ),
        (
            "cloudwatch UntagResource",
            json!({"ResourceARN": alarm_arn, "TagKeys": ["a"]}),
            "edited alarm busy",
        ),
        ("cloudwatch DeleteAlarms", busy, "deleted alarm busy"),
    ]
}

#[tokio::test]
async fn every_action_that_changes_a_definition_leaves_a_row() {
    let mut writes = served();
    writes.retain(|it| !it.contains(" Describe") && !it.contains(" List"));
    let listed = calls().into_iter().map(|(action, ..)| action).chain(UNAUDITED);
    assert_eq!(writes, listed.map(str::to_owned).collect());

    let aws = Aws::start().await;
    let mut trail = Trail::from_now(&aws).await;
    for (action, params, row) in calls() {
        aws.send(Call::spelled(action, &params)).await.ok();
        assert_eq!(trail.headlines().await, [row], "{action}");
    }
    let rows = aws.all("/v1/audit").await;
    assert!(rows.iter().all(|row| row["via"] == "aws" && !row.to_string().contains("hunter2")));
    let setting = json!([{"field": "aws.settings.HealthCheckType", "from": null, "to": "ELB"}]);
    assert_eq!(rows[rows.len() - 4]["changes"], setting);
}

#[tokio::test]
async fn an_action_that_changes_nothing_of_a_native_group_leaves_no_row() {
    let aws = Aws::start().await;
    aws.group("web", json!({"min_size": 0, "max_size": 5})).await;
    let mut trail = Trail::from_now(&aws).await;
    aws.web("UpdateAutoScalingGroup", json!({"MaxSize": 5})).await.ok();
    assert_eq!(trail.headlines().await, [""; 0]);
}
