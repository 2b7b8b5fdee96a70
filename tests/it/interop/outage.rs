//! The Docker example, with a database that all of its containers need in order to be healthy.

use serde_json::Value;

use super::{
    engine::{Image, docker},
    example::Example,
};
use crate::{drivers::harness::unique, reconciler::reaches};

#[tokio::test]
#[ignore = "needs real peers: scripts/test --interop"]
async fn an_outage_of_a_shared_dependency_costs_no_container_and_no_request() {
    let (image, group, database) = (Image::import(), unique("shop"), unique("database"));
    let serve = "mkdir /www && touch /www/index.html && exec httpd -f -h /www";
    docker(&["run", "--detach", "--name", &database, &image.name, "sh", "-c", serve]);
    let format = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}";
    let address = docker(&["inspect", "--format", format, &database]);
    let check = format!(r#""http://{address}/"], interval = "1s", retries = 2"#);
    let changes = [
        ("shop", group.as_str()),
        ("busybox:1.37", &image.name),
        ("min_size: 2", "min_size: 4"),
        (r#""http://127.0.0.1/"], interval = "2s""#, &check),
    ];
    let example = Example::start("docker", &changes).await;
    let (api, path) = (&example.api, format!("/v1/groups/{group}"));
    example.follow(&[0]).await;
    reaches(api, &group, 4).await;
    example.opens().await;
    let containers = || docker(&["ps", "--all", "--quiet", "--filter", &format!("name={group}")]);
    let before = containers();

    // The page that the traffic asks for needs no database.
    let story = async {
        docker(&["exec", &database, "rm", "/www/index.html"]);
        api.wait_for(&path, |it| it["trouble"]["code"] == "mass_failure").await;
        let failed_trials = format!("{path}/activities?outcome=failed&member={group}-4");
        let has_two = |page: &Value| page["items"].as_array().unwrap().len() >= 2;
        api.wait_for(&failed_trials, has_two).await;
        assert_eq!(api.get(&path).await.ok()["ready_capacity"], 0);
        example.is_served_by(4).await;

        docker(&["exec", &database, "touch", "/www/index.html"]);
        assert_eq!(reaches(api, &group, 4).await["trouble"], Value::Null);
        example.is_served_by(4).await;
    };
    example.under_traffic(story).await;
    assert_eq!(containers(), before);

    example.follow(&[3]).await;
    example.loses(&group).await;
}
