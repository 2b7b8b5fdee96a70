//! Target groups and classic load balancers.

use serde_json::json;

use super::{
    client::{Aws, Call, Encoding, column, has},
    fleet::Fleet,
};
use crate::support::eventually_eq;

const EDGE: &str = "arn:aws:elasticloadbalancing:us-east-1:000000000000:targetgroup/edge/73e2";
const OTHER: &str = "arn:aws:elasticloadbalancing:us-east-1:000000000000:targetgroup/other/1";

async fn health(aws: &Aws, arn: &str) -> Vec<String> {
    let params = json!({"TargetGroupArn": arn});
    let call = Call::new("elasticloadbalancing", Encoding::Query, "DescribeTargetHealth", &params);
    let found = aws.send(call).await.ok()["TargetHealthDescriptions"].take();
    let states = found.as_array().into_iter().flatten();
    states.map(|it| it["TargetHealth"]["State"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_target_group_is_the_load_balancer_of_its_name() {
    let fleet = Fleet::of(2, json!({})).await;
    let (attach, detach) = ("AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups");
    let answer = fleet.web(attach, json!({"TargetGroupARNs": [EDGE, OTHER]})).await;
    answer.fails("ValidationError", "[load_balancers.other]");
    let edge = json!({"TargetGroupARNs": [EDGE]});
    fleet.web(attach, edge.clone()).await.ok();
    fleet.provider.serves("web", 0..2).await;
    assert_eq!(health(&fleet, EDGE).await, ["healthy"; 2]);
    assert_eq!(health(&fleet, OTHER).await, [""; 0]);

    // It is no tag, and an edit of the tags leaves it alone.
    fleet.tag("team", "shop").await;
    let group = fleet.described("web").await;
    has(&group, &edge);
    assert_eq!(group["TrafficSources"], json!([{"Identifier": EDGE, "Type": "elbv2"}]));
    assert_eq!(column(&group["Tags"], "Key"), ["team", "tidegate:driver"]);
    let listed = fleet.web("DescribeLoadBalancerTargetGroups", json!({})).await.ok();
    assert_eq!(column(&listed["LoadBalancerTargetGroups"], "State"), ["InService"]);

    fleet.web(detach, edge.clone()).await.ok();
    eventually_eq(0, async || fleet.provider.site("web").listed.len()).await;
    fleet.web(attach, edge).await.ok();
    fleet.patch("/v1/groups/web", json!({"load_balancers": []})).await.ok();
    assert_eq!(fleet.described("web").await["TargetGroupARNs"], "");
}

#[tokio::test]
async fn a_load_balancer_that_a_tag_names_too_outlasts_its_target_group() {
    let fleet = Fleet::of(0, json!({"TargetGroupARNs": [EDGE]})).await;
    fleet.tag("tidegate:load-balancers", "edge").await;
    fleet.web("DetachTrafficSources", json!({"TrafficSources": [{"Identifier": EDGE}]})).await.ok();
    assert_eq!(fleet.native().await["load_balancers"], json!(["edge"]));
}

#[tokio::test]
async fn without_a_driver_sources_are_only_kept() {
    let aws = Aws::start().await;
    aws.create_web(json!({"DesiredCapacity": 1, "TargetGroupARNs": [OTHER]})).await;
    aws.web("AttachLoadBalancers", json!({"LoadBalancerNames": ["old"]})).await.ok();
    has(
        &aws.described("web").await,
        &json!({"TargetGroupARNs": [OTHER], "LoadBalancerNames": ["old"]}),
    );
    assert_eq!(health(&aws, OTHER).await, ["healthy"]);
    let classic = aws.web("DescribeTrafficSources", json!({"TrafficSourceType": "elb"})).await.ok();
    assert_eq!(column(&classic["TrafficSources"], "Identifier"), ["old"]);
    let many: Vec<_> = (0..49).map(|number| format!("lb-{number}")).collect();
    let answer = aws.web("AttachLoadBalancers", json!({"LoadBalancerNames": many})).await;
    answer.fails("ValidationError", "at most 50");
}

#[tokio::test]
async fn a_target_group_that_the_first_release_stored_stays_only_kept() {
    let fleet = Fleet::of(2, json!({})).await;
    let both = json!({"TargetGroupARNs": [EDGE, OTHER]});
    fleet.keep_as_first_release(both.clone()).await;
    fleet.tag("team", "shop").await;
    fleet.web("UpdateAutoScalingGroup", json!({"MaxSize": 9})).await.ok();
    has(&fleet.described("web").await, &both);
    assert_eq!(fleet.native().await["load_balancers"], json!([]));
    fleet.provider.gets("web", 3, "list").await;
    let site = fleet.provider.site("web");
    assert_eq!((site.calls_of("create").len(), site.calls_of("delete").len()), (2, 0));
    assert!(site.listed.is_empty());

    let edge = json!({"TargetGroupARNs": [EDGE]});
    fleet.web("DetachLoadBalancerTargetGroups", edge.clone()).await.ok();
    fleet.web("AttachLoadBalancerTargetGroups", edge).await.ok();
    fleet.provider.serves("web", 0..2).await;
}
