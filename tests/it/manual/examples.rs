//! Runs every block fenced as `http`, in page order, on a new server for each page.
//!
//! - A request is `METHOD /path`, any headers, and then a blank line and a body. It is sent with
//!   the admin token. `{name}` in its path stands for that field of the latest answer that had
//!   one, or of that answer's first item.
//! - The next block may give the answer: `HTTP/1.1 200 OK`, and then a blank line and JSON. Objects
//!   may leave fields out, lists must be whole, and `...` in a string stands for any text.
//! - A request with no such block must get a 2xx.

use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use super::Page;
use crate::support::{Api, Reply, TestApp};

#[tokio::test]
async fn every_example_gets_the_answer_that_its_page_shows() {
    let mut pages = Page::all();
    pages.retain(|page| page.blocks("http").next().is_some());
    assert!(pages.len() >= 3, "the examples were not found");
    for page in pages {
        let (app, mut fields) = (TestApp::start().await, Map::new());
        let mut blocks = page.blocks("http").peekable();
        while let Some(request) = blocks.next() {
            let Reply { status, body, .. } = send(&app, request, &fields).await;
            let is_right = match blocks.next_if(|block| block.starts_with("HTTP/")) {
                Some(answer) => {
                    let (head, shown) = answer.split_once("\n\n").unwrap_or((answer, "\"...\""));
                    head.starts_with(&format!("HTTP/1.1 {status} "))
                        && shows(&serde_json::from_str(shown).unwrap(), &body)
                }
                None => (200..300).contains(&status),
            };
            assert!(is_right, "{}:\n{request}\ngot {status} {body:#}", page.path.display());
            let subject = body.pointer("/items/0").unwrap_or(&body);
            fields.extend(subject.as_object().cloned().unwrap_or_default());
        }
    }
}

async fn send(api: &Api, request: &str, fields: &Map<String, Value>) -> Reply {
    let (head, body) = request.split_once("\n\n").unwrap_or((request, ""));
    let mut lines = head.lines();
    let (method, path) = lines.next().unwrap().split_once(' ').unwrap();
    let path = fields.iter().fold(path.to_owned(), |path, (name, value)| {
        path.replace(&format!("{{{name}}}"), value.to_string().trim_matches('"'))
    });
    let mut request = api.request(method.parse().unwrap(), &path);
    for (name, value) in lines.map(|line| line.split_once(": ").unwrap()) {
        request = request.header(name, value);
    }
    Reply::to(request.body(body.to_owned())).await
}

fn shows(shown: &Value, real: &Value) -> bool {
    match (shown, real) {
        (Value::Object(shown), Value::Object(real)) => {
            shown.iter().all(|(name, shown)| real.get(name).is_some_and(|real| shows(shown, real)))
        }
        (Value::Array(shown), Value::Array(real)) => {
            shown.len() == real.len() && shown.iter().zip(real).all(|(a, b)| shows(a, b))
        }
        (Value::String(shown), Value::String(real)) => {
            WildMatch::new(&shown.replace("...", "*")).matches(real)
        }
        _ => shown == real,
    }
}

#[test]
fn an_answer_may_say_less_than_the_truth_but_nothing_else() {
    let real = json!({"to": 2, "at": null, "items": ["web scaled out"]});
    assert!(shows(&json!({"items": ["web ... out"]}), &real));
    for wrong in [
        json!({"to": 3}),
        json!({"from": null}),
        json!({"at": "..."}),
        json!({"items": []}),
        json!({"items": ["web ... in"]}),
    ] {
        assert!(!shows(&wrong, &real), "{wrong}");
    }
}
