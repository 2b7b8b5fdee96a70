//! CloudWatch's exports as traces. They are written here from the API's description.

use serde_json::{Value, json};

use super::{
    START,
    traces::{notes, read},
};

const BOTH: [(i64, Option<f64>); 2] = [(0, Some(40.0)), (300, Some(91.0))];
const TIMES: [&str; 2] = ["2027-01-04T09:05:00+00:00", "2027-01-04T09:00:00Z"];

fn statistics(times: [Value; 2]) -> Value {
    let point = |(at, value)| json!({"Timestamp": at, "Average": value, "Unit": "Percent"});
    let points: Vec<_> = times.into_iter().zip([91.0, 40.0]).map(point).collect();
    json!({"Label": "CPUUtilization", "Datapoints": points})
}

fn result(id: &str, times: &[&str], values: &[f64], status: &str) -> Value {
    json!({"Id": id, "Label": "CPU", "Timestamps": times, "Values": values, "StatusCode": status})
}

fn record(seconds: i64, sum: f64) -> Value {
    json!({
        "metric_stream_name": "all", "account_id": "1", "region": "eu-west-1",
        "namespace": "AWS/EC2", "metric_name": "CPUUtilization",
        "dimensions": {"AutoScalingGroupName": "web"}, "timestamp": (START + seconds) * 1000,
        "value": {"max": 99.0, "min": 1.0, "sum": sum, "count": 2.0}, "unit": "Percent",
    })
}

#[test]
fn every_export_gives_the_same_samples_and_no_warning() {
    let usual = statistics(TIMES.map(Value::from));
    let whole = result("m1", &TIMES, &[91.0, 40.0], "Complete");
    let first = result("m1", &TIMES[..1], &[91.0], "PartialData");
    let last = result("m1", &TIMES[1..], &[40.0], "Complete");
    let pages = [
        json!({"MetricDataResults": [first], "NextToken": "a"}),
        json!({"MetricDataResults": [last]}),
    ];
    let other = result("m0", &TIMES, &[1.0, 2.0], "Complete");
    let percentiles = r#"{"Datapoints": [
        {"Timestamp": "2027-01-04T09:00:00Z", "Sum": 1, "ExtendedStatistics": {"p99": 40}},
        {"Timestamp": "2027-01-04T09:05:00Z", "Sum": 1, "ExtendedStatistics": {"p99": 91}}]}"#;
    let text = "CPUUtilization\nDATAPOINTS\t91.0\t2027-01-04T09:05:00+00:00\tPercent\n\
                DATAPOINTS\t40.0\t2027-01-04T09:00:00+00:00\tPercent\n";
    let console = "Id,m1,m2\nStatusCode,Complete,Complete\nMessages,,\n\
                   Full label,AWS/EC2 CPUUtilization,AWS/EC2 NetworkIn\nLabel,CPU,Network\n\
                   2027/01/04 09:00:00,40,7\n2027/01/04 09:05:00,91,\n";
    for (text, flags) in [
        (format!("{usual:#}"), ""),
        (format!("{:#}", usual["Datapoints"]), ""),
        (statistics([json!(START + 300), json!(START)]).to_string(), ""),
        (statistics([json!("2027-01-04 10:05:00+01:00"), json!(TIMES[1])]).to_string(), ""),
        (percentiles.into(), "--column p99"),
        (json!({"MetricDataResults": [whole], "Messages": []}).to_string(), ""),
        (json!([other, whole]).to_string(), "--column m1"),
        (json!({"MetricDataResults": [first, last]}).to_string(), ""),
        (format!("{:#}\n{:#}\n", pages[0], pages[1]), ""),
        (format!("{}\n{}\n", record(0, 80.0), record(300, 182.0)), "--column average"),
        (text.into(), ""),
        (console.into(), "--column cpu"),
    ] {
        assert_eq!(read(&text, flags), Ok(BOTH.into()), "{text}");
        assert_eq!(notes(&text, flags), "", "{text}");
    }
}

#[test]
fn an_export_that_lacks_pages_is_read_with_a_warning() {
    let partial =
        json!({"MetricDataResults": [result("m1", &TIMES, &[91.0, 40.0], "PartialData")]});
    assert_eq!(read(partial.to_string(), ""), Ok(BOTH.into()));
    assert!(notes(&partial.to_string(), "").contains("CloudWatch has more data"));

    let console = "Id,m1,m2\nStatusCode,Complete,PartialData\nLabel,CPU,Network\n\
                   2027/01/04 09:00:00,40,7\n2027/01/04 09:05:00,91,\n";
    assert_eq!(notes(console, "--column cpu"), "");
    assert!(notes(console, "--column network").contains("CloudWatch has more data"));
}

#[test]
fn a_stream_keeps_namespaces_and_accounts_apart() {
    for (key, other, column) in [
        ("namespace", "Shop", "average:AWS/EC2/CPUUtilization"),
        ("account_id", "2", "average:1/eu-west-1/AWS/EC2/CPUUtilization"),
    ] {
        let mut stranger = record(0, 2.0);
        stranger[key] = other.into();
        let text = format!("{}\n{stranger}\n{}\n", record(0, 80.0), record(300, 182.0));
        assert!(read(&text, "--column average").unwrap_err().contains("names 2 series"));
        let flags = format!("--column {column},AutoScalingGroupName=web");
        assert_eq!(read(&text, &flags), Ok(BOTH.into()));
    }
}

#[test]
fn what_is_wrong_with_an_export_is_told_with_the_mend() {
    let data = |result| json!({"MetricDataResults": [result]}).to_string();
    let point = |at| json!([{"Timestamp": at, "Sum": 1, "Average": 2}]).to_string();
    for (text, expected) in [
        (r#"{"Label": "CPU", "Datapoints": []}"#.to_owned(), "check the metric's namespace"),
        (point(TIMES[0]), "give --column with one of 1 (Average), 2 (Sum)"),
        (point("2027-01-04 09:00"), "is not a time with a zone"),
        (data(result("m1", &TIMES, &[1.0], "Complete")), "has 2 timestamps and 1 values"),
        (data(result("m1", &[], &[], "Forbidden")), "CloudWatch answered \"Forbidden\""),
        (data(result("m1", &[], &[], "Complete")), "it holds no values"),
        (r#"{"Datapoints": [{"Timestamp": 1"#.into(), "this is not the JSON of"),
        ("METRICDATARESULTS\tm1\tCPU\tComplete\n".into(), "save it with --output json"),
    ] {
        let error = read(&text, "").expect_err(&text);
        assert!(error.contains(expected), "{text}\n{error}");
    }
}
