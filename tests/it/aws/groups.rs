//! Groups, with their tags, instances and launch configurations.

use serde_json::{Value, json};

use super::client::{Aws, column, has, merged};
use crate::support::eventually_eq;

/// Every item of a list, two at a time.
async fn paged(aws: &Aws, action: &str, list: &str, member: &str) -> Vec<String> {
    let (mut found, mut token) = (Vec::new(), Value::Null);
    for _ in 0..20 {
        let page = aws.scaling(action, json!({"MaxRecords": 2, "NextToken": token})).await.ok();
        let items = column(&page[list], member);
        assert!(items.len() <= 2);
        found.extend(items);
        token = page["NextToken"].clone();
        if token.is_null() {
            return found;
        }
    }
    panic!("{action} has no last page");
}

#[tokio::test]
async fn a_group_is_native_and_native_edits_show_as_drift() {
    let aws = Aws::start().await;
    let described = json!({
        "AvailabilityZones": ["eu-1a", "eu-1b"],
        "LaunchTemplate": {"LaunchTemplateName": "a <b> & c", "Version": "$Latest"},
        "TerminationPolicies": ["OldestInstance", "Default"],
    });
    let tags = json!({"Tags": [{"Key": "team", "Value": "shop", "PropagateAtLaunch": true}]});
    aws.create_web(merged(described.clone(), tags)).await;
    aws.web("UpdateAutoScalingGroup", json!({"MinSize": 1})).await.ok();
    let native = aws.get("/v1/groups/web").await.ok();
    has(&native, &json!({"cooldown": 300, "labels": {"team": "shop"}, "scale_in_order": "oldest"}));
    let group = aws.described("web").await;
    has(&group, &described);
    has(&group["Tags"][0], &json!({"Key": "team", "PropagateAtLaunch": "true"}));
    assert_eq!(column(&group["Instances"], "LifecycleState"), ["InService"; 20]);

    let edit = json!({
        "max_size": 5, "labels": {"team": "ops"}, "scale_in_order": "newest",
        "paused": ["scale_in"],
    });
    aws.patch("/v1/groups/web", edit).await.ok();
    let group = aws.described("web").await;
    has(
        &group,
        &json!({"MaxSize": "5", "DesiredCapacity": "5", "TerminationPolicies": ["Default"]}),
    );
    assert_eq!(column(&group["Tags"], "Value"), ["ops"]);
    assert_eq!(column(&group["SuspendedProcesses"], "ProcessName"), ["Terminate"]);

    aws.web("DeleteAutoScalingGroup", json!({})).await.fails("ResourceInUse", "ForceDelete");
    aws.web("DeleteAutoScalingGroup", json!({"ForceDelete": true})).await.ok();
    aws.web("DeleteAutoScalingGroup", json!({})).await.fails("ValidationError", "not found");
    aws.group("web", json!({"min_size": 1, "max_size": 2})).await;
    has(&aws.described("web").await, &json!({"MinSize": "1", "LaunchTemplate": null}));
}

#[tokio::test]
async fn a_refused_call_changes_nothing() {
    let aws = Aws::start().await;
    aws.create_web(json!({"HealthCheckType": "EC2"})).await;
    let before = aws.described("web").await;
    let weighted = json!({"LaunchTemplate": {"Overrides": [{"WeightedCapacity": 2}]}});
    for (name, value) in [
        ("MinSize", json!(101)),
        ("DesiredCapacity", json!("many")),
        ("MaxInstanceLifetime", json!(86400)),
        ("NewInstancesProtectedFromScaleIn", json!(true)),
        ("TerminationPolicies", json!(["ClosestToNextInstanceHour"])),
        ("MixedInstancesPolicy", weighted),
        ("LaunchConfigurationName", json!("missing")),
        ("SettingOfTomorrow", json!(1)),
    ] {
        let params = json!({"HealthCheckType": "ELB", "DefaultCooldown": 1, name: value});
        aws.web("UpdateAutoScalingGroup", params).await.fails("ValidationError", name);
    }
    let again = json!({"MinSize": 0, "MaxSize": 1});
    aws.web("CreateAutoScalingGroup", again).await.fails("AlreadyExists", "web");
    assert_eq!(aws.described("web").await, before);
}

#[tokio::test]
async fn names_that_differ_only_where_we_cannot_stay_apart() {
    let aws = Aws::start().await;
    let names = ["prod/web cpu", "prod web/cpu", "prod-web-cpu", "web ✓"];
    for name in names {
        aws.create_web(json!({"AutoScalingGroupName": name})).await;
        assert_eq!(aws.described(name).await["AutoScalingGroupName"], name);
    }
    let native = column(&aws.all("/v1/groups").await.into(), "name");
    assert_eq!(native.iter().filter(|name| name.starts_with("prod-web-cpu")).count(), 3);
    assert!(
        native
            .iter()
            .any(|name| include_str!("../../../docs/aws.md").contains(&format!("`{name}`")))
    );
    // Not even a name that copies a derived one reaches its group.
    assert_eq!(aws.described(&native[1]).await, Value::Null);
}

#[tokio::test]
async fn every_list_pages_without_gaps_or_repeats() {
    let aws = Aws::start().await;
    let tags: Value = ["x", "y", "z"].iter().map(|key| json!({"Key": key})).collect();
    for name in ["a", "b", "c"] {
        aws.create_web(json!({"AutoScalingGroupName": name, "DesiredCapacity": 3, "Tags": tags}))
            .await;
        aws.scaling("CreateLaunchConfiguration", json!({"LaunchConfigurationName": name}))
            .await
            .ok();
    }
    let abc = ["a", "b", "c"];
    assert_eq!(
        paged(&aws, "DescribeAutoScalingGroups", "AutoScalingGroups", "AutoScalingGroupName").await,
        abc
    );
    assert_eq!(
        paged(
            &aws,
            "DescribeLaunchConfigurations",
            "LaunchConfigurations",
            "LaunchConfigurationName"
        )
        .await,
        abc
    );
    assert_eq!(
        paged(&aws, "DescribeScalingActivities", "Activities", "AutoScalingGroupName").await,
        ["c", "b", "a"]
    );
    assert_eq!(paged(&aws, "DescribeTags", "Tags", "Key").await.concat(), "xyzxyzxyz");
    let instances =
        paged(&aws, "DescribeAutoScalingInstances", "AutoScalingInstances", "InstanceId").await;
    assert_eq!(instances.join(" "), "a-0 a-1 a-2 b-0 b-1 b-2 c-0 c-1 c-2");
    aws.scaling("DescribeTags", json!({"NextToken": "?"}))
        .await
        .fails("InvalidNextToken", "NextToken");

    let some = json!({"InstanceIds": ["b-1", "b-3", "nothing"]});
    let found = aws.scaling("DescribeAutoScalingInstances", some).await.ok();
    assert_eq!(column(&found["AutoScalingInstances"], "InstanceId"), ["b-1"]);
    aws.scaling("DeleteTags", json!({"Tags": [{"ResourceId": "b", "Key": "x"}]})).await.ok();
    let filter = json!({"Filters": [{"Name": "tag-key", "Values": ["x"]}]});
    let found = aws.scaling("DescribeAutoScalingGroups", filter).await.ok();
    assert_eq!(column(&found["AutoScalingGroups"], "AutoScalingGroupName"), ["a", "c"]);
}

#[tokio::test]
async fn a_launch_configuration_is_kept_while_a_group_uses_it() {
    let aws = Aws::start().await;
    let name = json!({"LaunchConfigurationName": "web v1"});
    let whole = merged(name.clone(), json!({"ImageId": "ami-1", "UserData": "A".repeat(20_000)}));
    aws.scaling("CreateLaunchConfiguration", whole.clone()).await.ok();
    aws.scaling("CreateLaunchConfiguration", name.clone()).await.fails("AlreadyExists", "web v1");
    has(
        &aws.scaling("DescribeLaunchConfigurations", json!({})).await.ok()["LaunchConfigurations"]
            [0],
        &whole,
    );

    aws.create_web(name.clone()).await;
    aws.scaling("DeleteLaunchConfiguration", name.clone())
        .await
        .fails("ResourceInUse", "group web");
    aws.web("UpdateAutoScalingGroup", json!({"LaunchTemplate": {"LaunchTemplateName": "t"}}))
        .await
        .ok();
    aws.scaling("DeleteLaunchConfiguration", name.clone()).await.ok();
    aws.scaling("DeleteLaunchConfiguration", name).await.fails("ValidationError", "not found");
}

#[tokio::test]
async fn tags_pick_a_driver_and_instances_show_what_it_reports() {
    let config = r#"
        [drivers.counted]
        kind = "command"
        mode = "count"
        command = ["echo", '{"count": 2, "ready": 1}']

        [drivers.listed]
        kind = "command"
        command = ["echo", '{"members": [{"name": "api-0", "state": "ready"}]}']
    "#;
    let aws = Aws::start_with(|launch| launch.config(config)).await;
    let tag = |key, value| json!({"ResourceId": "web", "Key": key, "Value": value});
    let tags = [tag("tidegate:driver", "counted"), tag("tidegate:launch:ports", "[80]")];
    aws.create_web(json!({"DesiredCapacity": 2, "Tags": tags})).await;
    let native = aws.get("/v1/groups/web").await.ok();
    has(&native, &json!({"driver": "counted", "launch": {"ports": [80]}, "labels": {}}));
    let states =
        async |group| column(&aws.described(group).await["Instances"], "LifecycleState").join(" ");
    eventually_eq("InService Pending".to_owned(), async || states("web").await).await;

    let tags = [tag("tidegate:driver", "listed")];
    aws.create_web(json!({"AutoScalingGroupName": "api", "DesiredCapacity": 1, "Tags": tags}))
        .await;
    eventually_eq("InService".to_owned(), async || states("api").await).await;

    // A tag edit must not turn a number that was set natively into text.
    aws.patch("/v1/groups/web", json!({"launch": {"size": 3}})).await.ok();
    aws.scaling("CreateOrUpdateTags", json!({"Tags": [tag("team", "shop")]})).await.ok();
    assert_eq!(aws.get("/v1/groups/web").await.ok()["launch"], json!({"size": 3}));
    for (key, value) in [("tidegate:driver", "missing"), ("tidegate:drvier", "listed")] {
        let answer = aws.scaling("CreateOrUpdateTags", json!({"Tags": [tag(key, value)]})).await;
        answer.fails("ValidationError", key);
    }
    let upkeep = json!({"ScalingProcesses": ["Launch", "ReplaceUnhealthy"]});
    aws.web("SuspendProcesses", upkeep).await.fails("ValidationError", "ReplaceUnhealthy");
    assert_eq!(aws.get("/v1/groups/web").await.ok()["paused"], json!([]));
}
