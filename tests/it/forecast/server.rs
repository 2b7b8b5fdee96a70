//! Forecasts on a real server, with a stand-in for Prometheus. `interop` has the real one.

use std::collections::HashMap;

use axum::{Json, Router, extract::RawQuery, http::StatusCode, routing::get};
use chrono::Utc;
use serde_json::{Value, json};
use tidegate::domain::policy::forecast::{Minute, minute_of};

use super::{DAY, HOUR, Run, noise, web, with};
use crate::{
    cli::run,
    dashboard::tab::Tab,
    drivers::server::Server,
    support::{TestApp, assert_has, eventually_eq, time},
};

const POLICY: &str = "/v1/groups/web/policies/track";

/// How many members' worth a minute has had since three days before `now`: a rush that starts each
/// day a quarter of an hour after `now`'s time. Around `now` it is steady.
pub fn rush(now: Minute, minute: Minute) -> f64 {
    let load = if (minute - now - 15).rem_euclid(DAY) < 2 * HOUR { 500.0 } else { 100.0 };
    if minute < now - 5 { (load * noise(minute, 0.02)).round() } else { load }
}

/// A policy for [`rush`] that looks 20 minutes ahead.
pub fn policy(query: &str) -> Value {
    json!({
        "metric": {"source": "prom", "query": query}, "per_member": false, "period": 1,
        "target_value": 100, "tolerance": 0, "scale_in_after": 0,
        "forecast": {"mode": "scale", "start_up": "20m"},
    })
}

/// The query `rush` has a past. Any other has only a present, and `broken` fails for the past.
async fn serve(now: Minute) -> (Server, TestApp) {
    let present = async move || {
        let value = (100.0 * rush(now, minute_of(Utc::now()))).to_string();
        Json(json!({"data": {"resultType": "scalar", "result": [0, value]}}))
    };
    let past = async move |RawQuery(query): RawQuery| {
        let asked: HashMap<_, _> =
            url::form_urlencoded::parse(query.unwrap().as_bytes()).into_owned().collect();
        let [start, end] = ["start", "end"].map(|it| asked[it].parse::<i64>().unwrap() / 60);
        if asked["query"] == "broken" || asked["step"] != "60" || end - start >= 11_000 {
            return (StatusCode::BAD_REQUEST, Json(json!({"error": "too many samples"})));
        }
        let point = |at: Minute| json!([at * 60, (100.0 * rush(now, at - 1)).to_string()]);
        let minutes = (start.max(now - 3 * DAY + 1)..=end).filter(|_| asked["query"] == "rush");
        let result = json!([{"values": minutes.map(point).collect::<Vec<_>>()}]);
        (StatusCode::OK, Json(json!({"data": {"resultType": "matrix", "result": result}})))
    };
    let routes = Router::new().route("/api/v1/query", get(present));
    let source = Server::start(routes.route("/api/v1/query_range", get(past))).await;
    let config = format!("sources.prom.url = 'http://{}'", source.address);
    let app = TestApp::start_with(|launch| launch.config(&config)).await;
    app.group("web", json!({"min_size": 1, "max_size": 2000, "desired_capacity": 10})).await;
    (source, app)
}

pub async fn status(app: &TestApp, says: &str) -> Value {
    let has_it = |policy: &Value| {
        policy["forecast_status"]["message"].as_str().is_some_and(|it| it.contains(says))
    };
    app.wait_for(POLICY, has_it).await["forecast_status"].take()
}

#[tokio::test]
async fn a_server_forecasts_on_its_first_day_what_the_simulator_does() {
    let now = minute_of(Utc::now());
    let (_source, mut app) = serve(now).await;
    app.put(POLICY, policy("rush")).await.ok();
    let expects = status(&app, "expects").await;
    let (size, message) = (expects["size"].as_u64().unwrap(), expects["message"].as_str().unwrap());
    assert!((480..560).contains(&size) && message.ends_with("last two days"), "{expects}");
    assert_has(&expects, json!({"state": "forecasting", "start_up_origin": "set"}));
    assert!(app.history("web").await.iter().any(|decision| decision["to"] == size));
    run(&app, "why web").ends(0, &["Policy track expects ", " members' worth by "]);

    let chart = app.get(&format!("{POLICY}/forecast?span=23h")).await.ok();
    let minutes = chart["items"].as_array().unwrap();
    let loads = minutes.iter().filter_map(|minute| minute["load"].as_f64());
    assert!((49_000.0..51_100.0).contains(&loads.fold(0.0, f64::max)));
    assert!(minutes.last().unwrap()["forecast"].as_f64() > Some(48_000.0));
    assert_eq!(app.get(&format!("{POLICY}/forecast?span=8d")).await.faulty_fields(), ["span"]);

    // Only one forecast has been made so far, so the last hour is given some.
    app.db.execute("UPDATE forecast_hours SET forecasts = loads").await;
    let page = Tab::signed_in(&app).await.get("/groups/web?span=1h").await;
    page.shows("Forecast of track It expects ").shows("Forecast, made 20m before");
    for line in ["load", "forecast"] {
        let path = page.between(&format!(r#"class="line {line}" d=""#), "\"").concat();
        assert!(path.matches('L').count() > 50, "{path}");
    }

    // The model outlives a crash, and one that cannot be read is fitted again.
    app.server.crash_and_restart().await;
    status(&app, "expects").await;
    let forget = "UPDATE forecasts SET model = '7'; UPDATE policies SET memory = NULL;
        UPDATE policy_states SET state = NULL";
    app.db.execute(forget).await;
    let fitted = "SELECT count(*) FROM forecasts WHERE model ? 'fit'";
    eventually_eq(1, async || app.db.count(fitted).await).await;

    let at = minute_of(time(&expects["by"])) - 20;
    let group = web(&with(policy("rush"), &json!({"period": 60})), &json!({"driver": null}));
    let simulated = Run::new(&group, now - 3 * DAY..at + 1, |minute| rush(now, minute));
    assert_eq!(u64::from(simulated.at(at).desired.get()), size);
    assert!(simulated.said(at).ends_with(message), "{}", simulated.said(at));
}

#[tokio::test]
async fn a_history_lasts_through_other_edits_and_goes_with_its_load_or_its_age() {
    let (_source, app) = serve(minute_of(Utc::now())).await;
    let observing =
        with(policy("rush"), &json!({"forecast": {"mode": "observe", "start_up": "20m"}}));
    app.put(POLICY, observing).await.ok();
    status(&app, "it only observes, and would ask for at least").await;
    assert_eq!(app.size("web").await, 100);

    let old = "SELECT count(*) FROM forecast_hours WHERE hour < now() - interval '1 day'";
    let edit = json!({"target_value": 50, "forecast": {"mode": "scale"}});
    assert_has(&app.patch(POLICY, edit).await.ok(), json!({"forecast": {"start_up": 1200}}));
    app.wait_for("/v1/groups/web", |group| group["desired_capacity"].as_u64() > Some(950)).await;
    assert!(app.db.count(old).await >= 48);

    app.db.execute("UPDATE forecast_hours SET hour = hour - interval '26 days'").await;
    let _pruning = app.replica().await;
    let expired = "SELECT count(*) FROM forecast_hours WHERE hour < now() - interval '28 days 1h'";
    eventually_eq(0, async || app.db.count(expired).await).await;
    assert!(app.db.count(old).await >= 47);

    app.patch(POLICY, json!({"metric": {"source": "prom", "query": "other"}})).await.ok();
    assert_eq!(status(&app, "too little history (0h of").await["state"], "learning");
    assert_eq!(app.db.count(old).await, 0);

    assert_eq!(
        app.patch(POLICY, json!({"forecast": null})).await.ok()["forecast_status"],
        json!(null)
    );
    assert_eq!(app.db.count("SELECT count(*) FROM forecasts").await, 0);
}

#[tokio::test]
async fn a_past_that_cannot_be_read_is_a_warning_and_is_tried_again() {
    let (_source, app) = serve(minute_of(Utc::now())).await;
    app.put(POLICY, policy("broken")).await.ok();
    status(&app, "falls back on the present value, as its forecast has too little history").await;
    assert_eq!(app.size("web").await, 100);
    let warning = app.get(POLICY).await.ok()["warnings"][0]["message"].to_string();
    assert!(
        warning.contains("the query's past") && warning.contains("too many samples"),
        "{warning}"
    );

    // The source recovers, and ten minutes pass.
    let recover = "UPDATE policies SET rule = replace(rule::text, 'broken', 'rush')::jsonb;
                   UPDATE forecasts SET past_claimed_at = past_claimed_at - interval '10m'";
    app.db.execute(recover).await;
    let policy = app.wait_for(POLICY, |policy| policy["warnings"] == json!([])).await;
    assert_eq!(policy["forecast"]["mode"], "scale");
    assert!(app.db.count("SELECT count(*) FROM forecast_hours").await >= 72);
}

#[tokio::test]
async fn a_faulty_forecast_is_refused_by_the_name_of_its_field() {
    let app = TestApp::start().await;
    app.group("web", json!({"min_size": 1, "max_size": 9})).await;
    let target = json!({"target_value": 60, "metric": {"name": "cpu"}});
    let odd = json!({"mode": "on", "quantile": 99, "start_up": "3h", "time_zone": "Berlin"});
    for (more, fields) in [
        (json!({"forecast": {}}), vec!["forecast.mode"]),
        (json!({"forecast": true}), vec!["forecast"]),
        (json!({"forecast": {"mode": "scale", "timezon": "UTC"}}), vec!["forecast.timezon"]),
        (json!({"forecast": {"mode": "scale"}, "metric": null}), vec!["forecast"]),
        (
            json!({"forecast": odd}),
            vec!["forecast.mode", "forecast.quantile", "forecast.start_up", "forecast.time_zone"],
        ),
    ] {
        assert_eq!(app.put(POLICY, with(target.clone(), &more)).await.faulty_fields(), fields);
    }
    let forecast = json!({"mode": "observe", "quantile": 0.99, "time_zone": "Asia/Kathmandu"});
    let policy = app.put(POLICY, with(target, &json!({"forecast": forecast}))).await.ok();
    assert_eq!(policy["forecast"], forecast);
    assert_has(&policy["forecast_status"], json!({"state": "no_data", "start_up": 300}));
    run(&app, "export").ends(0, &["mode: observe", "quantile: 0.99", "time_zone: Asia/Kathmandu"]);
    let confined = app.as_token(json!({"name": "a", "role": "viewer", "groups": ["web"]})).await;
    confined.get(&format!("{POLICY}/forecast")).await.problem(403);
    Tab::signed_in(&confined).await.get("/groups/web").await.lacks("Forecast of");
    assert_eq!(app.patch(POLICY, json!({"metric": null})).await.faulty_fields(), ["forecast"]);
}
