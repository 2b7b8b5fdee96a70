//! What a trace drives, and how the model answers.

use serde_json::json;

use super::{Desk, START, alarm, down, minutes, story, up, web, with};
use crate::support::assert_has;

#[test]
fn a_policys_own_threshold_is_an_alarm_on_each_sample() {
    let manifest = web(&json!({"cooldown": 120, "max_size": 5, "policies": [up(), down()]}));
    let trace = minutes(&[75.0, 95.0, 95.0, 95.0, 50.0, 10.0, f64::NAN, 70.0]);
    let report = Desk::new(&manifest, &trace).report(&[]);
    let expected = [
        "09:00:00 adjusted 3",
        "09:01:00 group_cooldown 3",
        "09:02:00 clamped 5",
        "09:03:00 at_limit 5",
        "09:05:00 adjusted 4",
        "09:07:00 adjusted 5",
    ];
    assert_eq!(story(&report), expected);
    // The sizes of the eight minutes add up to 34.
    let summary = json!({
        "group": "web", "start": "2027-01-04T09:00:00Z", "end": "2027-01-04T09:08:00Z",
        "samples": 8, "changes": 4, "scale_outs": 3, "scale_ins": 1, "reversals": 2,
        "refusals": {"at_limit": 1, "group_cooldown": 1},
        "first_size": 2, "lowest_size": 2, "highest_size": 5, "last_size": 5,
        "member_hours": 0.5667, "comparison": ">=", "threshold": 70,
        "seconds_over_threshold": 300, "seconds_without_data": 60,
    });
    assert_eq!(report["summary"], summary);
}

#[test]
fn an_alarm_takes_the_place_of_the_policys_own_threshold() {
    let alarms = json!({"alarms": [alarm("cpu", &json!({"evaluation_periods": 2}))]});
    let manifest = with(web(&json!({"policies": [up()]})), &alarms);
    let report = Desk::new(&manifest, &minutes(&[10.0, 80.0, 10.0, 80.0, 95.0])).report(&[]);
    assert_eq!(story(&report), ["09:05:00 adjusted 5"]);
}

#[test]
fn a_held_alarm_acts_when_the_cooldown_ends_and_stops_when_it_resolves() {
    let policy = with(up(), &json!({"cooldown": 90, "sustain": "1h"}));
    let desk = Desk::new(&web(&json!({"policies": [policy]})), &minutes(&[75.0, 75.0, 50.0, 50.0]));
    let expected = [
        "09:00:00 adjusted 3",
        "09:01:00 policy_cooldown 3",
        "09:01:30 adjusted 4",
        "09:02:00 resolved 4",
    ];
    assert_eq!(story(&desk.report(&[])), expected);
}

#[test]
fn schedules_run_between_samples_and_a_gap_is_no_data() {
    let window = json!({
        "name": "rush", "cron": "30 10 * * *", "time_zone": "Europe/Berlin", "duration": "10m",
        "min_size": 6,
    });
    let trace = format!("{}\n{},1", minutes(&[1.0; 3]), START + 3540);
    let report = Desk::new(&web(&json!({"schedules": [window]})), &trace).report(&[]);
    assert_has(&report["decisions"][0], json!({"at": "2027-01-04T09:30:00Z", "to": 6}));
    let summary = json!({"member_hours": 4, "seconds_without_data": 52 * 60, "threshold": null});
    assert_has(&report["summary"], summary);
}

#[test]
fn a_target_settles_under_a_load_model_and_runs_away_without_one() {
    let tracked = json!({"name": "track", "target_value": 50, "metric": {"name": "cpu"}});
    let posted = json!({"name": "track", "target_value": 50});
    for policy in [tracked, posted] {
        let undriven = Desk::new(&web(&json!({"policies": [policy]})), &minutes(&[100.0]));
        let warning = undriven.complaint(&["--recorded-size", "3", "--start-up", "150s"], 0);
        assert!(warning.contains("without a driver"), "{warning}");

        let manifest = web(&json!({"driver": "fleet", "policies": [policy]}));
        let desk = Desk::new(&manifest, &minutes(&[100.0; 40]));
        let modelled = desk.report(&["--recorded-size", "3", "--start-up", "150s"]);
        assert_has(&modelled["summary"], json!({"changes": 1, "last_size": 6}));
        assert_eq!(desk.report(&[])["summary"]["last_size"], 10);
        assert!(desk.complaint(&[], 0).contains("--recorded-size"));
    }
}

#[test]
fn a_target_scales_in_by_no_more_than_its_max_scale_in() {
    let queue = json!({
        "name": "queue", "target_value": 50, "per_member": false, "scale_in_after": 0,
        "max_scale_in": 4,
    });
    let manifest = web(&json!({"desired_capacity": 10, "policies": [queue]}));
    let report = Desk::new(&manifest, &minutes(&[50.0; 3])).report(&[]);
    assert_eq!(
        story(&report),
        ["09:00:00 adjusted 6", "09:01:00 adjusted 2", "09:02:00 adjusted 1"]
    );
}

#[test]
fn a_target_on_a_total_is_shown_the_whole_load_at_any_size() {
    let queue = json!({"name": "queue", "target_value": 50, "per_member": false});
    let desk = Desk::new(&web(&json!({"policies": [queue]})), &minutes(&[200.0; 2]));
    assert_eq!(desk.complaint(&[], 0), "");
    let doubled = ["--recorded-size", "2"];
    assert_eq!(desk.complaint(&doubled, 0), "");
    assert_eq!(story(&desk.report(&doubled)), ["09:00:00 adjusted 8", "09:01:00 no_change 8"]);

    let capped = desk.complaint(&["--recorded-size", "2", "--ceiling", "100"], 0);
    assert!(capped.contains("--ceiling does nothing to a total"), "{capped}");

    let average = json!({"name": "cpu", "target_value": 50});
    desk.write("web.json", &web(&json!({"policies": [queue, average]})).to_string());
    let warning = desk.complaint(&doubled, 0);
    assert!(warning.contains("policy queue: its metric is a total"), "{warning}");
}

#[test]
fn new_members_take_load_once_ready_and_the_ceiling_caps_the_metric() {
    let desk = Desk::new(&web(&json!({"policies": [up()]})), &minutes(&[240.0; 4]));
    assert_eq!(story(&desk.report(&["--recorded-size", "1"])), ["09:00:00 adjusted 5"]);
    let slow = desk.report(&["--recorded-size", "1", "--start-up", "90s", "--ceiling", "100"]);
    assert_eq!(story(&slow), ["09:00:00 adjusted 5", "09:01:00 adjusted 8"]);
    assert_eq!(slow["decisions"][1]["value"], 100);
}

#[test]
fn with_a_driver_a_cooldown_counts_from_when_the_change_is_carried_out() {
    let changes = |fields, value| {
        let group = with(json!({"cooldown": 60, "desired_capacity": 5}), &fields);
        let manifest = web(&with(group, &json!({"policies": [up(), down()]})));
        let report = Desk::new(&manifest, &minutes(&[value; 4])).report(&["--start-up", "2m"]);
        story(&report).into_iter().filter(|it| it.contains("adjusted")).collect::<Vec<_>>()
    };
    assert_eq!(changes(json!({}), 75.0).len(), 4);
    let driven = json!({"driver": "fleet", "drain": 60});
    assert_eq!(changes(driven.clone(), 75.0), ["09:00:00 adjusted 6", "09:03:00 adjusted 7"]);
    assert_eq!(changes(driven, 5.0), ["09:00:00 adjusted 4", "09:02:00 adjusted 3"]);
}

#[test]
fn of_several_groups_or_metrics_one_must_be_named() {
    let mut manifest = web(&json!({"policies": [up()]}));
    let other = json!({"name": "api", "min_size": 1, "max_size": 2});
    manifest["groups"].as_array_mut().unwrap().push(other);
    manifest["alarms"] =
        json!([alarm("cpu", &json!({})), alarm("queue", &json!({"threshold": 5}))]);
    let desk = Desk::new(&manifest, &minutes(&[10.0, 75.0]));

    assert!(desk.complaint(&[], 1).contains("give --group with one of web, api"));
    assert!(desk.complaint(&["--group", "db"], 1).contains("no group db"));
    assert!(desk.complaint(&["--group", "web"], 1).contains("--metric"));
    assert!(desk.complaint(&["--group", "web", "--metric", "ram"], 1).contains("'cpu', 'queue'"));
    let report = desk.report(&["--group", "web", "--metric", "cpu"]);
    assert_eq!(story(&report), ["09:02:00 adjusted 3"]);
    assert_eq!(desk.report(&["--group", "api"])["decisions"], json!([]));
}

#[test]
fn it_warns_of_what_would_make_the_result_misleading() {
    let steps = json!([{"lower_bound": 70, "upper_bound": 85, "scaling_adjustment": 1}]);
    let idle = json!({"name": "idle", "adjustment_type": "ExactCapacity", "scaling_adjustment": 1});
    let group = web(&json!({"policies": [with(up(), &json!({"steps": steps})), idle]}));
    let manifest = with(group, &json!({"alarms": [alarm("cpu", &json!({"period": 10}))]}));
    let warnings = Desk::new(&manifest, &minutes(&[80.0; 2])).complaint(&[], 0);
    for expected in [
        "140..155",
        "policy idle: nothing fires it",
        "a sample every 60s",
        "set its period to 60s",
        "--step 10s",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
}

#[test]
fn a_target_without_a_driver_is_said_to_overshoot_unless_its_cooldown_covers_the_start_up() {
    for (cooldown, overshoots) in [(0, true), (119, true), (120, false)] {
        let target = json!({
            "name": "track", "target_value": 60, "metric": {"name": "cpu"}, "cooldown": cooldown,
        });
        let desk = Desk::new(&web(&json!({"policies": [target]})), &minutes(&[80.0; 2]));
        let warnings = desk.complaint(&["--recorded-size", "2", "--start-up", "2m"], 0);
        assert_eq!(warnings.contains("it overshoots"), overshoots, "{warnings}");
    }
}

#[test]
fn a_rehearsal_that_would_take_minutes_is_refused() {
    let alarms = json!({"alarms": [alarm("cpu", &json!({"period": 1}))]});
    let manifest = with(web(&json!({"policies": [up()]})), &alarms);
    let desk = Desk::new(&manifest, "2027-01-01,1\n2027-12-31,1");
    assert!(desk.complaint(&[], 1).contains("use a shorter trace, or longer periods"));
}
