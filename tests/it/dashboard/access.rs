use reqwest::Method;
use serde_json::json;

use super::{misread_steps, sized, tab::Tab};
use crate::support::{Reply, TestApp};

const SCALE: (&str, &[(&str, &str)]) = ("/groups/web/scale", &[("size", "5")]);
const PAUSE: (&str, &[(&str, &str)]) =
    ("/groups/web/pause", &[("direction", "scale_in"), ("paused", "true")]);

async fn with_web() -> TestApp {
    let app = TestApp::start().await;
    app.group("web", sized(2)).await;
    app
}

async fn assert_untouched(app: &TestApp) {
    let web = app.get("/v1/groups/web").await.ok();
    assert_eq!((&web["desired_capacity"], &web["paused"]), (&json!(2), &json!([])));
}

#[tokio::test]
async fn signing_in_leads_back_to_the_group_and_nowhere_else() {
    let app = with_web().await;
    let mut tab = Tab::open(&app).await;
    assert_eq!(tab.get("/").await.location(), "/sign-in");
    assert_eq!(tab.get("/groups/web").await.location(), "/sign-in?group=web");
    assert_eq!(tab.post(SCALE.0, SCALE.1).await.location(), "/sign-in?group=web");
    assert_untouched(&app).await;
    let wrong = tab.post("/sign-in", &[("token", "not-a-token")]).await;
    wrong.shows("unknown, expired or revoked").lacks("not-a-token");

    let mut before = tab.clone();
    let page = tab.post("/sign-in", &[("token", app.token()), ("group", "web")]).await;
    assert_eq!(page.location(), "/groups/web");
    assert!(page.header("set-cookie").ends_with("; Path=/; HttpOnly; SameSite=Lax"));
    assert_eq!(before.get("/").await.location(), "/sign-in", "the old cookie stays worthless");

    let form = before.form("/sign-in", &[("token", app.token()), ("group", "//else.invalid")]);
    let page = before.send(form.header("x-forwarded-proto", "https")).await;
    assert_eq!(page.location(), "/");
    assert!(page.header("set-cookie").ends_with("; Secure"));
    assert!(!app.log().contains(app.token()));
}

#[tokio::test]
async fn signing_in_keeps_the_time_span_of_a_link() {
    let app = with_web().await;
    let mut tab = Tab::open(&app).await;
    assert_eq!(tab.get("/groups/web?span=x").await.location(), "/sign-in?group=web");
    assert_eq!(tab.get("/groups/web?span=2m").await.location(), "/sign-in?group=web&span=2m");
    let form = tab.get("/sign-in?group=web&span=2m").await;
    assert_eq!(form.between(r#"name="span" value=""#, "\""), ["2m"]);
    let fields = [("token", app.token()), ("group", "web"), ("span", "2m")];
    assert_eq!(tab.post("/sign-in", &fields).await.location(), "/groups/web?span=2m");
}

#[tokio::test]
async fn the_api_takes_neither_the_cookie_nor_its_secret() {
    let app = with_web().await;
    let tab = Tab::signed_in(&app).await;
    let secret = tab.cookie.split_once('=').unwrap().1;
    assert!(!secret.contains(app.token()));
    Reply::to(tab.request(Method::GET, "/v1/groups")).await.problem(401);
    Reply::to(tab.request(Method::GET, "/v1/groups").bearer_auth(secret)).await.problem(401);
}

#[tokio::test]
async fn every_form_needs_the_proof_of_its_own_cookie_and_our_own_site() {
    let app = with_web().await;
    let (mut tab, other) = (Tab::signed_in(&app).await, Tab::signed_in(&app).await);
    let token = [("token", app.token())];
    for (path, fields) in [SCALE, PAUSE, ("/sign-in", &token), ("/sign-out", &[])] {
        let with_proof = |proof: &str| {
            let mut forger = tab.clone();
            proof.clone_into(&mut forger.proof);
            forger.form(path, fields)
        };
        let from = |site| tab.form(path, fields).header("sec-fetch-site", site);
        for forged in
            [with_proof(""), with_proof(&other.proof), from("cross-site"), from("same-site")]
        {
            let page = tab.send(forged).await;
            assert_eq!((page.status, page.headers.get("set-cookie")), (403, None), "{path}");
        }
    }
    assert_untouched(&app).await;
    assert_eq!(tab.get("/").await.status, 200);
}

#[tokio::test]
async fn a_sign_in_ends_with_its_token_its_time_or_a_sign_out() {
    let app = with_web().await;
    let operator = app.as_token(json!({"name": "ops", "role": "operator"})).await;
    let replica = app.replica().await;

    let mut leaving = Tab::signed_in(&operator).await;
    let mut copy = leaving.clone();
    copy.url.clone_from(&replica.url);
    assert_eq!(copy.get("/").await.status, 200);
    leaving.post("/sign-out", &[]).await;
    assert_eq!(copy.get("/").await.location(), "/sign-in");

    let mut old = Tab::signed_in(&operator).await;
    app.db.execute("UPDATE sign_ins SET expires_at = now()").await;
    assert_eq!(old.get("/").await.location(), "/sign-in");

    let mut expired = Tab::signed_in(&operator).await;
    app.db.execute("UPDATE tokens SET expires_at = now()").await;
    assert_eq!(expired.get("/").await.location(), "/sign-in");
    app.db.execute("UPDATE tokens SET expires_at = NULL").await;

    let mut revoked = Tab::signed_in(&operator).await;
    app.delete(&format!("/v1/tokens/{}", app.all("/v1/tokens").await[0]["id"])).await.ok();
    assert_eq!(revoked.post(SCALE.0, SCALE.1).await.location(), "/sign-in?group=web");
    assert_untouched(&app).await;

    let mut admin = Tab::signed_in(&app).await;
    let rotated =
        app.launch.clone().env("TIDEGATE_ADMIN_TOKEN", "another-admin-token").start().await;
    admin.url.clone_from(&rotated.url);
    assert_eq!(admin.get("/").await.location(), "/sign-in");
}

#[tokio::test]
async fn viewers_look_and_try_and_senders_stay_out() {
    let app = with_web().await;
    app.policy("web", "cpu", misread_steps()).await;
    let viewer = app.as_token(json!({"name": "eve", "role": "viewer"})).await;
    let mut tab = Tab::signed_in(&viewer).await;
    let page = tab.get("/groups/web?try=cpu&value=150").await;
    page.shows("Would scale from 2 to 4.").shows("can only look").lacks("/groups/web/scale");
    for (path, fields) in [SCALE, PAUSE] {
        assert_eq!(tab.post(path, fields).await.shows("the role operator").status, 403);
    }
    let dry_run = json!({"value": 150, "dry_run": true});
    viewer.post("/v1/groups/web/policies/cpu/execute", dry_run).await.problem(403);
    assert_untouched(&app).await;
    assert_eq!(app.history("web").await.len(), 1);

    let sender = app.as_token(json!({"name": "prom", "role": "sender"})).await;
    let page = Tab::open(&app).await.post("/sign-in", &[("token", sender.token())]).await;
    assert_eq!(page.shows("yours has the role sender").status, 403);
}

#[tokio::test]
async fn a_confined_token_sees_only_its_groups() {
    let app = with_web().await;
    let confined = json!({"name": "team", "role": "operator", "groups": ["mine"]});
    let mut tab = Tab::signed_in(&app.as_token(confined).await).await;
    tab.get("/").await.shows("confined to these groups").shows("mine");
    app.group("mine", sized(1)).await;
    assert_eq!(tab.get("/").await.shows("All 1").groups(), ["mine"]);
    tab.get("/?q=web").await.shows("All 0").shows("No group matches");
    assert_eq!(tab.get("/groups/web").await.status, 403);
    assert_eq!(tab.get("/groups/absent").await.status, 403);
    for (path, fields) in [SCALE, PAUSE] {
        assert_eq!(tab.post(path, fields).await.status, 403);
    }
    assert_untouched(&app).await;
}
