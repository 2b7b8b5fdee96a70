//! Instance refreshes.

use serde_json::{Value, json};

use super::{
    client::{Answer, Aws, column, has},
    fleet::{Fleet, tag},
};
use crate::support::eventually_eq;

const RELEASE: &str = "tidegate:launch:release";

/// A group whose members run `v1`, and whose launch is `v2`.
async fn outdated(size: u32) -> Fleet {
    let fleet =
        Fleet::of(size, json!({"Tags": [tag("tidegate:driver", "fleet"), tag(RELEASE, "v1")]}))
            .await;
    fleet.tag(RELEASE, "v2").await;
    fleet
}

async fn start(aws: &Aws, preferences: Value) -> Answer {
    aws.web("StartInstanceRefresh", json!({"Preferences": preferences})).await
}

/// The newest first.
async fn refreshes(aws: &Aws) -> Value {
    aws.web("DescribeInstanceRefreshes", json!({})).await.ok()["InstanceRefreshes"].take()
}

async fn end_as(aws: &Aws, statuses: &[&str]) {
    eventually_eq(statuses.join(" "), async || column(&refreshes(aws).await, "Status").join(" "))
        .await;
}

/// The fewest and the most members that there have been, since the first `size` were created.
fn extremes(fleet: &Fleet, size: usize) -> (usize, usize) {
    let (mut count, mut counts) = (0, Vec::new());
    for call in fleet.provider.site("web").calls {
        count += usize::from(call.text.starts_with("create"));
        count -= usize::from(call.text.starts_with("delete"));
        counts.push(count);
    }
    let since: Vec<_> = counts.into_iter().skip_while(|count| *count < size).collect();
    (*since.iter().min().unwrap(), *since.iter().max().unwrap())
}

/// It starts a new member, and then waits for an hour.
fn slow() -> Value {
    json!({"MinHealthyPercentage": 100, "InstanceWarmup": 3600})
}

#[tokio::test]
async fn a_refresh_stays_within_its_percentages() {
    for (min, max, allowed) in [(50, 100, 2..=4), (100, 150, 4..=6), (100, 100, 4..=5)] {
        let fleet = outdated(4).await;
        let range = json!({"MinHealthyPercentage": min.to_string(), "MaxHealthyPercentage": max.to_string()});
        let id = start(&fleet, range.clone()).await.ok()["InstanceRefreshId"].take();
        end_as(&fleet, &["Successful"]).await;
        let done =
            json!({"InstanceRefreshId": id, "PercentageComplete": "100", "Preferences": range});
        has(&refreshes(&fleet).await[0], &done);
        assert_eq!(fleet.running("release"), ["v2"; 4]);
        let (fewest, most) = extremes(&fleet, 4);
        assert!(allowed.contains(&fewest) && allowed.contains(&most), "{fewest} to {most}");
        // Its preferences held only for it.
        assert_eq!(fleet.native().await["rollout"], Value::Null);
    }
}

#[tokio::test]
async fn instances_that_match_are_replaced_unless_they_are_skipped() {
    let fleet = outdated(1).await;
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 2})).await.ok();
    fleet.shows("LifecycleState", &["InService"; 2]).await;
    let mut statuses = Vec::new();
    for (skips, deleted) in [(true, 1), (true, 1), (false, 3)] {
        start(&fleet, json!({"SkipMatching": skips})).await.ok();
        statuses.push("Successful");
        end_as(&fleet, &statuses).await;
        assert_eq!(fleet.provider.site("web").calls_of("delete").len(), deleted);
    }
}

#[tokio::test]
async fn a_protected_instance_is_waited_for_skipped_or_replaced() {
    let fleet = outdated(2).await;
    let protect = json!({"InstanceIds": ["web-0"], "ProtectedFromScaleIn": true});
    fleet.web("SetInstanceProtection", protect).await.ok();
    start(&fleet, json!({})).await.ok();
    let waits = async || {
        refreshes(&fleet).await[0]["StatusReason"].to_string().contains("web-0 is protected")
    };
    eventually_eq(true, waits).await;
    start(&fleet, json!({})).await.fails("InstanceRefreshInProgress", "cancel");
    fleet.web("CancelInstanceRefresh", json!({})).await.ok();
    fleet
        .web("CancelInstanceRefresh", json!({}))
        .await
        .fails("ActiveInstanceRefreshNotFound", "web");

    start(&fleet, json!({"ScaleInProtectedInstances": "Ignore"})).await.ok();
    end_as(&fleet, &["Successful", "Cancelled"]).await;
    assert_eq!(fleet.running("release"), ["v1", "v2"]);
    start(&fleet, json!({"ScaleInProtectedInstances": "Refresh"})).await.ok();
    end_as(&fleet, &["Successful", "Successful", "Cancelled"]).await;
    assert_eq!(fleet.running("release"), ["v2", "v2"]);
}

#[tokio::test]
async fn no_old_instance_goes_during_the_warm_up_and_a_rollback_removes_the_new_one() {
    let fleet = outdated(2).await;
    start(&fleet, slow()).await.ok();
    fleet.shows("LifecycleState", &["InService"; 3]).await;
    fleet.provider.gets("web", 3, "list").await;
    assert_eq!(fleet.running("release"), ["v1", "v1", "v2"]);

    let process = json!({"ScalingProcesses": ["InstanceRefresh"]});
    for (action, state) in [("SuspendProcesses", "paused"), ("ResumeProcesses", "running")] {
        fleet.web(action, process.clone()).await.ok();
        assert_eq!(fleet.native().await["rollout_status"]["state"], state);
    }
    fleet.web("RollbackInstanceRefresh", json!({})).await.ok();
    end_as(&fleet, &["RollbackSuccessful"]).await;
    assert_eq!(fleet.running("release"), ["v1", "v1"]);
    fleet.web("SuspendProcesses", process).await.ok();
    start(&fleet, slow()).await.fails("ValidationError", "suspended");
}

#[tokio::test]
async fn an_alarm_fails_a_refresh_or_rolls_it_back() {
    for (rolls_back, status) in [(false, "Failed"), (true, "RollbackSuccessful")] {
        let fleet = outdated(1).await;
        let mut guarded = slow();
        guarded["AlarmSpecification"] = json!({"Alarms": ["shop errors"]});
        guarded["AutoRollback"] = rolls_back.into();
        start(&fleet, guarded.clone()).await.fails("ValidationError", "no alarm shop errors");
        let alarm = json!({
            "AlarmName": "shop errors", "Namespace": "Shop", "MetricName": "Errors", "Statistic": "Sum",
            "Period": 10, "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold",
            "Threshold": 1, "TreatMissingData": "notBreaching",
        });
        fleet.cloudwatch("PutMetricAlarm", alarm).await.ok();
        let state = |value| json!({"AlarmName": "shop errors", "StateValue": value});
        fleet.cloudwatch("SetAlarmState", state("OK")).await.ok();
        start(&fleet, guarded).await.ok();
        fleet.shows("LifecycleState", &["InService"; 2]).await;
        fleet.cloudwatch("SetAlarmState", state("ALARM")).await.ok();
        end_as(&fleet, &[status]).await;

        // Its end is still known after the next release.
        fleet.tag(RELEASE, "v3").await;
        start(&fleet, json!({})).await.ok();
        end_as(&fleet, &["Successful", status]).await;
        assert_eq!(fleet.running("release"), ["v3"]);
    }
}

/// How many members have been created and deleted, after a few more rounds.
async fn turnover(fleet: &Fleet) -> (usize, usize) {
    fleet.provider.gets("web", 3, "list").await;
    let site = fleet.provider.site("web");
    (site.calls_of("create").len(), site.calls_of("delete").len())
}

/// Makes every member older than the shortest `MaxInstanceLifetime`, and then sets that.
async fn outlive(fleet: &Fleet) {
    fleet.db.execute("UPDATE members SET created_at = created_at - interval '2 days'").await;
    fleet.web("UpdateAutoScalingGroup", json!({"MaxInstanceLifetime": 86_400})).await.ok();
}

#[tokio::test]
async fn suspending_launch_or_terminate_holds_a_refresh_and_replacement_by_age() {
    for (name, by_age) in
        [("Launch", false), ("Terminate", false), ("Launch", true), ("Terminate", true)]
    {
        let fleet = outdated(1).await;
        // It pauses the group too, and holds no replacement.
        let both = json!({"ScalingProcesses": [name, "AlarmNotification"]});
        fleet.web("SuspendProcesses", both).await.ok();
        if by_age {
            outlive(&fleet).await;
        } else {
            start(&fleet, json!({})).await.ok();
            let reason = async || refreshes(&fleet).await[0]["StatusReason"].to_string();
            eventually_eq(true, async || reason().await.contains("is suspended")).await;
        }
        assert_eq!(turnover(&fleet).await, (1, 0), "{name}");
        fleet.web("ResumeProcesses", json!({"ScalingProcesses": [name]})).await.ok();
        eventually_eq("v2".to_owned(), async || fleet.running("release").join(" ")).await;
    }
}

#[tokio::test]
async fn a_failed_refresh_holds_up_no_replacement_by_age_and_can_be_cancelled() {
    let fleet = outdated(1).await;
    let running = async || fleet.running("release").join(" ");
    start(&fleet, slow()).await.ok();
    fleet.shows("LifecycleState", &["InService"; 2]).await;
    fleet.provider.with("web", |site| site.members.get_mut("web-1").unwrap().state = "failed");
    end_as(&fleet, &["Failed"]).await;
    fleet.shows("InstanceId", &["web-0"]).await;

    outlive(&fleet).await;
    fleet.shows("InstanceId", &["web-1"]).await;
    eventually_eq("v1".to_owned(), running).await;
    fleet.web("CancelInstanceRefresh", json!({})).await.ok();
    end_as(&fleet, &["Failed"]).await;
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 2})).await.ok();
    eventually_eq("v1 v2".to_owned(), running).await;
}

fn version(number: u32) -> Value {
    json!({"LaunchTemplate": {"LaunchTemplateName": "shop", "Version": number}})
}

/// Two members run version 1 of a template that has four, and the group names version 2.
async fn behind_its_template() -> Fleet {
    let fleet = Fleet::start().await;
    for (action, image) in [
        ("CreateLaunchTemplate", "v1"),
        ("CreateLaunchTemplateVersion", "v2"),
        ("CreateLaunchTemplateVersion", "v3"),
        ("CreateLaunchTemplateVersion", "v4"),
    ] {
        let data = json!({"LaunchTemplateName": "shop", "LaunchTemplateData": {"ImageId": image}});
        fleet.ec2(action, data).await.ok();
    }
    fleet.create(2, version(1)).await;
    fleet.shows("LifecycleState", &["InService"; 2]).await;
    fleet.web("UpdateAutoScalingGroup", version(2)).await.ok();
    fleet
}

async fn runs(fleet: &Fleet, images: &str) {
    eventually_eq(images.to_owned(), async || fleet.running("ImageId").join(" ")).await;
}

/// Starts a slow refresh, and waits for its first member.
async fn refresh_to(fleet: &Fleet, number: u32) {
    let params = json!({"DesiredConfiguration": version(number), "Preferences": slow()});
    fleet.web("StartInstanceRefresh", params).await.ok();
    runs(fleet, &format!("v1 v1 v{number}")).await;
}

#[tokio::test]
async fn a_rollback_returns_to_the_launch_from_before_and_undoes_only_the_refresh() {
    let fleet = behind_its_template().await;
    // The second one starts after a rollback, when the group still names version 3.
    let mut statuses = Vec::new();
    for to in [3, 4] {
        refresh_to(&fleet, to).await;
        fleet.web("RollbackInstanceRefresh", json!({})).await.ok();
        statuses.push("RollbackSuccessful");
        end_as(&fleet, &statuses).await;
        assert_eq!(fleet.running("ImageId"), ["v1", "v1"]);
    }
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 3})).await.ok();
    runs(&fleet, "v1 v1 v2").await;
}

#[tokio::test]
async fn no_member_starts_from_the_launch_of_a_failed_refresh() {
    let fleet = behind_its_template().await;
    refresh_to(&fleet, 3).await;
    fleet.provider.with("web", |site| site.members.get_mut("web-2").unwrap().state = "failed");
    end_as(&fleet, &["Failed"]).await;
    runs(&fleet, "v1 v1").await;
    for (size, images) in [(3, "v1 v1 v2"), (0, ""), (1, "v2")] {
        fleet
            .web("UpdateAutoScalingGroup", json!({"MinSize": 0, "DesiredCapacity": size}))
            .await
            .ok();
        runs(&fleet, images).await;
    }
}

#[tokio::test]
async fn a_scale_out_during_a_paused_refresh_starts_from_the_launch_from_before() {
    let fleet = behind_its_template().await;
    refresh_to(&fleet, 3).await;
    fleet.web("SuspendProcesses", json!({"ScalingProcesses": ["InstanceRefresh"]})).await.ok();
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 4})).await.ok();
    eventually_eq(true, async || fleet.running("ImageId").contains(&"v2".to_owned())).await;
    assert_eq!(fleet.running("ImageId").iter().filter(|it| *it == "v3").count(), 1);
}

#[tokio::test]
async fn what_a_refresh_cannot_do_is_refused_by_name() {
    let fleet = outdated(1).await;
    let aside = json!({"InstanceIds": ["web-0"], "ShouldDecrementDesiredCapacity": true});
    fleet.web("EnterStandby", aside).await.ok();
    for (name, value) in [
        ("CheckpointPercentages", json!([50, 100])),
        ("MinHealthyPercentage", json!(101)),
        ("StandbyInstances", json!("Terminate")),
        ("StandbyInstances", json!("Wait")),
    ] {
        let mut preferences = json!({"StandbyInstances": "Ignore"});
        preferences[name] = value;
        start(&fleet, preferences).await.fails("ValidationError", name);
    }
    assert_eq!(refreshes(&fleet).await, "");
}

#[tokio::test]
async fn without_a_driver_a_refresh_is_over_at_once() {
    let aws = Aws::start().await;
    aws.create_web(json!({})).await;
    let template = json!({"LaunchTemplate": {"LaunchTemplateName": "shop", "Version": "2"}});
    for _ in 0..11 {
        aws.web("StartInstanceRefresh", json!({"DesiredConfiguration": template})).await.ok();
    }
    end_as(&aws, &["Successful"; 10]).await;
    has(&aws.described("web").await, &template);
}
