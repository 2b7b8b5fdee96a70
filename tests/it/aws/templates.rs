//! Launch templates.

use serde_json::{Value, json};

use super::{
    client::{Answer, Aws, column, has, merged},
    fleet::{Fleet, tag},
};

async fn shop(aws: &Aws, action: &str, params: Value) -> Answer {
    aws.ec2(action, merged(json!({"LaunchTemplateName": "shop"}), params)).await
}

fn image(id: &str) -> Value {
    json!({"LaunchTemplateData": {"ImageId": id}})
}

fn version(version: &str) -> Value {
    json!({"LaunchTemplate": {"LaunchTemplateName": "shop", "Version": version}})
}

#[tokio::test]
async fn a_template_keeps_its_versions_in_ec2s_words() {
    let aws = Aws::start().await;
    let first = json!({
        "ClientToken": "a", "TagSpecification.1.Tag.1.Key": "team",
        "LaunchTemplateData": {
            "ImageId": "ami-1", "KeyName": "ops", "BlockDeviceMapping.1.Ebs.VolumeSize": 20,
            "NetworkInterface.1.SecurityGroupId.1": "sg-1",
        },
    });
    let made =
        shop(&aws, "CreateLaunchTemplate", first.clone()).await.ok()["launchTemplate"].take();
    assert_eq!(shop(&aws, "CreateLaunchTemplate", first).await.ok()["launchTemplate"], made);
    let again = shop(&aws, "CreateLaunchTemplate", image("ami-1")).await;
    again.fails("InvalidLaunchTemplateName.AlreadyExistsException", "shop");

    let second =
        json!({"ClientToken": "b", "SourceVersion": 1, "LaunchTemplateData": {"KeyName": ""}});
    for _and_its_retry in 0..2 {
        let made = shop(&aws, "CreateLaunchTemplateVersion", second.clone()).await.ok();
        has(
            &made["launchTemplateVersion"],
            &json!({"versionNumber": "2", "defaultVersion": "false"}),
        );
    }
    let latest =
        json!({"LaunchTemplateId": made["launchTemplateId"], "LaunchTemplateVersion.1": "$Latest"});
    let found = aws.ec2("DescribeLaunchTemplateVersions", latest).await.ok();
    let data = json!({
        "imageId": "ami-1", "blockDeviceMappingSet": [{"ebs": {"volumeSize": "20"}}],
        "networkInterfaceSet": [{"groupSet": {"groupId": "sg-1"}}],
    });
    assert_eq!(found["launchTemplateVersionSet"][0]["launchTemplateData"], data);

    let one = json!({"LaunchTemplateVersion.1": 1});
    shop(&aws, "DeleteLaunchTemplateVersions", one.clone())
        .await
        .fails("InvalidParameterValue", "default");
    shop(&aws, "ModifyLaunchTemplate", json!({"SetDefaultVersion": 2})).await.ok();
    shop(&aws, "DeleteLaunchTemplateVersions", one.clone()).await.ok();
    let gone = shop(&aws, "DescribeLaunchTemplateVersions", one).await;
    gone.fails("InvalidLaunchTemplateId.VersionNotFound", "no version 1");

    aws.ec2("CreateLaunchTemplate", json!({"LaunchTemplateName": "other"})).await.ok();
    let filter = json!({"Filter.1.Name": "tag-key", "Filter.1.Value.1": "te*"});
    let found = aws.ec2("DescribeLaunchTemplates", filter).await.ok();
    assert_eq!(column(&found["launchTemplates"], "launchTemplateName"), ["shop"]);
    let configurations = aws.scaling("DescribeLaunchConfigurations", json!({})).await.ok();
    assert_eq!(configurations["LaunchConfigurations"], "");
    shop(&aws, "DeleteLaunchTemplate", json!({})).await.ok();
    let by_id = json!({"LaunchTemplateId.1": made["launchTemplateId"]});
    aws.ec2("DescribeLaunchTemplates", by_id)
        .await
        .fails("InvalidLaunchTemplateId.NotFound", "lt-");
}

#[tokio::test]
async fn new_members_start_from_the_version_that_their_group_names() {
    let fleet = Fleet::start().await;
    let id = shop(&fleet, "CreateLaunchTemplate", image("v1")).await.ok()["launchTemplate"]["launchTemplateId"].take();
    // A maintenance policy is a native rollout, which must not start by itself.
    let policy = json!({"InstanceMaintenancePolicy": {"MinHealthyPercentage": 100, "MaxHealthyPercentage": 200}});
    fleet.create(1, merged(version("$Latest"), policy)).await;
    fleet.shows("LifecycleState", &["InService"]).await;
    shop(&fleet, "CreateLaunchTemplateVersion", image("v2")).await.ok();
    fleet.web("SetDesiredCapacity", json!({"DesiredCapacity": 2})).await.ok();
    fleet.shows("LifecycleState", &["InService"; 2]).await;
    assert_eq!(fleet.running("ImageId"), ["v1", "v2"]);
    assert_eq!(fleet.native().await["rollout_status"], Value::Null);
    let group = fleet.described("web").await;
    assert_eq!(group["LaunchTemplate"]["LaunchTemplateId"], id);
    assert_eq!(column(&group["Tags"], "Key"), ["tidegate:driver"]);

    let launch = async || fleet.native().await["launch"].take();
    fleet.web("UpdateAutoScalingGroup", version("3")).await.fails("ValidationError", "Version");
    let mistyped = json!({"LaunchTemplate": {"LaunchTemplateName": "shpo"}});
    let refused = fleet.web("UpdateAutoScalingGroup", mistyped).await;
    refused.fails("ValidationError", "names no launch template");
    fleet.web("UpdateAutoScalingGroup", version("$Default")).await.ok();
    assert_eq!(launch().await, json!({"ImageId": "v1"}));
    shop(&fleet, "ModifyLaunchTemplate", json!({"SetDefaultVersion": 2})).await.ok();
    assert_eq!(launch().await, json!({"ImageId": "v2"}));

    // A native edit shows as a tag, which lies over the template until it is deleted.
    fleet.patch("/v1/groups/web", json!({"launch": {"ImageId": "hotfix"}})).await.ok();
    fleet.tag("team", "shop").await;
    assert_eq!(launch().await, json!({"ImageId": "hotfix"}));
    let hotfix = json!({"Tags": [tag("tidegate:launch:ImageId", "hotfix")]});
    fleet.scaling("DeleteTags", hotfix).await.ok();
    shop(&fleet, "DeleteLaunchTemplate", json!({})).await.ok();
    fleet.tag("team", "ops").await;
    assert_eq!(launch().await, json!({"ImageId": "v2"}));
}

#[tokio::test]
async fn what_a_container_cannot_be_given_is_refused_by_name() {
    // The group has no members, and the socket is a file of the test's that does not exist.
    let folder = tempfile::TempDir::new().unwrap();
    let config = format!(
        "[drivers.engine]\nkind = 'docker'\nurl = 'unix://{}/none'",
        folder.path().display()
    );
    let aws = Aws::start_with(|launch| launch.config(&config)).await;
    let data = json!({"LaunchTemplateData": {"ImageId": "nginx:1", "InstanceType": "t4g.nano"}});
    shop(&aws, "CreateLaunchTemplate", data).await.ok();
    let tags = [tag("tidegate:driver", "engine"), tag("tidegate:launch:command", r#"["nginx"]"#)];
    aws.create_web(merged(version("$Latest"), json!({"DesiredCapacity": 0, "Tags": tags}))).await;
    for (data, words) in [
        (json!({"ImageId": "nginx:2", "UserData": "aGk="}), "UserData"),
        (json!({"ImageId": "no image"}), "must name an image"),
    ] {
        let answer =
            shop(&aws, "CreateLaunchTemplateVersion", json!({"LaunchTemplateData": data})).await;
        answer.fails("InvalidParameterValue", words);
    }
    let launch = json!({"image": "nginx:1", "command": ["nginx"]});
    assert_eq!(aws.get("/v1/groups/web").await.ok()["launch"], launch);
}

#[tokio::test]
async fn a_group_follows_no_template_that_was_made_after_it_named_one() {
    let fleet = Fleet::of(1, json!({})).await;
    let launch = async || fleet.native().await["launch"].take();
    let before = launch().await;
    fleet.keep_as_first_release(version("7")).await;
    fleet.tag("team", "shop").await;
    fleet.web("UpdateAutoScalingGroup", version("$Latest")).await.ok();
    shop(&fleet, "CreateLaunchTemplate", image("v1")).await.ok();
    assert_eq!(launch().await, before);

    fleet.keep_as_first_release(version("$Latest")).await;
    fleet.web("UpdateAutoScalingGroup", json!({"MaxSize": 9})).await.ok();
    shop(&fleet, "CreateLaunchTemplateVersion", image("v2")).await.ok();
    assert_eq!(launch().await, before);

    fleet.web("UpdateAutoScalingGroup", version("$Latest")).await.ok();
    assert_eq!(launch().await, json!({"ImageId": "v2"}));
}
