//! `tidegate import`.

use std::{fs, path::Path};

use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};
use tidegate::{
    cli::{
        import::{Driver, Imported, convert},
        manifest_file,
        yaml::{Document, Tags},
    },
    domain::aws::meaning::launch::Form,
};

use super::{Ran, offline};
use crate::support::{assert_has, seeded};

/// The manifest, once it has been checked, and the notes.
#[track_caller]
pub fn import(arguments: &str, notes: &[&str]) -> Value {
    let ran = Ran::from(offline(&format!("import tests/templates/{arguments}"))).ends(0, notes);
    manifest_file::parse(&ran.out).unwrap().json
}

pub fn convert_json(template: &Value) -> anyhow::Result<Imported> {
    let document = Document::parse("template", &template.to_string(), Tags::AsMaps)?;
    convert(&document, &[], Some(Driver { name: "fleet".parse().unwrap(), form: Form::AsWritten }))
}

#[test]
fn a_metric_gets_the_name_that_the_aws_api_gives_it() {
    for (namespace, metric, name) in [("tidegate", "cpu", "cpu"), ("A/B", "c/d", "A/B/c%2Fd")] {
        let tracked = json!({"Namespace": namespace, "MetricName": metric, "Statistic": "Sum"});
        let group = json!({"MinSize": 1, "MaxSize": 2});
        let policy = json!({
            "AutoScalingGroupName": {"Ref": "Web"}, "PolicyType": "TargetTrackingScaling",
            "TargetTrackingConfiguration":
                {"TargetValue": 1, "CustomizedMetricSpecification": tracked},
        });
        let imported = convert_json(&json!({"Resources": {
            "Web": {"Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": group},
            "Track": {"Type": "AWS::AutoScaling::ScalingPolicy", "Properties": policy},
        }}));
        let manifest = manifest_file::parse(&imported.unwrap().manifest.unwrap()).unwrap().json;
        assert_eq!(manifest["groups"][0]["policies"][0]["metric"]["name"], name);
    }
}

#[test]
fn aws_keeps_its_relative_bounds_and_its_defaults() {
    let manifest =
        import("web.cfn.yaml -p MaxSize=12", &["web.cfn.yaml:21: Web: left out AvailabilityZones"]);
    let expected = json!([{
        "name": "web", "min_size": 2, "max_size": 12, "cooldown": 300,
        "policies": [
            {"name": "Down", "type": "simple", "adjustment_type": "ChangeInCapacity", "scaling_adjustment": -1,
             "share_cooldown": true},
            {"name": "Up", "type": "step", "adjustment_type": "ChangeInCapacity", "bounds": "relative",
             "cooldown": 120, "escalate": true, "honor_group_cooldown": false,
             "steps": [{"lower_bound": 0, "upper_bound": 15, "scaling_adjustment": 1},
                       {"lower_bound": 15, "scaling_adjustment": 3}]},
        ],
    }]);
    assert_eq!(manifest["groups"], expected);
    let metric =
        json!({"name": "AWS/EC2/CPUUtilization", "labels": {"AutoScalingGroupName": "web"}});
    assert_has(
        &manifest["alarms"],
        json!([
            {"name": "CpuHigh", "metric": metric, "comparison": ">=", "threshold": 70, "period": 60,
             "actions": [{"group": "web", "policy": "Up"}]},
            {"comparison": "<", "evaluation_periods": 3, "actions": [{"policy": "Down"}]},
        ]),
    );
}

#[test]
fn functions_are_worked_out_and_what_is_lost_is_listed() {
    let manifest = import(
        "workers.cfn.json --driver fleet",
        &[
            "Jobs: left out (AWS::SQS::Queue)",
            "left out UserData: needs --parameter Password=VALUE",
            "PredictiveScalingConfiguration: is required",
            "its condition is false",
            "left out one of AlarmActions: ImportValue",
            "there are no percentiles",
        ],
    );
    let group = &manifest["groups"][0];
    assert_eq!(
        (&group["launch"], group.get("desired_capacity")),
        (&json!({"ImageId": "ami-1"}), None)
    );
    assert_eq!(
        group["policies"][1]["steps"],
        json!([{"upper_bound": 0, "scaling_adjustment": -1}])
    );
    assert_has(
        group,
        json!({
            "name": "workers-test", "max_size": 4, "driver": "fleet", "labels": {"team": "batch-7"},
            "policies": [
                {"cooldown": 30, "honor_group_cooldown": false, "min_adjustment_magnitude": 2},
                {"name": "Shrink", "cooldown": 90},
                {"target_value": 55.5, "disable_scale_in": true,
                 "metric": {"labels": {"AutoScalingGroupName": "workers test"}}},
            ],
        }),
    );
    assert_has(
        &manifest["alarms"],
        json!([{"action_value": "maximum", "datapoints_to_alarm": 2,
                                            "treat_missing_data": "not_breaching", "statistic": "Sum"}]),
    );

    import("workers.cfn.json -p Stage=live", &["MinSize: needs --parameter Spare=VALUE"]);
    assert_has(
        &import("workers.cfn.json -p Stage=live -p Spare=3", &[])["groups"][0],
        json!({
            "max_size": 40, "desired_capacity": 8,
            "schedules": [{"cron": "0 8 * * 1-5", "time_zone": "Europe/Berlin", "min_size": 3}],
        }),
    );
}

#[test]
fn a_heat_groups_resource_is_said_to_need_rewriting_for_a_built_in_driver() {
    import("api.hot.yaml -p busy=75 --driver fleet", &["to do: resource is copied into launch"]);
}

#[test]
fn heat_has_no_default_cooldown_and_waits_for_both() {
    let manifest =
        import("api.hot.yaml -p busy=75", &["rate:mean has no counterpart", "repeat_actions"]);
    let policy = json!({"name": "grow", "type": "simple", "adjustment_type": "PercentChangeInCapacity",
                        "scaling_adjustment": 25, "min_adjustment_magnitude": 2, "cooldown": 60});
    assert_eq!(
        manifest["groups"],
        json!([{"name": "api", "min_size": 1, "max_size": 6, "policies": [policy]}])
    );
    assert_has(
        &manifest["alarms"],
        json!([
            {"name": "swapping", "statistic": "Maximum", "comparison": ">="},
            {"name": "busy", "metric": {"name": "cpu_util", "labels": {"group": "api"}}, "period": 300,
             "threshold": 75, "actions": [{"group": "api", "policy": "grow"}]},
        ]),
    );

    let mut aws_types = sample("workers.cfn.json");
    aws_types["HeatTemplateFormatVersion"] = json!("2012-12-12");
    aws_types["Resources"]["Workers"]["Properties"]["Cooldown"] = Value::Null;
    let manifest = convert_json(&aws_types).unwrap().manifest.unwrap();
    assert!(!manifest.contains("cooldown: 300") && !manifest.contains("honor_group"), "{manifest}");
}

#[test]
fn nothing_to_import_is_a_failure_with_no_manifest() {
    for (arguments, mend) in [
        ("tests/templates/web.cfn.yaml -p Max=3", "no parameter Max; it has MaxSize, Period"),
        ("tests/templates/web.cfn.yaml -p MaxSize=1", "min_size"),
        ("tests/cases/steps.json", "is not a CloudFormation or Heat template"),
        ("nowhere.yaml", "nowhere.yaml"),
    ] {
        assert_eq!(Ran::from(offline(&format!("import {arguments}"))).ends(1, &[mend]).out, "");
    }
}

#[test]
fn references_that_go_in_circles_come_to_an_end() {
    let mut template = sample("workers.cfn.json");
    template["Conditions"]["IsLive"] = json!({"Fn::Not": [{"Condition": "IsLive"}]});
    assert!(convert_json(&template).unwrap().notes.concat().contains("refers to itself"));
    template["Resources"]["Workers"]["Properties"]["AutoScalingGroupName"] =
        json!({"Fn::Sub": "${Workers}".repeat(9)});
    assert!(convert_json(&template).unwrap().notes.concat().contains("expand to too much"));
}

pub fn sample(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/templates").join(name);
    Document::parse(name, &fs::read_to_string(path).unwrap(), Tags::AsMaps).unwrap().json
}

/// The JSON pointer of every value in `value`.
fn places(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<(String, _)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let step = |key: &str| format!("{here}/{}", key.replace('~', "~0").replace('/', "~1"));
    children.iter().flat_map(|(key, it)| places(it, &step(key))).chain([here.to_owned()]).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_mangled_template_never_panics_and_never_gives_a_bad_manifest(
        name in prop::sample::select(&["web.cfn.yaml", "workers.cfn.json", "api.hot.yaml", "fleet.cfn.yaml", "service.cfn.yaml"][..]),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), prop::option::of(prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "(\\PC|[\\n\\x00\\x1b${}:#]){0,8}".prop_map(Value::from),
        ])), 1..4),
    ) {
        let mut template = sample(name);
        for (to, from, odd) in edits {
            let places = places(&template, "");
            let value = odd.unwrap_or_else(|| template.pointer(from.get::<String>(&places)).unwrap().clone());
            *template.pointer_mut(to.get::<String>(&places)).unwrap() = value;
        }
        match convert_json(&template) {
            Ok(Imported { manifest: Some(manifest), .. }) => drop(manifest_file::parse(&manifest).unwrap()),
            Ok(_) => {}
            Err(error) => prop_assert!(format!("{error:#}").contains("lists no resources"), "{error:#}"),
        }
    }
}
