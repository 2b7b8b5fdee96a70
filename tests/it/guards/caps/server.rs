//! Bodies. Each meets a fresh server, which must refuse it and then still answer.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use reqwest::Method;
use serde_json::json;

use super::{filled, numbered};
use crate::{
    api::{add, empty_group},
    aws::client::{Aws, Call, Encoding},
    support::Reply,
};

const MEBIBYTES: u32 = 384;
const SMALL: usize = 256 << 10;
const LARGE: usize = 4 << 20;

enum To {
    Api(&'static str),
    Webhook,
    CloudWatch(Encoding),
    /// The same, as gzip.
    Zipped(Encoding),
}

/// What it is, where it goes, the body, and the answer's status and words.
type Case = (&'static str, To, Vec<u8>, u16, &'static str);

async fn start() -> Aws {
    Aws::start_with(|launch| launch.capped(MEBIBYTES, 60)).await
}

async fn assert_refused(cases: impl IntoIterator<Item = Case>) {
    let (app, mut failures) = (start().await, Vec::new());
    app.group("web", empty_group()).await;
    let hook = app.policy("web", "up", add(1)).await;
    for (name, to, body, status, words) in cases {
        let server = app.replica().await;
        let signed = |encoding, coding| {
            let call = Call::new("monitoring", encoding, "PutMetricData", &json!({}));
            let call = Call { body: body.clone(), ..call }.header("content-encoding", coding);
            let call = call.sign(server.url.trim_start_matches("http://"));
            let request = server.anonymous(Method::POST, &call.path);
            call.headers.into_iter().fold(request, |request, (name, it)| request.header(name, it))
        };
        let request = match to {
            To::Api(path) => server.request(Method::POST, path),
            To::Webhook => server.to_hook(&hook),
            To::CloudWatch(encoding) => signed(encoding, "identity"),
            To::Zipped(encoding) => signed(encoding, "gzip"),
        };
        let reply = Reply::try_to(request.body(body)).await;
        match reply.map(|it| (it.status, it.body.to_string())) {
            Ok((found, said)) if found == status && said.contains(words) && said.len() < SMALL => {
                assert_eq!(server.size("web").await, 0);
            }
            Ok((found, said)) => failures.push(format!("{name}: {found} {said:.300}")),
            Err(error) => failures.push(format!("{name}: {error}: {:.300}", server.log())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A list that fills a large body.
fn list(start: &str, item: &str, end: &str) -> Vec<u8> {
    filled(&format!("{start}["), &format!("{item},"), &format!("{item}]{end}"), LARGE).into()
}

/// Each of its levels takes five bytes to write, and hundreds to hold.
fn chain() -> String {
    format!("{}0{}", r#"{"":"#.repeat(20), "}".repeat(20))
}

#[tokio::test]
async fn bodies_past_their_size() {
    let past = |limit: usize| vec![b' '; limit + 1];
    assert_refused([
        ("definition", To::Api("/v1/groups"), past(SMALL), 413, "at most 256 KiB"),
        ("manifest", To::Api("/v1/apply"), past(2 * LARGE), 413, "at most 8192 KiB"),
        ("datapoints", To::Api("/v1/datapoints"), past(LARGE), 413, "at most 4096 KiB"),
        ("alerts", To::Api("/v1/alerts"), past(LARGE), 413, "at most 4096 KiB"),
        ("alarm", To::Webhook, past(LARGE), 413, "at most 4096 KiB"),
        ("form", To::Api("/sign-in"), past(8 << 10), 413, "at most 8 KiB"),
        ("call", To::CloudWatch(Encoding::Query), past(LARGE), 413, "at most 4096 KiB"),
    ])
    .await;
}

#[tokio::test]
async fn gzip_bombs() {
    // Two gibibytes, since the members of a gzip file follow each other.
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(2048);
    assert_refused([
        ("bomb", To::Zipped(Encoding::Json), bomb.clone(), 413, "once it is unzipped"),
        ("bomb in a bomb", To::Zipped(Encoding::Json), gzip(&bomb), 400, "not JSON"),
        ("bomb where gzip is not read", To::Webhook, bomb, 400, "not UTF-8"),
    ])
    .await;
}

#[tokio::test]
async fn bodies_past_their_depth() {
    let json = || ["[".repeat(LARGE / 2), "]".repeat(LARGE / 2)].concat().into_bytes();
    let form = filled("A", ".A", "=1", LARGE).into();
    assert_refused([
        ("manifest", To::Api("/v1/apply"), json(), 422, "64 deep"),
        ("alarm", To::Webhook, json(), 422, "64 deep"),
        ("form", To::CloudWatch(Encoding::Query), form, 400, "24 deep"),
        ("JSON", To::CloudWatch(Encoding::Json), json(), 400, "24 deep"),
        ("CBOR lists", To::CloudWatch(Encoding::Cbor), vec![0x81; 200_000], 400, "24 deep"),
        ("CBOR tags", To::CloudWatch(Encoding::Cbor), vec![0xc1; 200_000], 400, "24 deep"),
    ])
    .await;
}

#[tokio::test]
async fn json_made_of_tiny_parts() {
    let (push, apply) = (|| To::Api("/v1/datapoints"), || To::Api("/v1/apply"));
    let (items, groups) = (r#"{"items":"#, r#"{"manifest":{"groups":"#);
    let unknown = numbered("{", |n| format!("\"{n}\":0,"), "\"a\":0}", 700);
    let group = format!(r#"{{"policies":[{}]}}"#, ["{}"; 960].join(","));
    let policies = format!("{groups}[{}]}}}}", vec![group; 250].join(","));
    let most = |start: &str, item: &str, end: &str| {
        format!("{start}[{}]{end}", vec![item; 240_000].join(",")).into_bytes()
    };
    assert_refused([
        ("alerts", To::Api("/v1/alerts"), list(r#"{"alerts":"#, "0", "}"), 422, "at most 10000"),
        ("empty datapoints", push(), list(items, "{}", "}"), 422, "objects and lists"),
        ("chains", push(), list(items, &chain(), "}"), 422, "objects and lists"),
        ("numbers", push(), list(items, "0", "}"), 422, "must be a JSON object"),
        ("unknown fields", push(), list(items, &unknown, "}"), 422, "not a known field"),
        ("empty groups", apply(), list(groups, "{}", "}}"), 422, "objects and lists"),
        (
            "fewer groups",
            apply(),
            most(groups, r#"{"a":0}"#, "}}"),
            422,
            "at most 5000, and has 240000",
        ),
        ("many policies", apply(), policies.into(), 422, "at most 100, and has 960"),
        ("fewer datapoints", push(), most(items, r#"{"a":0}"#, "}"), 422, "not a known field"),
    ])
    .await;
}

#[tokio::test]
async fn aws_calls_that_claim_or_hold_too_many_parts() {
    let (query, cbor) = (|| To::CloudWatch(Encoding::Query), || To::CloudWatch(Encoding::Cbor));
    let start = "Action=PutMetricData&Namespace=a";
    let index = |index: &str| format!("{start}&MetricData.member.{index}.Value=1").into_bytes();
    let tail = ".A".repeat(22);
    let keys = numbered(start, |n| format!("&A{n}{tail}"), "", LARGE).into_bytes();
    let claim = |head| vec![head, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
    let cbor_list = |item: &[u8]| {
        [&[0xa1, 0x61, b'A', 0x9f][..], &item.repeat((LARGE - 5) / item.len()), &[0xff]].concat()
    };
    let cbor_chain = [[0xa1, 0x63, b'a', b'b', b'c'].repeat(20), vec![0]].concat();
    let chains = list(r#"{"A":"#, &chain(), "}");
    assert_refused([
        ("large index", query(), index("4294967295"), 400, "MetricName: is required"),
        ("larger index", query(), index(&"9".repeat(100)), 400, "must be a number"),
        ("long keys", query(), keys, 400, "objects and lists"),
        ("claimed list", cbor(), claim(0x9b), 400, "not one CBOR structure"),
        ("claimed text", cbor(), claim(0x7b), 400, "not one CBOR structure"),
        ("CBOR numbers", cbor(), cbor_list(&[0]), 400, "at most 2000000 values"),
        ("CBOR chains", cbor(), cbor_list(&cbor_chain), 400, "objects and lists"),
        ("zipped chains", To::Zipped(Encoding::Json), gzip(&chains), 400, "objects and lists"),
    ])
    .await;
}

#[tokio::test]
async fn the_largest_tree_that_is_allowed_fits_under_the_cap() {
    let app = start().await;
    // `warnings` is passed over, so nothing but its bulk can be wrong with it. Five more hold it.
    let apply = |branches: usize| {
        let warnings = vec![r#"{"":0}"#; branches - 5].join(",");
        let group = format!(r#"{{"name":"a","min_size":0,"max_size":1,"warnings":[{warnings}]}}"#);
        let body = format!(r#"{{"manifest":{{"groups":[{group}]}}}}"#);
        Reply::to(app.request(Method::POST, "/v1/apply").body(body))
    };
    apply(250_001).await.problem(422);
    assert_eq!(apply(250_000).await.ok()["applied"], true);
}
