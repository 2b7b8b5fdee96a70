//! When schedules run.

use serde_json::{Value, json};
use tidegate::domain::Time;

use super::rig::{Rig, check, time};

fn runs(mut definition: Value, after: &str, count: usize) -> Vec<Time> {
    definition["min_size"] = json!(1);
    check("it", &definition).unwrap().spec.runs_after(time(after)).take(count).collect()
}

#[test]
fn runs_keep_to_the_zones_clocks() {
    for (cron, after, expected) in [
        (
            "0 8 * * *",
            "2027-03-27 00:00",
            ["2027-03-27 07:00", "2027-03-28 06:00", "2027-03-29 06:00"],
        ),
        (
            "30 2 * * *",
            "2027-03-27 00:00",
            ["2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"],
        ),
        (
            "30 2 * * *",
            "2027-10-30 00:00",
            ["2027-10-30 00:30", "2027-10-31 00:30", "2027-11-01 01:30"],
        ),
        (
            "30 2,14 * * *",
            "2027-10-31 00:00",
            ["2027-10-31 00:30", "2027-10-31 13:30", "2027-11-01 01:30"],
        ),
        (
            "30 * * * *",
            "2027-10-31 00:00",
            ["2027-10-31 00:30", "2027-10-31 01:30", "2027-10-31 02:30"],
        ),
        (
            "30 * * * *",
            "2027-03-28 00:00",
            ["2027-03-28 00:30", "2027-03-28 01:30", "2027-03-28 02:30"],
        ),
        (
            "0 1 29 2 *",
            "2027-01-01 00:00",
            ["2028-02-29 00:00", "2032-02-29 00:00", "2036-02-29 00:00"],
        ),
    ] {
        let found = runs(json!({"cron": cron, "time_zone": "Europe/Berlin"}), after, 3);
        assert_eq!(found, expected.map(time), "{cron} after {after}");
    }
}

#[test]
fn half_past_two_acts_once_on_each_changeover_day() {
    for (eve, end) in
        [("2027-03-27 12:00", "2027-03-28 12:00"), ("2027-10-30 12:00", "2027-10-31 12:00")]
    {
        let mut web = Rig::new(&json!({}));
        web.run_until(eve);
        web.put(
            "up",
            &json!({"cron": "30 2 * * *", "time_zone": "Europe/Berlin", "desired_capacity": 5}),
        );
        web.run_until(end);
        assert_eq!((web.sizes(), web.0.entries().len()), (vec![1, 5], 2), "{end}");
    }
}

#[test]
fn starts_at_and_ends_at_are_inclusive() {
    let bounded = json!({"cron": "@hourly", "starts_at": time("03:00"), "ends_at": time("05:00")});
    assert_eq!(runs(bounded, "00:00", 9), ["03:00", "04:00", "05:00"].map(time));
}

#[test]
fn a_window_outlasts_ends_at_and_nothing_is_due_after_it() {
    let mut web = Rig::new(&json!({}));
    let last =
        json!({"cron": "0 8 * * *", "ends_at": time("09:00"), "duration": "4h", "min_size": 3});
    web.put("last", &last);
    web.run_until("11:59");
    assert_eq!(web.state(), (3, 3, 10));
    web.run_until("12:00");
    assert_eq!((web.state(), web.0.group().state.due_at), ((1, 3, 10), None));
}

#[test]
fn a_bad_definition_is_told_its_field_and_mend() {
    let soon = time("08:00");
    for (fields, told) in [
        (json!({"cron": "0 0 30 2 *"}), "cron: never runs, as no such date"),
        (json!({"cron": "* * 31 4,6,9,11 *"}), "cron: never runs, as no such date"),
        (json!({"cron": "0 0 1 * +MON#2"}), "cron: never runs, as no such date"),
        (
            json!({"cron": "* 2 25-31 3 +SUN", "time_zone": "Europe/Berlin"}),
            "cron: never runs, as clocks",
        ),
        (json!({"cron": "* * * * * *"}), "cron: has 6 fields; write five"),
        (json!({"cron": ""}), "cron: has 0 fields"),
        (json!({"cron": "*/0 * * * *"}), "cron: cannot be read"),
        (json!({"cron": "0 25 * * *"}), "cron: cannot be read"),
        (json!({"cron": "@reboot"}), "cron: cannot be read"),
        (json!({"cron": format!("{}1 * * * *", "1,".repeat(50_000))}), "cron: must be at most 256"),
        (json!({"cron": null}), "cron: is required"),
        (json!({"at": soon}), "at: cannot go with cron"),
        (json!({"cron": null, "at": soon, "ends_at": soon}), "ends_at: only goes with cron"),
        (json!({"starts_at": soon, "ends_at": time("07:00")}), "ends_at: is before starts_at"),
        (
            json!({"time_zone": "Berlin"}),
            "time_zone: is not an IANA time zone; did you mean \"Europe/Berlin",
        ),
        (json!({"time_zone": "+02:00"}), "time_zone: must be an IANA time zone"),
        (json!({"duration": 0}), "duration: must be at least 1s"),
        (json!({"min_size": null}), "min_size: is required, unless"),
        (
            json!({"min_size": null, "desired_capacity": 1, "duration": 5}),
            "duration: is how long limits",
        ),
        (json!({"max_size": 1}), "min_size: is above max_size"),
        (json!({"desired_capacity": 1}), "desired_capacity: must be within"),
    ] {
        let mut definition = json!({"cron": "0 8 * * *", "min_size": 2});
        definition.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let faults = check("it", &definition).unwrap_err();
        assert!(faults.to_string().starts_with(told), "{faults}");
        assert_eq!(faults.iter().count(), 1, "{faults}");
    }
}

#[test]
fn the_ends_of_the_calendar_do_no_harm() {
    let (first, last) = ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z");
    for mut definition in [
        json!({"at": first}),
        json!({"at": last}),
        json!({"cron": "@daily", "starts_at": last}),
        json!({"cron": "@daily", "starts_at": first, "ends_at": first}),
    ] {
        let rest = json!({"time_zone": "pacific/apia", "duration": "30d", "min_size": 5});
        definition.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        let mut web = Rig::new(&json!({}));
        web.put("far", &definition);
        web.run_until("2030-01-01 00:00");
        assert_eq!(web.sizes(), [1], "{definition}");
    }
}
