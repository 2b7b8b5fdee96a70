//! Whose a resource is, what is pruned, and who may apply what.

use serde_json::{Value, json};

use super::{EXAMPLE, alarm, group, names, policy, run, with};
use crate::{
    reconciler::{
        provider::{Fault, Provider},
        reaches,
    },
    support::{TestApp, eventually_eq},
};

fn owned(owner: &str, groups: &[Value]) -> Value {
    json!({"owner": owner, "groups": groups})
}

#[tokio::test]
async fn pruning_deletes_only_what_its_owner_applied_and_only_when_asked() {
    let app = TestApp::start().await;
    run(&app, "apply -f -", EXAMPLE).await.gives(0, &[]);
    run(&app, "apply -f -", owned("others", &[group("theirs", 1, 2)])).await.gives(0, &[]);
    app.group("manual", json!({"min_size": 1, "max_size": 2})).await;
    app.policy("web", "manual", policy("manual", 1)).await;
    app.post("/v1/alarms", alarm("manual", "web", "down")).await.ok();

    let bare = owned("web-team", &[group("web", 2, 20)]);
    run(&app, "apply -f -", &bare).await.gives(0, &["? policy web/up is no longer", "0 deleted"]);
    let plan = app.post("/v1/apply", json!({"manifest": bare, "dry_run": true})).await.ok();
    assert_eq!(plan["foreign"], json!([{"kind": "policy", "group": "web", "name": "manual"}]));
    run(&app, "plan -f -", &bare).await.gives(0, &["? policy web/manual is not in this manifest"]);
    assert_eq!(names(&app, "/v1/groups/web/policies").await, ["down", "manual", "up"]);
    let stranded = "alarm manual\n    warning [unknown_policy]: it fires the policy web/down";
    let pruned = ["- schedule web/office", "- alarm web-busy", "5 deleted", stranded];
    run(&app, "apply -f - --prune", &bare).await.gives(0, &pruned);
    assert_eq!(names(&app, "/v1/groups/web/policies").await, ["manual"]);
    assert_eq!(names(&app, "/v1/alarms").await, ["manual"]);

    let nothing = owned("web-team", &[]);
    let refusal = "would delete the policy web/manual, which web-team did not apply";
    run(&app, "apply -f - --prune", &nothing).await.gives(1, &[refusal]);
    app.delete("/v1/groups/web/policies/manual").await.ok();
    run(&app, "apply -f - --prune", &nothing).await.gives(0, &["- group web\n", "1 deleted"]);
    assert_eq!(names(&app, "/v1/groups").await, ["manual", "theirs"]);
}

#[tokio::test]
async fn a_pruned_group_takes_its_parts_and_its_firing_alarms_along() {
    let app = TestApp::start().await;
    run(&app, "apply -f -", EXAMPLE).await.gives(0, &[]);
    app.post("/v1/alarms/web-busy/state", json!({"state": "alarm", "value": 90})).await.ok();
    run(&app, "apply -f - --prune", owned("web-team", &[])).await.gives(0, &["6 deleted"]);
    assert!(app.all("/v1/groups").await.is_empty() && app.all("/v1/alarms").await.is_empty());
}

#[tokio::test]
async fn what_has_no_owner_is_adopted_and_what_has_another_must_be_taken_over() {
    let app = TestApp::start().await;
    let web = [group("web", 1, 2)];
    let ownerless = json!({"groups": web});
    run(&app, "apply -f -", &ownerless).await.gives(0, &[]);
    run(&app, "plan -f - --prune", &ownerless).await.gives(1, &["<stdin>:1: owner: is required"]);
    run(&app, "apply -f -", owned("a", &web)).await.gives(0, &["owner: null -> \"a\""]);
    run(&app, "apply -f -", &ownerless).await.gives(0, &["No changes"]);

    let refusal = "the group web belongs to the owner a";
    run(&app, "apply -f -", owned("b", &web)).await.gives(1, &[refusal, "--take-over"]);
    run(&app, "apply -f - --take-over", owned("b", &web)).await.gives(0, &["\"a\" -> \"b\""]);
    run(&app, "apply -f - --prune", owned("a", &[])).await.gives(0, &["No changes"]);
}

#[tokio::test]
async fn a_confined_token_applies_and_prunes_only_within_its_groups() {
    let app = TestApp::start().await;
    let both = ["db", "web"].map(|it| with(group(it, 1, 2), "policies", json!([policy("up", 1)])));
    let whole = with(owned("me", &both), "alarms", json!([alarm("busy", "db", "up")]));
    run(&app, "apply -f -", &whole).await.gives(0, &[]);

    let viewer = app.as_token(json!({"name": "eyes", "role": "viewer"})).await;
    run(&viewer, "apply -f -", &whole).await.gives(1, &["the role operator"]);
    let confined = app.as_token(json!({"name": "ci", "role": "operator", "groups": ["web"]})).await;
    run(&confined, "plan -f -", &whole).await.gives(1, &["confined to other groups than db"]);
    let seizing = with(owned("me", &both[1..]), "alarms", json!([alarm("busy", "web", "up")]));
    run(&confined, "apply -f -", seizing).await.gives(1, &["alarm busy: your token is confined"]);

    run(&confined, "apply -f - --prune", owned("me", &[])).await.gives(0, &["2 deleted"]);
    assert_eq!(names(&app, "/v1/groups").await, ["db"]);
    assert_eq!(names(&app, "/v1/alarms").await, ["busy"]);
}

#[tokio::test]
async fn drivers_need_an_admin_and_real_members_are_never_pruned() {
    let provider = Provider::start().await;
    let app = TestApp::start_with(|launch| launch.config(&provider.config(""))).await;
    let operator = app.as_token(json!({"name": "ci", "role": "operator"})).await;
    let file = |size| owned("me", &[with(group("web", size, size), "driver", json!("fleet"))]);
    run(&operator, "apply -f -", file(2)).await.gives(1, &["group web: changing driver"]);
    run(&app, "apply -f -", file(2)).await.gives(0, &[]);
    reaches(&app, "web", 2).await;

    let nothing = owned("me", &[]);
    run(&app, "apply -f - --prune", &nothing).await.gives(1, &["web has real members"]);
    run(&operator, "apply -f -", file(0)).await.gives(0, &["! resize web: 2 -> 0"]);
    reaches(&app, "web", 0).await;
    run(&app, "apply -f - --prune", &nothing).await.gives(0, &["- group web"]);
}

#[tokio::test]
async fn pruning_warns_of_the_webhooks_that_it_would_revoke() {
    let app = TestApp::start().await;
    let policies = json!([policy("called", 1), policy("uncalled", 1)]);
    let whole = owned("me", &[with(group("web", 0, 9), "policies", policies)]);
    run(&app, "apply -f -", whole).await.gives(0, &[]);
    let hook = app.policy("web", "called", policy("called", 1)).await;

    for rest in [owned("me", &[group("web", 0, 9)]), owned("me", &[])] {
        let plan = json!({"manifest": rest, "prune": true, "dry_run": true});
        let reviews = app.post("/v1/apply", plan).await.ok()["reviews"].take();
        assert_eq!(reviews.as_array().unwrap().len(), 1, "{reviews}");
        let warning = "policy web/called\n    warning [revokes_webhooks]";
        run(&app, "apply -f - --prune --strict", rest).await.gives(1, &[warning]);
    }
    assert_eq!(app.alarm(&hook, json!({})).await["outcome"], "applied");
}

#[tokio::test]
async fn a_group_that_a_load_balancer_still_lists_is_not_pruned() {
    let provider = Provider::start().await;
    let app = TestApp::start_with(|launch| launch.config(&provider.config(""))).await;
    let web =
        with(with(group("web", 0, 0), "driver", json!("fleet")), "load_balancers", json!(["edge"]));
    run(&app, "apply -f -", owned("me", &[web])).await.gives(0, &[]);
    reaches(&app, "web", 0).await;
    let told = "SELECT count(published) FROM fleets JOIN leases USING (group_id) WHERE NOT leased";
    eventually_eq(1, async || app.db.count(told).await).await;
    // This is how a group stands once its members have vanished and its balancer has not been told.
    provider.inject("web", "reload", Fault::Fail);
    app.db.execute("UPDATE fleets SET published = NULL, attached = '{edge}'; UPDATE leases SET nudged = true, due_at = now()").await;

    let nothing = owned("me", &[]);
    run(&app, "apply -f - --prune", &nothing).await.gives(1, &["addresses in a load balancer"]);
    assert_eq!(app.delete("/v1/groups/web").await.status, 202);
    provider.mend("web");
    app.wait_for("/v1/groups", |page| page["items"] == json!([])).await;
}
