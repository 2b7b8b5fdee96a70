//! Whatever `export` prints, `plan` takes and finds unchanged.

use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::TestRunner,
};
use serde_json::{Value, json};

use super::run;
use crate::{
    api::with,
    support::{Api, TestApp, seeded},
};

fn text() -> impl Strategy<Value = String> {
    let words = vec![
        "~",
        "null",
        "No",
        "007",
        "1e3",
        "0x1f",
        "0o7",
        "1_000",
        ".inf",
        "-",
        "- a",
        "? a",
        "a: b",
        "a #b",
        "<<",
        "=",
        "*a",
        "&a",
        "!a",
        "|",
        ">",
        "%a",
        "@",
        "---",
        "...",
        "2027-01-04",
        "1:30",
        "+1",
        "{a}",
        "[",
    ];
    let odd = "[a \\t\\n\\r'\"\\\\\u{1}\u{1b}\u{7f}\u{85}\u{92}\u{a0}\u{2028}\u{2029}\u{202e}\u{feff}\u{fffe}\u{ffff}😀]{1,6}";
    prop_oneof![select(words).prop_map(str::to_owned), odd, "[^\\x00]{1,12}"]
}

fn number() -> impl Strategy<Value = Value> {
    let edges =
        vec![1e15, 1e16, 1e19, -1e18, 1.234_567_890_123_456_7e18, 1e20, 1e300, 5e-324, 1.0, -0.0];
    prop_oneof![
        select(edges).prop_map(Value::from),
        prop::num::f64::NORMAL.prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
    ]
}

fn any_json() -> impl Strategy<Value = Value> {
    let single = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        number(),
        text().prop_map(Value::from),
    ];
    single.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(text(), inner, 0..3).prop_map(|it| json!(it)),
        ]
    })
}

fn group() -> impl Strategy<Value = Value> {
    let maps = (btree_map(text(), text(), 0..4), btree_map(text(), any_json(), 0..4));
    (maps, 0..9u32, option::of(0..900u32)).prop_map(|((labels, launch), max, cooldown)| {
        json!({
            "min_size": 0, "max_size": max, "scale_in_cooldown": cooldown, "labels": labels,
            "driver": "idle", "launch": launch,
        })
    })
}

fn policy() -> impl Strategy<Value = Value> {
    let step = (-1e9..1e9f64, 1..9).prop_map(|(bound, amount)| {
        let steps = json!([{"lower_bound": bound, "scaling_adjustment": amount}]);
        json!({"adjustment_type": "ChangeInCapacity", "bounds": "absolute", "steps": steps})
    });
    let target = (1e-6..1e19f64, text()).prop_map(|(value, label)| {
        json!({"target_value": value, "metric": {"name": "load", "labels": {"of": label}}})
    });
    (prop_oneof![step, target], any::<bool>(), 0..900).prop_map(|(rule, enabled, cooldown)| {
        with(rule, json!({"enabled": enabled, "cooldown": cooldown}))
    })
}

fn schedule() -> impl Strategy<Value = Value> {
    let once = (0..1_000_000_000u32)
        .prop_map(|it| json!({"at": format!("2999-01-01T00:00:00.{it:09}+05:30")}));
    let zones = select(vec!["UTC", "Europe/Berlin", "Asia/Kolkata"]);
    let crons = select(vec!["0 8 * * MON-FRI", "*/5 * 29 2 *", "0 0 1 1 *"]);
    let repeating =
        (crons, zones).prop_map(|(cron, zone)| json!({"cron": cron, "time_zone": zone}));
    (prop_oneof![once, repeating], 0..9)
        .prop_map(|(when, max)| with(when, json!({"max_size": max})))
}

fn alarm() -> impl Strategy<Value = Value> {
    (number(), btree_map(text(), text(), 0..3)).prop_map(|(threshold, labels)| {
        json!({"metric": {"name": "cpu", "labels": labels}, "comparison": ">=", "threshold": threshold})
    })
}

async fn start() -> TestApp {
    // No replica has that name, so the driver is never called.
    let config = "drivers.idle = { kind = 'command', command = ['false'], replica = 'absent' }";
    TestApp::start_with(|launch| launch.config(config)).await
}

async fn assert_round_trips(api: &Api) {
    for line in ["export", "export --json"] {
        let export = run(api, line, "").await.gives(0, &[]).out.clone();
        run(api, "plan -f -", &export).await.gives(0, &["No changes"]);
    }
}

#[tokio::test]
async fn for_any_resources() {
    let (app, mut runner) = (start().await, TestRunner::new(seeded(1)));
    for n in 0..150 {
        let drawn = (group(), policy(), schedule(), alarm()).new_tree(&mut runner);
        let (group, policy, schedule, alarm) = drawn.unwrap().current();
        let name = n.to_string();
        let etag = async |group: &Value| {
            app.put(&format!("/v1/groups/{n}"), group.clone()).await.headers["etag"].clone()
        };
        assert_eq!(
            etag(&group).await,
            etag(&group).await,
            "{group} differs from itself once stored"
        );
        app.put(&format!("/v1/groups/{n}/policies/true"), policy).await.ok();
        app.put(&format!("/v1/groups/{n}/schedules/1e3"), schedule).await.ok();
        let actions = json!({"actions": [{"group": name, "policy": "true"}]});
        app.put(&format!("/v1/alarms/{n}"), with(alarm, actions)).await.ok();
    }
    assert_round_trips(&app).await;
}

#[tokio::test]
async fn at_the_limits() {
    let app = start().await;
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({ "a": inner }));
    let group = |launch| json!({"min_size": 0, "max_size": 1, "driver": "idle", "launch": launch});
    app.put("/v1/groups/deep", group(nested(64))).await.problem(422);
    app.group("deep", group(nested(63))).await;
    app.group("long", group(json!({"k".repeat(5000): "v ".repeat(5000)}))).await;
    app.group("odd", with(group(json!({"n": 1e19})), json!({"labels": {"a": "\u{92}"}}))).await;
    assert_round_trips(&app).await;

    let by_hand = json!({"groups": [with(group(json!({"n": 1e19})), json!({"name": "by-hand"}))]});
    run(&app, "apply -f -", &by_hand).await.gives(0, &[]);
    run(&app, "plan -f -", &by_hand).await.gives(0, &["No changes"]);
}

#[tokio::test]
async fn more_than_a_manifest_holds_is_not_printed() {
    let app = start().await;
    let launch = json!({"script": "x".repeat(250_000)});
    for n in 0..34 {
        app.group(
            &format!("g{n}"),
            json!({"min_size": 0, "max_size": 1, "driver": "idle", "launch": launch}),
        )
        .await;
    }
    let refused = run(&app, "export --json", "").await;
    assert_eq!(refused.gives(1, &["name some of the groups", "over 8 MiB"]).out, "");
}
