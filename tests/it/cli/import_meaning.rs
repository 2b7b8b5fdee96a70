//! What is imported behaves as it did, or is reported.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tidegate::{
    cli::{
        import::{Driver, convert},
        manifest_file,
        yaml::{Document, Tags},
    },
    domain::aws::meaning::launch::Form,
};

use super::{
    Ran,
    import::{convert_json, import, sample},
    offline,
};
use crate::{
    drivers::harness::{build, name},
    support::assert_has,
};

/// The changes of size that a manifest makes on a trace, such as `09:02 3`.
fn changes(manifest: &Value, trace: &str) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("manifest.json");
    fs::write(&file, manifest.to_string()).unwrap();
    let line = format!("simulate -f {} --trace tests/templates/{trace}", file.display());
    let change = |line: &str| {
        let size = line.split_once(" scaled ")?.1.split_once(" to ")?.1.split(':').next()?;
        Some(format!("{} {size}", line.get(11..16)?))
    };
    Ran::from(offline(&line)).ok().out.lines().filter_map(change).collect()
}

/// The manifest and the notes of a template that `edit` has changed.
fn edited(name: &str, edit: impl FnOnce(&mut Value)) -> (Value, String) {
    let mut template = sample(name);
    edit(&mut template);
    let imported = convert_json(&template).unwrap();
    let manifest = imported.manifest.map(|text| manifest_file::parse(&text).unwrap().json);
    (manifest.into(), imported.notes.join("\n"))
}

#[test]
fn a_simple_policys_cooldown_holds_every_simple_policy() {
    assert_eq!(changes(&import("simple-cooldown.yaml", &[]), "spike.csv"), ["09:02 3"]);
}

#[test]
fn a_short_cooldown_replaces_the_groups_for_every_simple_policy() {
    let (manifest, _) = edited("simple-cooldown.yaml", |template| {
        template["Resources"]["Out"]["Properties"]["Cooldown"] = json!(30);
        template["Resources"]["In"]["Properties"]["Cooldown"] = Value::Null;
    });
    // The scale-in has no cooldown of its own, so the group's 5 minutes follow it.
    assert_eq!(changes(&manifest, "spike.csv")[..2], ["09:02 3", "09:03 2"]);
    assert!(changes(&manifest, "spike.csv")[2..].iter().all(|change| change.as_str() >= "09:08"));
}

#[test]
fn an_action_changes_only_the_limit_that_it_names() {
    assert_eq!(changes(&import("one-limit-schedules.yaml", &[]), "idle-morning.csv"), ["08:00 6"]);
}

#[test]
fn an_alarm_with_a_long_period_repeats_every_minute() {
    let (manifest, _) = edited("simple-cooldown.yaml", |template| {
        let resources = template["Resources"].as_object_mut().unwrap();
        resources.remove("Low");
        resources["Web"]["Properties"]["MaxSize"] = json!(20);
        resources["Out"]["Properties"]["Cooldown"] = json!(30);
        resources["High"]["Properties"]["Period"] = json!(300);
        resources["High"]["Properties"]["Threshold"] = json!(10);
    });
    assert_eq!(changes(&manifest, "spike.csv")[..3], ["09:01 3", "09:02 4", "09:03 5"]);
}

#[test]
fn sizes_that_count_no_instances_are_left_out() {
    let ran = Ran::from(offline("import tests/templates/memory-sizes.yaml"));
    assert_eq!(ran.ends(1, &["Web: left out", "its sizes count memory-mib"]).out, "");

    let (manifest, notes) = edited("fleet.cfn.yaml", |template| {
        let mixed = &mut template["Resources"]["Workers"]["Properties"]["MixedInstancesPolicy"];
        mixed["LaunchTemplate"]["Overrides"][0]["WeightedCapacity"] = json!(4);
    });
    assert_has(&manifest["groups"], json!([{"name": "Web"}]));
    assert!(notes.contains("its sizes count units of WeightedCapacity"), "{notes}");
}

#[test]
fn orders_tags_and_references_are_each_kept_or_noted() {
    let notes = [
        "left out one of Tags: Name.Value: needs --parameter AWS::StackName=VALUE",
        "Busy: to do: in Dimensions, Lb stands in for a name",
    ];
    let manifest = import("oldest-and-ref.yaml", &notes);
    assert_eq!(manifest["groups"][0]["labels"], json!({"team": "shop"}));
    assert_eq!(manifest["groups"][0]["scale_in_order"], "oldest");

    let (manifest, notes) = edited("oldest-and-ref.yaml", |template| {
        template["Resources"]["Lb"]["Properties"] = json!({"LoadBalancerName": "front"});
    });
    assert_eq!(manifest["alarms"][0]["metric"]["labels"], json!({"LoadBalancerName": "front"}));
    assert!(!notes.contains("stands in"), "{notes}");
}

#[test]
fn a_group_keeps_its_launch_hooks_lifetime_and_rolling_update() {
    let notes = [
        "Machine: left out SecurityGroupIds: Firewall.GroupId is known only",
        "Machine: left out KeyName",
        "to do: for Shop of its TargetGroupARNs",
        "LifecycleHookSpecificationList: a group has one hook for launching",
        "AutoScalingRollingUpdate.MinSuccessfulInstancesPercent: no counterpart",
        "Drain: left out NotificationTargetARN",
        "Workers: works differently: InstanceMaintenancePolicy",
        "Ahead: works differently: it forecasts",
    ];
    let groups = import("fleet.cfn.yaml --driver cloud --launch ec2", &notes)["groups"].take();
    let web = json!({
        "launch": {"image_id": "ami-1", "instance_type": "m7g.large", "user_data_base64": "aGk="},
        "max_member_age": 604_800, "settle_timeout": 450, "protect_new_members": true,
        "rollout": {"max_surge": 2, "max_unavailable": 1, "canary": 0, "on_failure": "roll_back"},
        "hooks": {
            "before_ready": {"timeout": 120, "on_timeout": "abandon"},
            "before_delete": {"timeout": 3600, "on_timeout": "continue"},
        },
        "policies": [{
            "target_value": 40, "disable_scale_in": true, "cooldown": 0,
            "metric": {"name": "AWS/EC2/CPUUtilization"},
            "forecast": {"mode": "scale", "start_up": 600},
        }],
    });
    let workers = json!({
        "launch": {
            "launch_template": {"name": "batch", "version": "3"},
            "instance_type": ["c7g.large", "c6g.large"],
        },
        "rollout": {"max_surge": "50%", "max_unavailable": 0},
    });
    assert_has(&groups, json!([web, workers]));

    let as_written = import("fleet.cfn.yaml --driver script", &[]);
    assert_has(&as_written["groups"][0]["launch"], json!({"ImageId": "ami-1", "KeyName": "ops"}));
    let notes =
        ["left out UpdatePolicy: only a group with a driver", "left out its launch template"];
    assert_eq!(import("fleet.cfn.yaml", &notes)["groups"][0].get("rollout"), None);
}

#[test]
fn the_ec2_driver_takes_an_imported_launch_or_a_note_says_what_it_lacks() {
    let config = "[drivers.cloud]\nkind = 'ec2'\nregion = 'a'\nurl = 'unix:///unused'\n\
                  access_key_id = 'id'\nsecret_access_key = 'secret'";
    let driver = build(config).unwrap().catalogue().drivers[&name("cloud")].clone();
    let refusals = |template: &Value| {
        let document = Document::parse("template", &template.to_string(), Tags::AsMaps).unwrap();
        let cloud = Driver { name: name("cloud"), form: Form::Ec2 };
        let imported = convert(&document, &[], Some(cloud)).unwrap();
        let manifest = manifest_file::parse(&imported.manifest.unwrap()).unwrap().json;
        let groups = manifest["groups"].as_array().unwrap().iter();
        let launches = groups.map(|it| it["launch"].as_object().cloned().unwrap_or_default());
        let refused = launches.filter(|launch| driver.check_launch(launch).is_err()).count();
        (refused, imported.notes.iter().filter(|it| it.contains("will refuse")).count())
    };
    let mut template = sample("fleet.cfn.yaml");
    assert_eq!(refusals(&template), (0, 0));
    let data = &mut template["Resources"]["Machine"]["Properties"]["LaunchTemplateData"];
    data["ImageId"] = json!({"Ref": "LatestImage"});
    template["Parameters"]["LatestImage"] = json!({"Type": "String"});
    assert_eq!(refusals(&template), (1, 1));
    assert_eq!(refusals(&sample("api.hot.yaml")), (1, 1));
}

#[test]
fn a_replacing_update_and_heats_rolling_updates_become_rollouts() {
    let (manifest, _) = edited("fleet.cfn.yaml", |template| {
        let policy = &mut template["Resources"]["Web"]["UpdatePolicy"];
        policy["AutoScalingReplacingUpdate"] = json!({"WillReplace": true});
    });
    assert_has(
        &manifest["groups"][0]["rollout"],
        json!({"max_surge": "100%", "max_unavailable": 0}),
    );

    for (kept, surge, unavailable) in [(0, 0, 2), (1, 2, 0)] {
        let (manifest, notes) = edited("api.hot.yaml", |template| {
            template["resources"]["api"]["properties"]["rolling_updates"] =
                json!({"max_batch_size": 2, "min_in_service": kept, "pause_time": 30});
        });
        let rollout =
            json!({"max_surge": surge, "max_unavailable": unavailable, "on_failure": "pause"});
        assert_has(&manifest["groups"][0]["rollout"], rollout);
        assert!(notes.contains("left out pause_time"), "{notes}");
    }
}

#[test]
fn scalable_targets_become_groups() {
    let notes = [
        "Api: to do: in ResourceId, Service stands in",
        "left out one of ScheduledActions: often.Schedule: is a rate, which needs a StartTime",
        "Reads: works differently: dynamodb:table:ReadCapacityUnits may be no count of instances",
    ];
    let manifest = import("service.cfn.yaml --driver swarm", &notes);
    let api = json!({
        "name": "Api", "min_size": 2, "max_size": 10, "driver": "swarm",
        "schedules": [{"name": "office", "cron": "0 8 * * 1-5", "time_zone": "Europe/Berlin",
                       "min_size": 4, "keep_other_limit": true}],
        "policies": [
            {"name": "Cpu", "target_value": 60, "cooldown": 30, "scale_in_after": 300,
             "metric": {"labels": {"ClusterName": "prod", "ServiceName": "Service"}}},
            {"statistic": "Sum", "metric": {"labels": {"TargetGroup": "targetgroup/Routes"}}},
            {"name": "Surge", "cooldown": 300, "escalate": true},
        ],
    });
    // A unit serves 60 reads a minute, of which 70% is 42.
    let reads = json!({"policies": [{"target_value": 42, "per_member": false, "cooldown": 0}]});
    assert_has(&manifest["groups"], json!([api, reads]));
    assert_eq!(manifest["groups"][1].get("driver"), None);
    let alarm = json!({
        "metric": {"name": "Shop/Waiting", "labels": {"Port": "8080"}}, "statistic": "Maximum",
        "period": 300, "repeat_interval": 60, "actions": [{"group": "Api", "policy": "Surge"}],
    });
    assert_has(&manifest["alarms"], json!([alarm]));

    let (manifest, notes) = edited("service.cfn.yaml", |template| {
        template["Resources"]["Api"]["Properties"]["ScalableDimension"] =
            json!("ecs:service:Count");
    });
    assert_has(&manifest["groups"], json!([{"name": "Reads"}]));
    assert!(notes.contains("use ecs:service:DesiredCount"), "{notes}");
}
