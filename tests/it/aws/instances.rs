//! Protection, standby, termination and health replacement.

use serde_json::{Value, json};

use super::{
    client::{Aws, column, has},
    fleet::Fleet,
};
use crate::{reconciler::reaches, support::eventually_eq};

const STATE: &str = "LifecycleState";
const PROTECTED: &str = "ProtectedFromScaleIn";
const TERMINATE: &str = "TerminateInstanceInAutoScalingGroup";

fn standby(ids: &[&str], decrements: bool) -> Value {
    json!({"InstanceIds": ids, "ShouldDecrementDesiredCapacity": decrements})
}

#[tokio::test]
async fn protected_instances_outlast_a_scale_in_and_a_call_is_taken_whole() {
    let fleet = Fleet::of(3, json!({})).await;
    let protect = async |ids: &[&str]| {
        fleet.web("SetInstanceProtection", json!({"InstanceIds": ids, PROTECTED: true})).await
    };
    protect(&["web-0", "web-7"]).await.fails("ValidationError", "not part of Auto Scaling group");
    protect(&[]).await.fails("ValidationError", "InstanceIds");
    protect(&["web-1", "web-2"]).await.ok();
    fleet.shows(PROTECTED, &["false", "true", "true"]).await;
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 1})).await.ok();
    fleet.shows("InstanceId", &["web-1", "web-2"]).await;
}

#[tokio::test]
async fn new_instances_are_protected_until_that_is_taken_away() {
    let fleet = Fleet::of(1, json!({})).await;
    let grow = json!({"NewInstancesProtectedFromScaleIn": true, "DesiredCapacity": 3});
    fleet.web("UpdateAutoScalingGroup", grow).await.ok();
    fleet.shows(PROTECTED, &["false", "true", "true"]).await;
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 0})).await.ok();
    let release = json!({"InstanceIds": ["web-2"], PROTECTED: false});
    fleet.web("SetInstanceProtection", release).await.ok();
    fleet.shows("InstanceId", &["web-1"]).await;
}

#[tokio::test]
async fn standby_lowers_the_size_once_and_leaving_it_raises_it() {
    let fleet =
        Fleet::of(3, json!({"MinSize": 1, "MaxSize": 3, "LoadBalancerNames": ["edge"]})).await;
    let all = standby(&["web-0", "web-1", "web-2"], true);
    fleet.web("EnterStandby", all).await.fails("ValidationError", "lower MinSize");
    let two = standby(&["web-0", "web-1"], true);
    let activities = fleet.web("EnterStandby", two.clone()).await.ok()["Activities"].take();
    assert!(column(&activities, "Description")[1].contains("web-1"), "{activities}");
    fleet.web("EnterStandby", two).await.fails("ValidationError", "not in service");
    fleet.shows(STATE, &["Standby", "Standby", "InService"]).await;
    assert_eq!(fleet.size("web").await, 1);

    fleet.web("ExitStandby", json!({"InstanceIds": ["web-0", "web-1"]})).await.ok();
    assert_eq!(fleet.size("web").await, 3);
    fleet.provider.serves("web", 0..3).await;

    fleet.web("EnterStandby", standby(&["web-0"], false)).await.ok();
    fleet.shows(STATE, &["Standby", "InService", "InService", "InService"]).await;
    for (id, words) in [("web-0", "raise MaxSize"), ("web-1", "not in Standby")] {
        fleet
            .web("ExitStandby", json!({"InstanceIds": [id]}))
            .await
            .fails("ValidationError", words);
    }
    let rest = standby(&["web-1", "web-2", "web-3"], false);
    fleet.web("EnterStandby", rest).await.fails("ValidationError", "max_size");
}

#[tokio::test]
async fn a_terminated_instance_is_replaced_unless_the_size_falls_with_it() {
    let fleet = Fleet::of(2, json!({"MinSize": 1})).await;
    let terminate = async |id: &str, decrements: bool| {
        let params = json!({"InstanceId": id, "ShouldDecrementDesiredCapacity": decrements});
        fleet.scaling(TERMINATE, params).await
    };
    let activity = terminate("web-0", true).await.ok()["Activity"].take();
    has(&activity, &json!({"AutoScalingGroupName": "web"}));
    let listed =
        fleet.web("DescribeScalingActivities", json!({"ActivityIds": [activity["ActivityId"]]}));
    assert_eq!(listed.await.ok()["Activities"][0]["Description"], activity["Description"]);
    terminate("web-0", true).await.fails("ValidationError", "web-0");
    fleet.shows("InstanceId", &["web-1"]).await;

    terminate("web-1", true).await.fails("ValidationError", "MinSize");
    terminate("web-1", false).await.ok();
    fleet.shows("InstanceId", &["web-0"]).await;
    terminate("i-0123", false).await.fails("ValidationError", "not found");
}

#[tokio::test]
async fn a_failed_instance_stays_while_replacing_it_is_suspended() {
    let fleet = Fleet::of(3, json!({})).await;
    for (deleted, name) in ["ReplaceUnhealthy", "Terminate"].into_iter().enumerate() {
        let process = json!({"ScalingProcesses": [name]});
        fleet.web("SuspendProcesses", process.clone()).await.ok();
        fleet.provider.with("web", |site| site.members.get_mut("web-1").unwrap().state = "failed");
        fleet.shows("HealthStatus", &["Healthy", "Unhealthy", "Healthy"]).await;
        fleet.provider.gets("web", 3, "list").await;
        assert_eq!(fleet.provider.site("web").calls_of("delete").len(), deleted, "{name}");

        fleet.web("ResumeProcesses", process).await.ok();
        reaches(&fleet, "web", 3).await;
    }
    fleet.patch("/v1/groups/web", json!({"repair": {"enabled": false}})).await.ok();
    let suspended = &fleet.described("web").await["SuspendedProcesses"];
    assert_eq!(column(suspended, "ProcessName"), ["ReplaceUnhealthy"]);
}

async fn pause(fleet: &Fleet, directions: &[&str]) {
    fleet.patch("/v1/groups/web", json!({"paused": directions})).await.ok();
}

/// Fails a member, and waits until it has been deleted.
async fn is_repaired(fleet: &Fleet) {
    fleet.provider.with("web", |site| site.members.get_mut("web-1").unwrap().state = "failed");
    eventually_eq(1, async || fleet.provider.site("web").calls_of("delete").len()).await;
}

#[tokio::test]
async fn a_native_pause_keeps_no_failed_instance_whatever_else_is_suspended() {
    let fleet = Fleet::of(3, json!({})).await;
    pause(&fleet, &["scale_out", "scale_in"]).await;
    for action in ["SuspendProcesses", "ResumeProcesses"] {
        fleet.web(action, json!({"ScalingProcesses": ["AZRebalance"]})).await.ok();
    }
    is_repaired(&fleet).await;
}

#[tokio::test]
async fn a_suspension_does_not_come_back_with_a_later_pause() {
    let fleet = Fleet::of(3, json!({})).await;
    fleet.web("SuspendProcesses", json!({"ScalingProcesses": ["Terminate"]})).await.ok();
    pause(&fleet, &[]).await;
    pause(&fleet, &["scale_in"]).await;
    fleet.tag("team", "shop").await;
    is_repaired(&fleet).await;
}

#[tokio::test]
async fn a_suspension_that_the_first_release_stored_stays_only_a_pause() {
    let fleet = Fleet::of(3, json!({})).await;
    pause(&fleet, &["scale_in"]).await;
    fleet.keep_as_first_release(json!({})).await;
    let sql = r#"UPDATE annexes SET document = document::jsonb || '{"suspended": ["Terminate"]}'
                 WHERE group_id IS NOT NULL"#;
    fleet.db.execute(sql).await;
    fleet.tag("team", "shop").await;
    fleet.web("SuspendProcesses", json!({"ScalingProcesses": ["AZRebalance"]})).await.ok();
    is_repaired(&fleet).await;
}

#[tokio::test]
async fn instances_that_are_only_names_cannot_be_acted_on() {
    let aws = Aws::start().await;
    aws.create_web(json!({})).await;
    aws.web("EnterStandby", standby(&["web-0"], true)).await.fails("ValidationError", "only names");
    assert_eq!(aws.size("web").await, 20);
}
